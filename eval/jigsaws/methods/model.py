"""What every method has in common, so that one benchmark serves all."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rich.progress import Progress

from ....configs import JigsawsSettings, Settings
from ..dataset import Trial
from ..splits import Clip, Example

Choice = dict[str, Any]


@dataclass(frozen=True)
class Sources:
    settings: Settings
    cache: Path
    marks: Path | None
    progress: Progress


@dataclass(frozen=True)
class Context:
    settings: JigsawsSettings
    scheme: str
    prepared: Any = None
    fold: tuple[Trial, ...] = ()  # all its training trials, of which a model that only validates gets some


class Model(ABC):
    """Making one fits it."""

    needs: ClassVar[set[str]] = {"kinematics"}
    # The lists of settings that it chooses from: those that need a new fit, and those that only decide otherwise.
    fitting: ClassVar[tuple[str, ...]] = ()
    deciding: ClassVar[tuple[str, ...]] = ()

    def __init__(self, training: list[Example], context: Context, choice: Choice) -> None:
        self.context, self.settings, self.choice = context, context.settings, choice
        self._learn(training)

    @classmethod
    def prepare(cls, clips: list[Clip], sources: Sources) -> Any:
        """Work that all folds share. It sees no label, and fits nothing across trials."""
        return None

    @classmethod
    def lists(cls, settings: JigsawsSettings) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return cls.fitting, cls.deciding

    @abstractmethod
    def _learn(self, training: list[Example]) -> None: ...

    @abstractmethod
    def evidence(self, clips: list[Clip]) -> Any: ...

    def decide(self, evidence: Any, choice: Choice) -> Sequence[Any]:
        """For each clip: its frames' gestures, its gesture, its level or its rating."""
        return evidence


class Scaling:
    """Standardises the kinematics. Centring each trial on its own mean removes where its surgeon held their hands."""

    def __init__(self, training: list[Example], centre: str = "training") -> None:
        self._by_trial, self._means = centre == "trial", {}
        self._mean, self._deviation = np.float32(0), np.float32(1)
        frames = np.concatenate([self(one.clip) for one in training])
        self._mean, deviation = frames.mean(0, float).astype(np.float32), frames.std(0, float).astype(np.float32)
        self._deviation = np.where(deviation > 1e-7, deviation, 1)

    def __call__(self, clip: Clip) -> np.ndarray:
        if clip.trial not in self._means:
            assert clip.trial.kinematics is not None
            self._means[clip.trial] = self._by_trial * clip.trial.kinematics.mean(0)
        return (clip.kinematics - (self._means[clip.trial] + self._mean)) / self._deviation
