"""Left-to-right HMMs of Gaussians, on the discriminant directions of neighbouring frames."""

from functools import partial

import numpy as np
from scipy.linalg import eigh

from ..sequences.emissions import Gaussians, shrunk
from ..splits import Clip, Example
from .grammar import Grammar, by_gesture, joined, left_to_right, long_enough, phases
from .model import Choice, Model, Scaling

# In standardised units. Neighbouring frames are nearly equal, and their differences must not be blown up.
LDA_RIDGE = 0.05


class Projection:
    """LDA, with each phase of each gesture as a class. Within a class, its outputs have about unit variance."""

    def __init__(self, training: list[Example], scaling: Scaling, context: int, states: int, dimensions: int) -> None:
        self._scaling, self._context = scaling, context
        classes = []
        for segments in by_gesture(training, self._stacked):
            frames, own = np.concatenate(segments), np.concatenate([phases(len(one), states) for one in segments])
            classes += [frames[own == phase] for phase in np.unique(own)]
        counts, means = np.array([len(one) for one in classes]), np.array([one.mean(0) for one in classes])
        within = sum((deviations := one - mean).T @ deviations for one, mean in zip(classes, means, strict=True))
        between = np.cov(means.T, fweights=counts, bias=True)
        axes = eigh(between, within / counts.sum() + LDA_RIDGE * np.eye(len(between)))[1]
        self._axes = axes[:, ::-1][:, : min(dimensions, max(len(classes) - 1, 1))].astype(np.float32)

    def __call__(self, clip: Clip) -> np.ndarray:
        return (self._stacked(clip) @ self._axes).astype(float)

    def _stacked(self, clip: Clip) -> np.ndarray:
        frames = self._scaling(clip)
        neighbours = np.arange(len(frames))[:, None] + np.arange(-self._context, self._context + 1)
        return frames.take(neighbours, 0, mode="clip").reshape(len(frames), -1)


class GmmHmm(Model):
    fitting, deciding = ("centre", "shrinkage"), ("evidence_weight",)

    def _learn(self, training: list[Example]) -> None:
        settings, scaling = self.settings, Scaling(training, self.choice.get("centre", "training"))
        self.project = Projection(training, scaling, settings.context, settings.states, settings.lda_dimensions)
        start = partial(
            Gaussians.start, components=settings.components, shape=partial(shrunk, self.choice["shrinkage"])
        )
        segments = by_gesture(training, self.project)
        self.models = [left_to_right(own, settings.states, start, settings.em_rounds) for own in segments]
        self.grammar, self.priors = Grammar.learn(training), np.log([len(own) for own in segments])
        self.whole = joined(self.models, self.grammar)

    def evidence(self, clips: list[Clip]) -> list[np.ndarray]:
        return [self.whole.emissions.log_densities(self.project(clip)) for clip in clips]

    def decide(self, evidence: list[np.ndarray], choice: Choice) -> list[np.ndarray]:
        paths = (self.whole.path_through(choice["evidence_weight"] * one) for one in evidence)
        return [self.grammar.gestures[path.states // self.settings.states] for path in paths]


class GmmHmmClassifier(GmmHmm):
    fitting = ("shrinkage",)

    def evidence(self, clips: list[Clip]) -> list[np.ndarray]:
        segments = [long_enough(self.project(clip), self.settings.states) for clip in clips]
        return list(np.transpose([model.log_likelihoods(segments) for model in self.models]))

    def decide(self, evidence: list[np.ndarray], choice: Choice) -> list[np.ndarray]:
        return list(self.grammar.gestures[(choice["evidence_weight"] * np.array(evidence) + self.priors).argmax(1)])
