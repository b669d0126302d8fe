"""What every method has in common, so that one cross-validation serves all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight

from ....configs import Settings
from ....stream.engine.flaws import Spoils
from ..inputs.source import Arrays, Cache, load


@dataclass(frozen=True)
class Video:
    """All that a method may know of one: its length, and its entries in the cache."""

    duration_s: float
    frames: Path | None = None
    tips: Path | None = None
    points: Path | None = None
    inspection: Path | None = None  # of the engine's track, which tells what is wrong with the footage

    def why_spoiled(self, what: Spoils = Spoils.SCORES) -> str | None:
        if not self.inspection:
            return None
        spoils, flaw = load(self.inspection, "spoils", "flaw")
        return str(flaw) if spoils >= what else None

    def why_no_tips(self) -> str | None:
        assert self.tips
        return self.why_spoiled() or str(load(self.tips, "withheld")[0]) or None


class Rated(NamedTuple):
    videos: list[Video]
    labels: np.ndarray


@dataclass(frozen=True)
class Workbench:
    """Where a fit runs. None of it changes what is learnt."""

    device: str = "cpu"
    pretrained: Path | None = None  # the file of `study.pretrained`
    checkpoint: Path | None = None
    on_progress: Callable[[float], None] | None = None  # hears the share that is done
    cache: Cache | None = None

    def remember(self, make: Callable[[], Arrays], *made_of: object) -> Arrays:
        return self.cache.remember(make, *made_of) if self.cache else make()


class Method(ClassifierMixin, BaseEstimator, ABC):
    """Classes count equally. A video that it cannot score is not learnt from, and its even odds count in no figure."""

    reads_frames: ClassVar[bool] = False
    reads_tips: ClassVar[bool] = False
    reads_points: ClassVar[bool] = False

    def __init__(self, settings: Settings, classes: int = 2, seed: int = 0, bench: Workbench = Workbench()) -> None:
        self.settings, self.classes, self.seed, self.bench = settings, classes, seed, bench

    def fit(self, videos: Sequence[Video], labels: np.ndarray, validation: Rated | None = None) -> Self:
        """Without `validation`, or with only one class in it, every choice is the one fixed beforehand."""
        training = self._usable(Rated(list(videos), np.asarray(labels)))
        self.has_learnt_, self.chosen_, self.classes_ = training is not None, {}, np.arange(self.classes)
        if training:
            self._learn(training, validation and self._usable(validation))
        return self

    def predict_proba(self, videos: Sequence[Video]) -> np.ndarray:
        probabilities = np.full((len(videos), self.classes), 1 / self.classes)
        if self.has_learnt_ and (usable := [at for at, video in enumerate(videos) if not self.why_unscored(video)]):
            probabilities[usable] = self._predict([videos[at] for at in usable])
        return probabilities

    def predict(self, videos: Sequence[Video]) -> np.ndarray:
        return self.predict_proba(videos).argmax(1)

    @property
    def recipe(self) -> object:
        """The settings that a fit depends on, besides those of its inputs."""
        return self.settings.study.choose_by

    @property
    def needs_the_machine(self) -> bool:
        """Whether one fit takes all the memory or cores that there are."""
        return False

    def why_unscored(self, video: Video) -> str | None:
        return video.why_spoiled()

    def seconds_to_fit(self, training: int, scored: int, duration_s: float) -> float:
        """An estimate, from the numbers of videos and their mean length."""
        return 0.02

    @abstractmethod
    def _learn(self, training: Rated, validation: Rated | None) -> None: ...

    @abstractmethod
    def _predict(self, videos: list[Video]) -> np.ndarray: ...

    def _judge(self, labels: np.ndarray, probabilities: np.ndarray) -> tuple[float, float]:
        """Lower is better. The second is the loss."""
        weights = compute_sample_weight("balanced", labels)
        loss = float(np.average(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-6), weights=weights))
        errors = round(float(np.average(probabilities.argmax(1) != labels, weights=weights)), 9)
        return errors if self.settings.study.choose_by == "accuracy" else loss, loss

    def _usable(self, rated: Rated) -> Rated | None:
        kept = [at for at, video in enumerate(rated.videos) if not self.why_unscored(video)]
        return (
            Rated([rated.videos[at] for at in kept], rated.labels[kept]) if len(set(rated.labels[kept])) > 1 else None
        )
