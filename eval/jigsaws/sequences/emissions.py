"""What a state emits: a mixture of Gaussians, which may be factor analysers, or a symbol."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics import pairwise_distances_argmin

# From a component's sample covariance to the one that it gets.
Shape = Callable[[np.ndarray], np.ndarray]
# Numbers in a block of work, which then stays in the processor's cache.
BLOCK = 1 << 16
BAND = 32
FACTOR_ROUNDS = 5
# A frame that weighs less than this in a component is left out of its covariance.
NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Gaussians:
    """Arrays are by state and then component. The work on frames is done in their own precision."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    shape: Shape

    @classmethod
    def start(cls, frames: np.ndarray, posteriors: np.ndarray, components: int, shape: Shape) -> Self:
        """From a first guess of each frame's state. Components begin around frames that lie far apart."""
        parts = np.zeros((*posteriors.shape, components))
        for state, rows in enumerate(map(np.flatnonzero, posteriors.T)):
            seeds = kmeans_plusplus(frames[rows], min(components, len(rows)), random_state=0)[0]
            parts[rows, state, pairwise_distances_argmin(frames[rows], seeds)] = 1
        return cls._estimated(frames, parts, shape)

    def log_densities(self, frames: np.ndarray) -> np.ndarray:
        joint = self._joint(frames)
        return joint[..., 0] if joint.shape[2] == 1 else np.logaddexp.reduce(joint, 2)

    def refitted(self, frames: np.ndarray, posteriors: np.ndarray) -> Self:
        within = softmax(self._joint(frames), 2) if self.weights.shape[1] > 1 else 1
        return self._estimated(frames, posteriors[..., None] * within, self.shape)

    @classmethod
    def _estimated(cls, frames: np.ndarray, parts: np.ndarray, shape: Shape) -> Self:
        by_component, width = np.array(parts.reshape(len(frames), -1).T, frames.dtype, order="C"), frames.shape[1]
        totals = by_component.sum(1, float) + NEGLIGIBLE
        means, covariances = by_component @ frames / totals[:, None], []
        for weights, mean, total in zip(by_component, means, totals, strict=True):
            rows = np.flatnonzero(weights > NEGLIGIBLE)
            deviations = frames[rows] - mean.astype(frames.dtype)
            deviations *= np.sqrt(weights[rows, None])
            covariances.append(shape(deviations.T @ deviations / total))
        totals = totals.reshape(layout := parts.shape[1:])
        weights, means = totals / totals.sum(1, keepdims=True), means.reshape(*layout, width)
        return cls(weights, means, np.reshape(covariances, (*layout, width, width)), shape)

    @cached_property
    def _whitening(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Matrices that whiten a frame, with a 1 before it, for all components at once; and their constants.

        Whitening is triangular, so each band of its outputs needs only the variables up to that band's last.
        """
        roots, width = np.linalg.cholesky(self.covariances), self.means.shape[2]
        inverses = np.linalg.inv(roots)
        affine = np.concatenate([-inverses @ self.means[..., None], inverses], 3)
        ends = (min(at + BAND, width) for at in range(0, width, BAND))
        bands = [affine[:, :, a:b, : b + 1].reshape(-1, b + 1).T.copy() for a, b in pairwise([0, *ends])]
        volumes = np.log(roots.diagonal(0, 2, 3)).sum(2) + width / 2 * np.log(2 * np.pi)
        return bands, np.log(self.weights) - volumes

    def _joint(self, frames: np.ndarray) -> np.ndarray:
        (bands, constants), padded = self._whitening, np.column_stack([np.ones(len(frames), frames.dtype), frames])
        squares, size = np.zeros((len(frames), constants.size), frames.dtype), max(128, BLOCK // bands[0].shape[1])
        for band in (one.astype(frames.dtype, copy=False) for one in bands):
            for at in range(0, len(frames), size):
                white = (padded[at : at + size, : len(band)] @ band).reshape(
                    -1, constants.size, band.shape[1] // constants.size
                )
                squares[at : at + size] += np.einsum("tkd,tkd->tk", white, white)
        return constants - 0.5 * squares.reshape(-1, *constants.shape)


def shrunk(share: float, covariance: np.ndarray) -> np.ndarray:
    """Towards the identity, which suits frames that were whitened or standardised."""
    return (1 - share) * covariance + share * np.eye(len(covariance))


def factored(factors: int, floor: float, covariance: np.ndarray) -> np.ndarray:
    """The factor analyser that best explains it, with no variable's own noise below `floor`."""
    variances, leading = covariance.diagonal(), (max(len(covariance) - factors, 0), len(covariance) - 1)
    noise, shared = np.maximum(variances / 2, floor), np.zeros_like(covariance)
    for _ in range(FACTOR_ROUNDS):
        scales = np.sqrt(noise)
        values, axes = eigh(covariance / np.outer(scales, scales), subset_by_index=leading, check_finite=False)
        loadings = scales[:, None] * axes * np.sqrt(np.maximum(values - 1, 0))
        shared = loadings @ loadings.T
        noise = np.maximum(variances - shared.diagonal(), floor)
    return shared + np.diag(noise)


@dataclass(frozen=True)
class Symbols:
    """Frames are whole numbers."""

    chances: np.ndarray  # by state and symbol
    pseudocount: float

    def log_densities(self, frames: np.ndarray) -> np.ndarray:
        return np.log(self.chances.T)[frames]

    def refitted(self, frames: np.ndarray, posteriors: np.ndarray) -> Self:
        counts = np.array([np.bincount(frames, one, self.chances.shape[1]) for one in posteriors.T]) + self.pseudocount
        return type(self)(counts / counts.sum(1, keepdims=True), self.pseudocount)
