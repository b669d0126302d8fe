"""A trial's level: each level has its own model of whole trials, and the one that explains the trial best wins."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from ...baselines.vocabulary import Vocabulary
from ..sequences.emissions import Gaussians, Symbols, factored
from ..sequences.hmm import Emissions
from ..splits import Clip, Example
from .grammar import Grammar, by_gesture, joined, left_to_right
from .model import Choice, Model, Scaling
from .sparse_hmm import SparseGestures

PSEUDOCOUNT = 0.5


class ByLevel(Model):
    fitting = ("centre",)

    def _learn(self, training: list[Example]) -> None:
        self._scaling, self._levels = (
            Scaling(training, self.choice["centre"]),
            np.unique([one.level for one in training]),
        )
        self._begin(training)
        self._scorers = [self._scorer([one for one in training if one.level == level]) for level in self._levels]

    def evidence(self, clips: list[Clip]) -> list[int]:
        frames = list(map(self._features, clips))
        return self._levels[np.argmax([[scorer(one) for one in frames] for scorer in self._scorers], 0)].tolist()

    def _begin(self, training: list[Example]) -> None:
        """Fits what the levels share."""

    def _features(self, clip: Clip) -> np.ndarray:
        return self._scaling(clip)

    @abstractmethod
    def _scorer(self, training: list[Example]) -> Callable[[np.ndarray], float]:
        """From one level's trials, the log-likelihood of a trial's best path."""

    def _hmm_scorer(
        self, training: list[Example], states: int, start: Callable[..., Emissions]
    ) -> Callable[[np.ndarray], float]:
        how = states, start, self.settings.em_rounds
        models = [left_to_right(own, *how) for own in by_gesture(training, self._features)]
        whole = joined(models, Grammar.learn(training))
        return lambda frames: whole.decode(frames).score


class SparseSkill(ByLevel):
    def _scorer(self, training: list[Example]) -> Callable[[np.ndarray], float]:
        model = SparseGestures(training, self._features, self.settings)
        choice: Choice = {key: getattr(self.settings, key)[0] for key in ("noise_variance", "laplace")}
        return lambda frames: model.decode(model.costs(frames), choice).score


class FactorSkill(ByLevel):
    """Each gesture is one state, as in the sparse HMM."""

    fitting = "centre", "noise_floor"

    def _scorer(self, training: list[Example]) -> Callable[[np.ndarray], float]:
        shape = partial(factored, self.settings.factors, self.choice["noise_floor"])
        return self._hmm_scorer(training, 1, partial(Gaussians.start, components=self.settings.analysers, shape=shape))


class DiscreteSkill(ByLevel):
    fitting = "centre", "symbols"

    def _begin(self, training: list[Example]) -> None:
        frames = [self._scaling(one.clip) for one in training]
        self._vocabulary = Vocabulary.learn(frames, self.choice["symbols"], "euclidean", 0)

    def _features(self, clip: Clip) -> np.ndarray:
        return self._vocabulary.words(self._scaling(clip))

    def _scorer(self, training: list[Example]) -> Callable[[np.ndarray], float]:
        flat = Symbols(np.ones((self.settings.states, self.choice["symbols"])), PSEUDOCOUNT)
        return self._hmm_scorer(training, self.settings.states, flat.refitted)
