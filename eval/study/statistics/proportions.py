"""The figures that follow from a confusion matrix, with Wilson intervals."""

import math
from typing import NamedTuple

import numpy as np

from .ranking import Z


class Proportion(NamedTuple):
    value: float
    low: float
    high: float


def wilson(successes: float, trials: int) -> Proportion | None:
    """With one success or one failure, Wilson's bound covers too rarely and Poisson's replaces it, as in the paper."""
    if not trials:
        return None
    middle = (successes + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    near_edge = -math.log(0.95) / trials
    low = near_edge if successes == 1 else max(0.0, middle - reach)
    high = 1 - near_edge if successes == trials - 1 else min(1.0, middle + reach)
    return Proportion(successes / trials, low, high)


def against_rest(confusion: np.ndarray, label: int) -> dict[str, Proportion | None]:
    """Rows are the true classes, and columns the predicted."""
    total, right = int(confusion.sum()), int(confusion[label, label])
    actual, called = int(confusion[label].sum()), int(confusion[:, label].sum())
    rightly_not = total - actual - called + right
    return {
        "sensitivity": wilson(right, actual),
        "specificity": wilson(rightly_not, total - actual),
        "ppv": wilson(right, called),
        "npv": wilson(rightly_not, total - called),
    }


def accuracies(confusion: np.ndarray) -> dict[str, Proportion | None]:
    """Macro accuracy is the paper's: the mean accuracy of each class against the rest. An error counts for two."""
    total, right = int(confusion.sum()), int(confusion.trace())
    return {
        "micro_accuracy": wilson(right, total),
        "macro_accuracy": wilson(total - 2 * (total - right) / len(confusion), total),
    }


def mean_recall(confusion: np.ndarray) -> float:
    counts = confusion.sum(1)
    return float(np.mean(confusion.diagonal()[counts > 0] / counts[counts > 0]))
