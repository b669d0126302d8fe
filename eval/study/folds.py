"""Which videos train, validate and test together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

PAPER, SURGEON = "paper", "surgeon"
# One to test, one to validate, and two to train on.
MIN_FOLDS_TO_VALIDATE = 4
MAX_PAIRS = 45
SWAPS_PER_GROUP, MAX_SWAPS = 200, 40_000


@dataclass(frozen=True)
class Split:
    """Indices of videos. Each rotation is those to train on and those, if any, to validate on."""

    test: np.ndarray
    rotations: list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Folds:
    kind: str
    splits: list[Split]
    pooled: bool  # whether predictions of different test folds may be compared
    description: str

    @property
    def validates(self) -> bool:
        return len(self.splits[0].rotations[0][1]) > 0


def rarer_count(labels: np.ndarray, groups: np.ndarray) -> int:
    """How many groups have the rarer class; of three classes, the second."""
    return sorted([0, 0, *(len(set(groups[labels == label])) for label in set(labels))])[-2]


def paper_folds(labels: np.ndarray, durations_s: np.ndarray, operations: np.ndarray, count: int, seed: int) -> Folds:
    """Two segments of one operation show the same eye, and stay together."""
    count = min(count, rarer_count(labels, operations))
    splits = _rotated(_balanced(labels, durations_s, operations, count, seed))
    return Folds(PAPER, splits, True, f"{count} folds, balanced by class and duration")


def given_folds(names: Sequence[str]) -> Folds:
    """They need not be balanced, and pooling would then be biased."""
    folds = np.unique(names, return_inverse=True)[1]
    return Folds(PAPER, _rotated(folds), False, f"the manifest's {folds.max() + 1} folds")


def surgeon_folds(labels: np.ndarray, durations_s: np.ndarray, surgeons: np.ndarray, count: int, seed: int) -> Folds:
    """Each class needs two surgeons. A few are held out in pairs, since folds would leave most videos uncompared."""
    names, rarer = np.unique(surgeons), rarer_count(labels, surgeons)
    if len(names) < 2 * count or rarer < min(count, MIN_FOLDS_TO_VALIDATE):
        held = (np.isin(surgeons, pair) for pair in combinations(names, 2))
        useful = [test for test in held if len(set(labels[test])) > 1 and len(set(labels[~test])) > 1]
        if 0 < len(useful) <= MAX_PAIRS:
            splits = [Split(np.flatnonzero(test), [(np.flatnonzero(~test), np.empty(0, int))]) for test in useful]
            return Folds(SURGEON, splits, False, f"{len(splits)} pairs of the {len(names)} surgeons, held out in turn")
    count = min(count, rarer)
    splits = _rotated(_balanced(labels, durations_s, surgeons, count, seed))
    return Folds(SURGEON, splits, False, f"{count} folds that keep each of the {len(names)} surgeons together")


def _rotated(folds: np.ndarray) -> list[Split]:
    names, splits = np.unique(folds), []
    for test in names:
        validating = names[names != test] if len(names) >= MIN_FOLDS_TO_VALIDATE else [-1]
        rotations = [(np.flatnonzero(~np.isin(folds, [test, one])), np.flatnonzero(folds == one)) for one in validating]
        splits.append(Split(np.flatnonzero(folds == test), rotations))
    return splits


def _balanced(labels: np.ndarray, durations_s: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each video's fold. Groups are dealt at random, then moved or swapped wherever that evens the folds out."""
    rng, group_of = np.random.default_rng(seed), np.unique(groups, return_inverse=True)[1]
    loads = np.zeros((group_of.max() + 1, len(set(labels)) + 1))
    classes = labels[:, None] == np.unique(labels)
    np.add.at(loads, group_of, np.column_stack([classes, durations_s / durations_s.mean()]))

    def unevenness(totals: np.ndarray) -> tuple[int, float, float]:
        """First that a fold has two classes to compare, then the classes' counts, and last the durations."""
        counts = totals[:, :-1].round()
        spread = float((counts.var(0) / counts.sum(0)).sum())
        return int(((counts > 0).sum(1) < 2).sum()), round(spread, 9), float(totals[:, -1].var())

    fold_of, totals = rng.permutation(len(loads)) % count, np.zeros((count, loads.shape[1]))
    np.add.at(totals, fold_of, loads)
    best, tries = unevenness(totals), min(SWAPS_PER_GROUP * len(loads), MAX_SWAPS)
    for first, second, swaps in rng.integers([len(loads), len(loads), 2], size=(tries, 3)):
        here, there, tried = fold_of[first], fold_of[second], totals.copy()
        moved = loads[first] - swaps * loads[second]
        tried[here] -= moved
        tried[there] += moved
        keeps_a_group = swaps or np.count_nonzero(fold_of == here) > 1
        if here != there and keeps_a_group and (score := unevenness(tried)) < best:
            best, totals = score, tried
            fold_of[first], fold_of[second] = there, here if swaps else there
    return fold_of[group_of]
