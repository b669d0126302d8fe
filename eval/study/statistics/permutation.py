"""Whether held-out scores beat chance, by a permutation test that counts surgeons and not videos.

Each scored video gets its rank, with every surgeon weighing the same. The ranks' covariance with the classes is then
the AUC in other units, and is the sum of a part between surgeons and a part within each who has several classes. An
arrangement deals the surgeons' mean classes out anew, and gives each part within a surgeon a sign.

The statistic is studentised, because a surgeon of one video has a noisier mean rank than a surgeon of twenty.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
from scipy.stats import norm

from .ranking import Block

LEVEL = 0.05
# Up to so many arrangements are listed. Of more, so many are drawn.
ARRANGEMENTS = 10_000
# A fitted model's held-out scores are not fixed under chance: if A's class helps to predict B's, then B's helps to
# predict A's, and one coincidence counts twice. For a model that is linear in the classes this doubles the statistic's
# variance. Fitting anew for each arrangement would measure it, but would take a network thousands of times as long.
LEARNT_SPREAD = math.sqrt(2)
# A fitted model would also have done as well with the classes reversed, so its p is never less than a two-sided one.
LEARNT_DIRECTIONS = 2
# Statistics this close are equal but for rounding.
TIE = 1e-9


@dataclass(frozen=True)
class HeldOut:
    """One method's score for each video, from models that never saw its surgeon."""

    scores: np.ndarray  # higher for a higher class, and NaN for a video that was not scored
    is_learnt: bool = True  # False if their order was fixed before any class was seen


@dataclass(frozen=True)
class PermutationTest:
    p: float | None  # None if there is nothing to test: no surgeon was held out, or only one class was scored
    chance: tuple[float, float] | None  # the middle 95% of the AUCs that these surgeons would give without any signal
    surgeons: int  # who have a scored video
    arrangements: int
    is_exact: bool  # whether all the arrangements were listed
    more_surgeons: tuple[int, int]  # the fewest more novices and experts with whom p could reach LEVEL

    @property
    def passes(self) -> bool:
        return self.p is not None and self.p <= LEVEL


def more_surgeons(labels: np.ndarray, surgeons: np.ndarray, is_learnt: bool) -> tuple[int, int]:
    """The fewest more novices and experts with whom one method could pass, if it ranked them perfectly.

    Each class needs two, so that one can be held out. Each new surgeon goes to the class that has fewer.
    """
    own_labels = [labels[surgeons == name] for name in np.unique(surgeons) if name]
    classes = [round(float(own.mean()), 12) for own in own_labels]
    mixed = sum(len(set(own)) > 1 for own in own_labels)
    lowest = sum(own.min() == 0 for own in own_labels)
    higher = sum(own.max() > 0 for own in own_labels)
    counts, more = [lowest, higher], [0, 0]
    needed = (LEARNT_DIRECTIONS if is_learnt else 1) / LEVEL
    while min(counts) < 2 or _count_arrangements(classes, mixed) < needed:
        scarcer = int(counts[1] < counts[0])
        counts[scarcer] += 1
        more[scarcer] += 1
        classes.append(scarcer)
    return more[0], more[1]


def mean_scores(count: int, blocks: Sequence[Block]) -> np.ndarray:
    """Each of `count` videos' expected class, averaged over the test folds that hold it. NaN if none does."""
    sums, folds = np.zeros(count), np.zeros(count)
    for indices, probabilities in blocks:
        sums[indices] += probabilities @ np.arange(probabilities.shape[1])
        folds[indices] += 1
    return (sums / np.where(folds > 0, folds, np.nan)).round(9)


def permutation_tests(
    labels: np.ndarray, surgeons: np.ndarray, methods: Mapping[str, HeldOut], seed: int = 0
) -> dict[str, PermutationTest]:
    """A one-sided test of each method, with each p allowing for the choice among all of them.

    Each method is compared with the best of them in each arrangement (Westfall and Young's maximum statistic), so
    the chance that any passes without a signal is at most LEVEL. A surgeon who is not named is an empty string.
    """
    ranked = {name: _RankedSurgeons(labels, surgeons, held_out.scores) for name, held_out in methods.items()}
    testable = {name: one for name, one in ranked.items() if one.is_testable}
    tests = {name: untested(labels, surgeons, held_out) for name, held_out in methods.items()}
    if not testable:
        return tests

    orders, signs, is_exact = _arrangements(list(testable.values()), seed)
    statistics = {name: one.statistics(orders, signs) for name, one in testable.items()}
    best = np.max(list(statistics.values()), 0)
    for name in testable:
        held_out = methods[name]
        # The AUC that a study reports weighs every video the same, and so must what it is read against.
        aucs = _RankedSurgeons(labels, surgeons, held_out.scores, by_video=True).aucs(orders, signs)
        tests[name] = replace(
            tests[name],
            p=_p_value(statistics[name], best, held_out.is_learnt),
            chance=_chance_spread(aucs, held_out.is_learnt),
            arrangements=len(orders),
            is_exact=is_exact,
        )
    return tests


def untested(labels: np.ndarray, surgeons: np.ndarray, held_out: HeldOut) -> PermutationTest:
    """What can be said without a p: how many surgeons were scored, and how many more a test needs."""
    is_scored = ~np.isnan(held_out.scores)
    count = len(set(surgeons[is_scored]) - {""})
    more = more_surgeons(labels[is_scored], surgeons[is_scored], held_out.is_learnt)
    return PermutationTest(p=None, chance=None, surgeons=count, arrangements=0, is_exact=False, more_surgeons=more)


def _p_value(statistics: np.ndarray, best: np.ndarray, is_learnt: bool) -> float:
    """From one method's statistic in each arrangement, the true one first, and the best method's."""
    observed = statistics[0]
    either_direction = 0.0
    if is_learnt:
        either_direction = LEARNT_DIRECTIONS * np.mean(statistics >= observed - TIE)
        observed = min(observed, observed / LEARNT_SPREAD)
    among_methods = np.mean(best >= observed - TIE)
    # Surgeons are not quite exchangeable where one class has far fewer videos each. The normal tail is right there.
    normal_tail = norm.sf(observed)
    return min(1.0, float(max(among_methods, either_direction, normal_tail)))


def _chance_spread(aucs: np.ndarray, is_learnt: bool) -> tuple[float, float]:
    """A fitted model's is widened on the normal scale, where an AUC is a distance between the classes."""
    bounds = np.percentile(aucs, [2.5, 97.5], method="inverted_cdf").clip(0, 1)
    if is_learnt:
        bounds = norm.cdf(LEARNT_SPREAD * norm.ppf(bounds))
    low, high = bounds.tolist()
    return low, high


def superiority_p(labels: np.ndarray, surgeons: np.ndarray, first: HeldOut, second: HeldOut, seed: int = 0) -> float:
    """The one-sided p that `first` ranks the videos that both scored no better than `second` does.

    In each arrangement some surgeons have their ranks under the two methods exchanged.
    """
    is_shared = ~np.isnan(first.scores + second.scores)
    ours = _RankedSurgeons(labels, surgeons, np.where(is_shared, first.scores, np.nan))
    theirs = _RankedSurgeons(labels, surgeons, np.where(is_shared, second.scores, np.nan))
    if not ours.is_testable:
        return 1.0
    gains = ours.contributions() - theirs.contributions()
    if 2 ** len(gains) <= ARRANGEMENTS:
        signs = _all_signs(len(gains))
    else:
        signs = _drawn_signs(len(gains), np.random.default_rng(seed))
    return float(np.mean(signs @ gains >= gains.sum() - TIE))


class _RankedSurgeons:
    """What the test needs of each surgeon who has a scored video. Each weighs the same, unless `by_video`."""

    def __init__(self, labels: np.ndarray, surgeons: np.ndarray, scores: np.ndarray, by_video: bool = False) -> None:
        names, surgeon_of = np.unique(surgeons, return_inverse=True)
        is_scored = ~np.isnan(scores)
        labels, scores, surgeon_of = labels[is_scored], scores[is_scored], surgeon_of[is_scored]
        videos = np.bincount(surgeon_of, minlength=len(names))
        self.is_present = videos > 0
        self.is_testable = all(names) and len(set(surgeon_of)) > 1 and len(set(labels)) > 1

        def mean_by_surgeon(values: np.ndarray) -> np.ndarray:
            return (np.bincount(surgeon_of, values, len(names)) / np.maximum(videos, 1)).round(12)

        weights = np.ones(len(labels)) if by_video else 1 / videos[surgeon_of]
        ranks = _centred_ranks(scores, weights)
        self.mean_classes = mean_by_surgeon(labels)
        departures = labels - self.mean_classes[surgeon_of]
        self.is_mixed = mean_by_surgeon(departures**2) > 0

        self._weights = np.bincount(surgeon_of, weights, len(names))[self.is_present]
        self._class_variances = mean_by_surgeon(departures**2)[self.is_present]
        self._within = mean_by_surgeon(departures * ranks)[self.is_present]
        self._mean_ranks = mean_by_surgeon(ranks)[self.is_present]
        self._video_noise = (weights @ ranks**2) / (weights.sum() * videos[self.is_present])
        self._perfect_covariance = weights @ (labels * _centred_ranks(labels, weights))

    def contributions(self) -> np.ndarray:
        """Each surgeon's share of the true covariance of ranks and classes."""
        count = len(self.is_present)
        contributions, _ = self._arranged(np.arange(count)[None], np.ones((1, count)))
        return contributions[0]

    def statistics(self, orders: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """For each arrangement, the slope of rank on class over its cluster-robust standard error."""
        contributions, leverages = self._arranged(orders, signs)
        covariances = contributions.sum(1)
        residuals = contributions - leverages * (covariances / leverages.sum(1))[:, None]
        # Among a few surgeons the residuals can be small by luck, but never truly less than single videos' noise.
        variances = np.maximum((residuals**2).sum(1), leverages @ self._video_noise)
        # Scores that are all the same have no variance at all.
        return covariances / np.sqrt(variances + 1e-12)

    def aucs(self, orders: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """For each arrangement, its slope on a scale where none is 0.5 and a perfect ranking's is 1."""
        contributions, leverages = self._arranged(orders, signs)
        perfect_slope = self._perfect_covariance / leverages[0].sum()
        return 0.5 + 0.5 * contributions.sum(1) / leverages.sum(1) / perfect_slope

    def _arranged(self, orders: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By arrangement and surgeon, the shares of the covariance, and of the classes' variance."""
        dealt = orders[self.is_present[orders]].reshape(len(orders), -1)
        classes = self.mean_classes[dealt]
        classes = classes - np.average(classes, axis=1, weights=self._weights, keepdims=True)
        contributions = classes * self._mean_ranks + signs[:, self.is_present] * self._within
        return self._weights * contributions, self._weights * (classes**2 + self._class_variances)


def _centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the weight that lies below each value, less a half. Ties count half."""
    level_of = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(level_of, weights / weights.sum())
    return (shares.cumsum() - shares / 2 - 0.5)[level_of]


def _count_arrangements(kinds: Sequence[object], mixed: int) -> int:
    alike = math.prod(math.factorial(count) for count in Counter(kinds).values())
    return math.factorial(len(kinds)) // alike * 2**mixed


def _arrangements(methods: Sequence[_RankedSurgeons], seed: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """For each arrangement, whose mean class each surgeon gets and each surgeon's sign. The first is the true one.

    Also whether these are all that there are.
    """
    classes = np.transpose([np.where(one.is_present, one.mean_classes, -1) for one in methods])
    _, first_of_kind, kinds = np.unique(classes, axis=0, return_index=True, return_inverse=True)
    is_mixed = np.any([one.is_mixed for one in methods], 0)
    count, mixed = len(kinds), int(is_mixed.sum())
    if _count_arrangements(kinds.tolist(), mixed) > ARRANGEMENTS:
        rng = np.random.default_rng(seed)
        orders = rng.permuted(np.tile(np.arange(count), (ARRANGEMENTS, 1)), axis=1)
        orders[0] = np.arange(count)
        return orders, _drawn_signs(count, rng), False

    others = [order for order in _distinct_orders(kinds.tolist()) if order != kinds.tolist()]
    orders = first_of_kind[[kinds.tolist(), *others]]
    signs = np.ones((2**mixed, count))
    signs[:, is_mixed] = _all_signs(mixed)
    return np.repeat(orders, len(signs), 0), np.tile(signs, (len(orders), 1)), True


def _distinct_orders(kinds: list[int]) -> Iterator[list[int]]:
    if len(set(kinds)) == 1:
        yield list(kinds)
        return
    rest = [kind for kind in kinds if kind != kinds[0]]
    for order in _distinct_orders(rest):
        for places in combinations(range(len(kinds)), len(kinds) - len(rest)):
            filled = list(order)
            for place in places:
                filled.insert(place, kinds[0])
            yield filled


def _all_signs(count: int) -> np.ndarray:
    return np.array(list(product((1, -1), repeat=count)))


def _drawn_signs(count: int, rng: np.random.Generator) -> np.ndarray:
    signs = rng.choice((1, -1), (ARRANGEMENTS, count))
    signs[0] = 1
    return signs
