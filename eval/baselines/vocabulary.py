"""Visual words: k-means on descriptors."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.covariance import oas
from sklearn.exceptions import ConvergenceWarning

# Descriptors that k-means sees, the same number from each video; and its rounds, which by then move few of them.
SAMPLE, ROUNDS = 12_000, 20
BLOCK = 2048


@dataclass(frozen=True)
class Vocabulary:
    """By either distance, the nearest centre is the largest of some linear scores."""

    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def learn(cls, videos: Sequence[np.ndarray], words: int, distance: str, seed: int) -> Self:
        """With fewer distinct descriptors than `words`, some words are never used."""
        rng, each = np.random.default_rng(seed), -(-SAMPLE // len(videos))
        sample = np.vstack([one[np.sort(rng.permutation(len(one))[:each])] for one in videos]).astype(np.float32)
        whitening = _whitening(sample) if distance == "mahalanobis" else None
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            means = KMeans(min(words, len(sample)), init="random", max_iter=ROUNDS, random_state=seed)
            centres = (
                means.set_params(n_init=1).fit(sample if whitening is None else sample @ whitening).cluster_centers_
            )
        return cls(centres.T if whitening is None else whitening @ centres.T, -(centres**2).sum(1) / 2)

    def words(self, descriptors: np.ndarray) -> np.ndarray:
        words = np.empty(len(descriptors), np.min_scalar_type(len(self.offsets)))
        for at in range(0, len(descriptors), BLOCK):
            scores = descriptors[at : at + BLOCK].astype(np.float32) @ self.weights
            words[at : at + BLOCK] = (scores + self.offsets).argmax(1)
        return words


def _whitening(sample: np.ndarray) -> np.ndarray:
    """The covariance is shrunk, and floored at a byte's rounding, since some bins are always empty."""
    variances, axes = np.linalg.eigh(oas(sample.astype(float))[0])
    return (axes / np.sqrt(variances + 1 / 12)).astype(np.float32)
