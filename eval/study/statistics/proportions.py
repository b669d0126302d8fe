"""The figures that follow from each surgeon's confusion matrix, with Wilson intervals that count surgeons."""

import math
from typing import NamedTuple

import numpy as np

from .ranking import Z


class Proportion(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None


def wilson(successes: float, trials: float) -> Proportion:
    """With one success or one failure, Wilson's bound covers too rarely and Poisson's replaces it, as in the paper."""
    middle = (successes + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    near_edge = -math.log(0.95) / trials
    low = near_edge if math.isclose(successes, 1) else max(0.0, middle - reach)
    high = 1 - near_edge if math.isclose(successes, trials - 1) else min(1.0, middle + reach)
    return Proportion(successes / trials, low, high)


def share_of_videos(successes: float, videos_by_surgeon: np.ndarray) -> Proportion | None:
    """A surgeon's videos may all be right or all wrong together, so the trials are Kish's effective surgeons."""
    videos = int(videos_by_surgeon.sum())
    if not videos:
        return None
    surgeons = videos**2 / int((videos_by_surgeon**2).sum())
    return wilson(successes / videos * surgeons, surgeons)


def against_rest(confusions: np.ndarray, label: int) -> dict[str, Proportion | None]:
    """`confusions` are by surgeon, true class and predicted class."""
    total = confusions.sum((1, 2))
    actual = confusions[:, label].sum(1)
    called = confusions[:, :, label].sum(1)
    right = int(confusions[:, label, label].sum())
    rightly_not = int((total - actual - called).sum()) + right
    return {
        "sensitivity": share_of_videos(right, actual),
        "specificity": share_of_videos(rightly_not, total - actual),
        "ppv": share_of_videos(right, called),
        "npv": share_of_videos(rightly_not, total - called),
    }


def accuracies(confusions: np.ndarray) -> dict[str, Proportion | None]:
    """Macro accuracy is the paper's: the mean accuracy of each class against the rest. An error counts for two."""
    confusion, by_surgeon = confusions.sum(0), confusions.sum((1, 2))
    total, right = int(confusion.sum()), int(confusion.trace())
    return {
        "micro_accuracy": share_of_videos(right, by_surgeon),
        "macro_accuracy": share_of_videos(total - 2 * (total - right) / len(confusion), by_surgeon),
    }


def mean_recall(confusion: np.ndarray) -> float:
    counts = confusion.sum(1)
    return float(np.mean(confusion.diagonal()[counts > 0] / counts[counts > 0]))
