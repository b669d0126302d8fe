"""The skip-chain CRF, given the semantic image model's features beside the kinematics."""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from ..dataset import Trial
from ..semantic.marks import SHIPPED, read_marks
from ..semantic.scene import SIZE_WH, Marked, Scene
from ..splits import Clip, Example
from ..videos import background
from .model import Sources
from .skip_chain import SkipChain

# Features are given in this many pixels, which is about their deviation.
UNIT_PX = 20


class SemanticSkipChain(SkipChain):
    needs: ClassVar = {"kinematics", "video"}

    @classmethod
    def prepare(cls, clips: list[Clip], sources: Sources) -> Marked:
        path, trials = sources.marks or SHIPPED, {clip.trial for clip in clips}
        marked = Marked(path, read_marks(path), {})
        for trial in sources.progress.track(trials, description="backgrounds"):
            assert trial.video
            marked.backgrounds[trial.name] = background(trial.video, SIZE_WH)
        return marked

    def _learn(self, training: list[Example]) -> None:
        self._scene = _scene(self.context.fold, self.context.prepared)
        super()._learn(training)

    def _features(self, clip: Clip) -> np.ndarray:
        return np.hstack([super()._features(clip), self._scene.features(clip.trial)[clip.start : clip.end] / UNIT_PX])


@lru_cache(maxsize=1)
def _scene(training: tuple[Trial, ...], marked: Marked) -> Scene:
    """One serves all the fits of a fold, since it knows nothing of gestures."""
    return Scene(training, marked)
