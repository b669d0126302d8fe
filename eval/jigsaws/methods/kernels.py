"""An SVM on a kernel between segments."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.svm import SVC

from ..splits import Example
from .model import Choice, Model


class KernelMachine(Model):
    def _learn(self, training: list[Example]) -> None:
        self.clips, self._gestures = [one.clip for one in training], [one.segments[0].gesture for one in training]

    @abstractmethod
    def _kernel(self, evidence: Any, choice: Choice) -> np.ndarray:
        """A column for each training segment. The rows are the same segments, and then those to classify."""

    def decide(self, evidence: Any, choice: Choice) -> list[int]:
        known, asked = np.split(self._kernel(evidence, choice), [len(self.clips)])
        if len(set(self._gestures)) == 1:
            return self._gestures[:1] * len(asked)
        return SVC(C=choice["svm_c"], kernel="precomputed").fit(known, self._gestures).predict(asked).tolist()

    def radial(self, distances: np.ndarray, gamma: float) -> np.ndarray:
        """With the distances in units of their mean among the training segments."""
        return np.exp(-gamma * self.relative(distances))

    def relative(self, distances: np.ndarray) -> np.ndarray:
        return distances / (distances[: len(self.clips)].mean() or 1)
