"""AUC, its bootstrap and its ROC curve, from predictions that may be compared only within their test fold."""

from collections.abc import Collection, Sequence
from itertools import combinations, permutations

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

Z = float(norm.ppf(0.975))
Interval = tuple[float, float]
# The indices of some videos, and a row of class probabilities for each.
Block = tuple[np.ndarray, np.ndarray]


def without(block: Block, videos: Collection[int]) -> Block:
    indices, probabilities = block
    is_kept = np.isin(indices, list(videos), invert=True)
    return indices[is_kept], probabilities[is_kept]


class Duels:
    """How each video of one class fared against each of another. Two that meet in several blocks count once."""

    def __init__(self, labels: np.ndarray, blocks: Sequence[Block], positive: int, negative: int) -> None:
        self.positives, self.negatives = np.flatnonzero(labels == positive), np.flatnonzero(labels == negative)
        outcomes = np.zeros((3, len(self.positives), len(self.negatives)))
        for indices, probabilities in blocks:
            scores = np.full(len(labels), np.nan)
            scores[indices] = probabilities[:, positive]
            margins = scores[self.positives, None] - scores[self.negatives]
            outcomes += [margins > 0, margins == 0, margins < 0]
        self.won, self.tied, self.lost = outcomes / np.maximum(outcomes.sum(0), 1)
        self.met = (outcomes.sum(0) > 0).astype(float)

    def aucs(self, draws: np.ndarray) -> np.ndarray:
        """For each row of how often each video is drawn; NaN where no two of them met."""
        ours, theirs = draws[:, self.positives], draws[:, self.negatives]
        wins, meetings = (((ours @ matrix) * theirs).sum(1) for matrix in (self.won + self.tied / 2, self.met))
        return wins / np.where(meetings > 0, meetings, np.nan)

    def surgeons_who_met(self, surgeons: np.ndarray) -> set[tuple[str, str]]:
        """Each pair of a positive's surgeon and a negative's, once."""
        ours, theirs = self.met.nonzero()
        return set(zip(surgeons[self.positives[ours]].tolist(), surgeons[self.negatives[theirs]].tolist(), strict=True))

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates, whose area is the AUC. Each positive is placed among the negatives it met."""
        met = self.met.sum(1)
        lost, tied, met = self.lost.sum(1)[met > 0], self.tied.sum(1)[met > 0], met[met > 0]
        corners = np.unique([0, 1, *(lost / met), *((lost + tied) / met)])
        rates = (corners[:, None] + [-1e-9, 1e-9]).ravel()
        found = ((rates[:, None] - lost / met) / np.maximum(tied / met, 1e-12)).clip(0, 1)
        return rates.clip(0, 1), found @ met / met.sum()


def all_duels(labels: np.ndarray, blocks: Sequence[Block], order: np.ndarray | None = None) -> list[Duels]:
    """Their mean AUC is Hand and Till's. Empty if no block holds two classes.

    An `order` has one score for each video, higher for a higher class, and takes the probabilities' place.
    """
    classes = np.unique(labels).tolist()
    if order is not None:
        blocks = [(indices, np.broadcast_to(order[indices, None], rows.shape)) for indices, rows in blocks]
        pairs = combinations(reversed(classes), 2)
    elif blocks[0][1].shape[1] == 2:
        pairs = [(1, 0)]
    else:
        pairs = permutations(classes, 2)
    return [duels for pair in pairs if (duels := Duels(labels, blocks, *pair)).met.any()]


def mean_aucs(duels: Sequence[Duels], draws: np.ndarray) -> np.ndarray:
    return np.mean([one.aucs(draws) for one in duels], 0)


def bootstrap_draws(surgeons: np.ndarray, count: int, seed: int) -> np.ndarray:
    """How often each video is drawn in each resampling of the surgeons."""
    names, surgeon_of = np.unique(surgeons, return_inverse=True)
    draws = np.random.default_rng(seed).multinomial(len(names), np.full(len(names), 1 / len(names)), count)
    return draws[:, surgeon_of]


def percentile_interval(replicates: np.ndarray) -> Interval:
    low, high = np.nanpercentile(replicates, [2.5, 97.5])
    return float(low), float(high)


def auc_interval(replicates: np.ndarray, duels: Sequence[Duels], surgeons: np.ndarray) -> Interval:
    """A perfect ranking resamples only to itself, and so gets Newcombe's score interval for the surgeons who met."""
    low, high = percentile_interval(replicates)
    if low < 1 and high > 0:
        return low, high
    meetings = min((one.surgeons_who_met(surgeons) for one in duels), key=len)
    rivals = np.mean([len(meetings) / len(set(side)) for side in zip(*meetings, strict=True)])

    def excess(auc: float) -> float:
        return 1 - auc - Z**2 * auc * (1 + (rivals - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / len(meetings)

    bound = float(np.real(brentq(excess, 0, 1, full_output=True)[0]))
    return (bound, 1.0) if low == 1 else (0.0, 1 - bound)
