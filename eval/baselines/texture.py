"""Sequential motion textures: the grey-level co-occurrences of each window's frame kernel matrix.

Squared distances between counts are small whole numbers. Their co-occurrences are counted once, without the matrix
ever being held, and every variance and number of grey levels then only regroups them.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.special import entr

NAMES = (
    *("autocorrelation", "contrast", "correlation", "cluster prominence", "cluster shade", "dissimilarity", "energy"),
    *("entropy", "homogeneity", "maximum probability", "variance", "sum average", "sum variance", "sum entropy"),
    *("difference variance", "difference entropy", "information measure 1", "information measure 2"),
    *("inverse difference normalised", "inverse difference moment normalised"),
)
# The kernel takes counts in thousandths. On whole counts, all the paper's variances would give only 0 and 1.
UNIT = 1e-3
# A squared distance beyond this, which takes a cut or a flash, counts as this.
FARTHEST = 1023


class Pairs(NamedTuple):
    """The squared distances in neighbouring cells of a window's matrix, and the share of neighbours with them."""

    first: np.ndarray
    second: np.ndarray
    shares: np.ndarray


def neighbours(counts: np.ndarray, windows: int) -> list[Pairs]:
    """Too short a video is padded with zeros, to two ticks a window."""
    padded = np.pad(counts, ((0, 0), (0, max(0, 2 * windows - counts.shape[1]))))
    found = []
    for window in np.array_split(padded, windows, 1):
        table = _co_occurrences(np.ascontiguousarray(window, np.int32))
        first, second = np.nonzero(table := table + table.T)
        found.append(Pairs(first, second, table[first, second] / 2))
    return found


def textures(windows: list[Pairs], variance: float, levels: int) -> np.ndarray:
    """The `NAMES`, for one window after another."""
    kernel = np.exp(-np.arange(FARTHEST + 1) * UNIT**2 / (2 * variance))
    greys, rank = np.unique(np.minimum(kernel * levels, levels - 1).astype(int), return_inverse=True)
    features = []
    for first, second, shares in windows:
        merged = np.bincount(rank[first] * len(greys) + rank[second], shares)
        cells = np.flatnonzero(merged)
        features.append(_haralick(greys[cells // len(greys)], greys[cells % len(greys)], merged[cells], levels))
    return np.concatenate(features)


@njit(cache=True)
def _co_occurrences(counts: np.ndarray) -> np.ndarray:
    """The mean of four directions. The matrix is symmetric, so across and down agree."""
    length = counts.shape[1]
    norms = (counts * counts).sum(0).astype(np.int32)
    size = min(2 * norms.max(), FARTHEST) + 1
    table = np.zeros((size, size))
    straight, diagonal = 0.5 / (length * (length - 1)), 0.25 / (length - 1) ** 2
    above = norms
    for tick in range(length):
        row = norms + norms[tick]
        for word in np.flatnonzero(counts[:, tick]):
            twice = np.int32(2 * counts[word, tick])
            for other in range(length):
                row[other] -= twice * counts[word, other]
        row = np.minimum(row, np.int32(FARTHEST))
        for other in range(length - 1):
            table[row[other], row[other + 1]] += straight
            if tick:
                table[above[other], row[other + 1]] += diagonal
                table[above[other + 1], row[other]] += diagonal
        above = row
    return table


def _haralick(i: np.ndarray, j: np.ndarray, p: np.ndarray, levels: int) -> list[Any]:
    """From the cells of a symmetric matrix that are not zero. One grey level alone has a correlation of 1."""
    mean, gap = p @ i, np.abs(i - j)
    variance, excess = p @ (i - mean) ** 2, i + j - 2 * mean
    entropy, marginal, of_sums, of_gaps = (
        entr(shares).sum() for shares in (p, np.bincount(i, p), np.bincount(i + j, p), np.bincount(gap, p))
    )
    information, is_flat = max(2 * marginal - entropy, 0), len(p) == 1
    return [
        p @ (i * j),
        p @ gap**2,
        1.0 if is_flat else p @ ((i - mean) * (j - mean)) / variance,
        p @ (excess**2) ** 2,
        p @ (excess**2 * excess),
        p @ gap,
        p @ p,
        entropy,
        p @ (1 / (1 + gap**2)),
        p.max(),
        variance,
        2 * mean,
        p @ excess**2,
        of_sums,
        p @ (gap - p @ gap) ** 2,
        of_gaps,
        0.0 if is_flat else -information / marginal,
        np.sqrt(1 - np.exp(-2 * information)),
        p @ (1 / (1 + gap / levels)),
        p @ (1 / (1 + (gap / levels) ** 2)),
    ]
