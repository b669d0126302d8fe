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


def calibrate(labels: np.ndarray, scores: np.ndarray, videos_by_class: np.ndarray) -> Calibration:
    """Platt's method. Its targets stop short of 0 and 1, so that a few videos cannot make a model certain."""
    targets = np.where(labels, videos_by_class[1] + 1, 1) / (videos_by_class[labels] + 2)
    weights = np.tile(compute_sample_weight("balanced", labels), 2) * np.concatenate([1 - targets, targets])
    logits = np.tile(logit(scores.clip(1 - SUREST, SUREST)), 2)[:, None]
    model = LogisticRegression(C=1e4).fit(logits, np.repeat([0, 1], len(labels)), weights)
    return Calibration(slope=model.coef_.item(), intercept=np.ravel(model.intercept_).item())
