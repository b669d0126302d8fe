"""How far probabilities can be taken at their word, with the classes weighted equally."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from ....stream.bundle.manifest import SUREST, Calibration

BINS = 5


class Reliability(NamedTuple):
    brier: float
    error: float  # the mean gap between what was said and what came true
    said: list[float]  # in each bin that has any videos
    came_true: list[float]


def reliability(labels: np.ndarray, probabilities: np.ndarray) -> Reliability:
    """Of the second class's probability; with three classes, of the likeliest's."""
    weights = compute_sample_weight("balanced", labels) / len(labels)
    truth = np.eye(probabilities.shape[1])[labels]
    claimed = np.arange(len(labels)), 1 if probabilities.shape[1] == 2 else probabilities.argmax(1)
    bins = np.minimum(probabilities[claimed] * BINS, BINS - 1).astype(int)
    shares = np.bincount(bins, weights)
    said, came_true = (np.bincount(bins, weights * one[claimed])[shares > 0] for one in (probabilities, truth))
    error, shares = float(np.abs(said - came_true).sum()), shares[shares > 0]
    brier = float(weights @ ((probabilities - truth) ** 2).sum(1) / 2)
    return Reliability(brier, error, (said / shares).tolist(), (came_true / shares).tolist())


def calibrate(
    labels: np.ndarray, scores: np.ndarray, counts_by_class: np.ndarray, surgeons: np.ndarray | None = None
) -> Calibration:
    """Platt's method. Its targets stop short of 0 and 1 by `counts_by_class`, so that a few cannot make it certain.

    Given each score's surgeon, every surgeon of a class weighs the same, however many videos they have.
    """
    targets = np.where(labels, counts_by_class[1] + 1, 1) / (counts_by_class[labels] + 2)
    shares = np.ones(len(labels))
    if surgeons is not None:
        for label in (0, 1):
            shares[labels == label] = compute_sample_weight("balanced", surgeons[labels == label])
    shares *= compute_sample_weight("balanced", labels)
    weights = np.tile(shares, 2) * np.concatenate([1 - targets, targets])
    logits = np.tile(logit(scores.clip(1 - SUREST, SUREST)), 2)[:, None]
    model = LogisticRegression(alpha=1e-4).fit(logits, np.repeat([0, 1], len(labels)), weights)
    return Calibration(slope=model.coef_.item(), intercept=np.ravel(model.intercept_).item())
