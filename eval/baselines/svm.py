"""A linear SVM for a few videos with many features."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.svm import SVC
from sklearn.utils.extmath import safe_sparse_dot


class LinearSvm:
    """Each class against the rest, with equal weight. The total variance is made 1, so one C suits every method."""

    def __init__(self, features: Any, labels: np.ndarray, c: float, classes: int) -> None:
        self._features, self._classes = features, classes
        gram = safe_sparse_dot(features, features.T, dense_output=True)
        variance = gram.diagonal().mean() - gram.mean()
        self._scale = 1 / variance if variance > 1e-12 else 0.0
        self._machines = {
            label: SVC(C=c, kernel="precomputed", class_weight="balanced", tol=1e-6).fit(
                gram * self._scale, labels == label
            )
            for label in np.unique(labels)
        }

    def probabilities(self, features: Any) -> np.ndarray:
        """The softmax of the margins. It keeps their order, which a calibration on a few videos can reverse."""
        gram = safe_sparse_dot(features, self._features.T, dense_output=True) * self._scale
        margins = np.full((len(gram), self._classes), -np.inf)
        for label, machine in self._machines.items():
            margins[:, label] = machine.decision_function(gram) if self._scale else 0
        return softmax(margins, 1)
