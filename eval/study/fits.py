"""One model's training, and its predictions for a test fold, kept in the cache."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from .inputs.source import Cache, load
from .methods import Method
from .methods.method import Rated, Video


@dataclass(frozen=True, eq=False)
class Fit:
    """It is never told the test videos' labels."""

    method: Method
    training: Rated
    validation: Rated | None
    test: list[Video]
    cache: Cache

    @cached_property
    def entry(self) -> Path:
        method, sets = self.method, [self.training, self.validation or Rated([], np.empty(0))]
        videos = [[_key(video) for video in part] for part in (*(one.videos for one in sets), self.test)]
        labels = [one.labels.tolist() for one in sets]
        return self.cache.path(type(method).__name__, method.recipe, method.classes, method.seed, videos, labels)

    def train(self, on_progress: Callable[[float], None] | None = None) -> Method:
        bench = replace(self.method.bench, checkpoint=self._checkpoint, on_progress=on_progress)
        method = type(self.method)(self.method.settings, self.method.classes, self.method.seed, bench)
        return method.fit(*self.training, self.validation)

    def run(self, on_progress: Callable[[float], None] | None = None) -> None:
        method = self.train(on_progress)
        probabilities, chosen = method.predict_proba(self.test), json.dumps(method.chosen_)
        self.cache.save(self.entry, {"probabilities": probabilities, "chosen": chosen, "learnt": method.has_learnt_})
        self._checkpoint.unlink(missing_ok=True)

    def probabilities(self) -> np.ndarray:
        return load(self.entry, "probabilities")[0]

    def has_learnt(self) -> bool:
        """False if the training videos that it could score were all of one class."""
        return bool(load(self.entry, "learnt")[0])

    def chosen(self) -> dict[str, object]:
        return json.loads(str(load(self.entry, "chosen")[0]))

    @property
    def _checkpoint(self) -> Path:
        return self.entry.with_suffix(".pt")


def _key(video: Video) -> tuple[object, ...]:
    """The same after the cache has moved."""
    entries = video.frames, video.tips, video.points, video.inspection
    return video.duration_s, *(entry and entry.name for entry in entries)
