"""Approximate entropy, of each word's counts and across each pair of words, at a delay of one tick.

A series of counts repeats a few patterns, so only distinct ones are compared, in time nearly linear in its length.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit


def approximate_entropies(counts: np.ndarray, m: int, radii: Sequence[float]) -> np.ndarray:
    """ApEn, by word and radius. A radius is in the series' standard deviations."""
    return _entropies(counts, m, radii, np.repeat(np.arange(len(counts)), 2).reshape(-1, 2))


def cross_entropies(counts: np.ndarray, m: int, radii: Sequence[float]) -> np.ndarray:
    """XApEn of the standardised series, by pair and radius. A pattern with no match counts as having one."""
    return _entropies(counts, m, radii, np.column_stack(np.triu_indices(len(counts), 1)))


def _entropies(counts: np.ndarray, m: int, radii: Sequence[float], pairs: np.ndarray) -> np.ndarray:
    """Zero where a series is no longer than m."""
    if counts.shape[1] <= m:
        return np.zeros((len(pairs), len(radii)))
    means, deviations = counts.mean(1), counts.std(1)
    scales, whole = np.where(deviations > 0, deviations, 1), np.ascontiguousarray(counts, np.int64)
    # A distance that equals the radius is a match, whichever way it was rounded.
    reaches = np.array(radii) * (1 + 1e-12)
    return _phi(whole, means, scales, m, reaches, pairs) - _phi(whole, means, scales, m + 1, reaches, pairs)


@njit(cache=True)
def _phi(
    counts: np.ndarray, means: np.ndarray, scales: np.ndarray, length: int, radii: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """The mean logarithm of the share of the second's patterns that match one of the first's."""
    tallies = [_patterns(counts[word], means[word], scales[word], length) for word in range(len(counts))]
    total = counts.shape[1] - length + 1
    phi, matches = np.zeros((len(pairs), len(radii))), np.zeros(len(radii))
    widest = radii.max()
    for at in range(len(pairs)):
        (ours, our_counts), (theirs, their_counts) = tallies[pairs[at, 0]], tallies[pairs[at, 1]]
        for one in range(len(ours)):
            matches[:] = 0
            # Patterns are sorted by their first value.
            for other in range(np.searchsorted(theirs[:, 0], ours[one, 0] - widest), len(theirs)):
                if theirs[other, 0] > ours[one, 0] + widest:
                    break
                distance = 0.0
                for step in range(length):
                    distance = max(distance, abs(ours[one, step] - theirs[other, step]))
                for radius in range(len(radii)):
                    matches[radius] += their_counts[other] * (distance <= radii[radius])
            for radius in range(len(radii)):
                phi[at, radius] += our_counts[one] / total * np.log(max(matches[radius], 1) / total)
    return phi


@njit(cache=True)
def _patterns(series: np.ndarray, mean: float, scale: float, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct runs of that length, standardised and sorted, and how often each occurs."""
    base, codes = series.max() + 1, np.zeros(len(series) - length + 1, np.int64)
    for step in range(length):
        codes = codes * base + series[step : step + len(codes)]
    tally = {codes[0]: 0}
    for code in codes:
        tally[code] = tally.get(code, 0) + 1
    distinct = np.array(sorted(tally))
    patterns = np.empty((len(distinct), length))
    for step in range(length):
        patterns[:, step] = (distinct // base ** (length - 1 - step) % base - mean) / scale
    return patterns, np.array([tally[code] for code in distinct])
