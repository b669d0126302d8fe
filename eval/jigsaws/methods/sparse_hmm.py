"""The sparse HMM of Tao et al. 2012: each gesture is one state, which emits a few atoms of its own dictionary."""

from collections.abc import Callable

import numpy as np

from ....configs import JigsawsSettings
from ..sequences.decoder import Path, best_path
from ..sequences.sparse import Dictionary
from ..splits import Clip, Example
from .grammar import Grammar, by_gesture
from .model import Choice, Model, Scaling


class SparseGestures:
    """Its states are labelled in training, so there is nothing for Baum and Welch to do."""

    def __init__(
        self, training: list[Example], scaled: Callable[[Clip], np.ndarray], settings: JigsawsSettings
    ) -> None:
        segments, self.grammar = by_gesture(training, scaled), Grammar.learn(training)
        how = settings.atoms, settings.sparsity, settings.ksvd_rounds
        self._dictionaries = [Dictionary.learn(np.concatenate(own), *how) for own in segments]
        leaving = np.array([len(own) / (sum(map(len, own)) + 1) for own in segments])
        self._transitions = np.log(np.diag(1 - leaving) + leaving[:, None] * self.grammar.following)

    def costs(self, frames: np.ndarray) -> np.ndarray:
        """By frame and gesture: half the squared error of the best code, and its L1 norm."""
        codes = (dictionary.encode(frames) for dictionary in self._dictionaries)
        return np.stack([np.column_stack([one.errors / 2, np.abs(one.coefficients).sum(1)]) for one in codes], 1)

    def decode(self, costs: np.ndarray, choice: Choice) -> Path:
        """Equation 11, with one noise and one prior for all gestures."""
        scores = costs @ (1, choice["laplace"]) / -choice["noise_variance"]
        return best_path(scores, self._transitions, np.log(self.grammar.first), np.log(self.grammar.last))


class SparseHmm(Model):
    fitting, deciding = ("centre",), ("noise_variance", "laplace")

    def _learn(self, training: list[Example]) -> None:
        self._scaling = Scaling(training, self.choice["centre"])
        self._model = SparseGestures(training, self._scaling, self.settings)

    def evidence(self, clips: list[Clip]) -> list[np.ndarray]:
        return [self._model.costs(self._scaling(clip)) for clip in clips]

    def decide(self, evidence: list[np.ndarray], choice: Choice) -> list[np.ndarray]:
        return [self._model.grammar.gestures[self._model.decode(costs, choice).states] for costs in evidence]
