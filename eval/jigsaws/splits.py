"""The official splits, as the stretches of trials to learn from and to test on."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...stream import InputError
from .dataset import LEVELS, UNLABELLED, Segment, Task, Trial, matched

SCHEMES = {"louo": "UserOut", "loso": "SuperTrialOut", "loto": "OneTrialOut"}
# The first of each that the set has. Only Suturing has splits for skill.
LISTS = {
    "segmentation": ("GestureRecognition",),
    "classification": ("GestureClassification",),
    "skill": ("SkillDetection", "GestureRecognition"),
    "regression": ("SkillDetection", "GestureRecognition"),
}


class Clip(NamedTuple):
    trial: Trial
    start: int
    end: int

    @property
    def key(self) -> tuple[str, int, int]:
        """The same in every process."""
        return self.trial.name, self.start, self.end

    @property
    def kinematics(self) -> np.ndarray:
        assert self.trial.kinematics is not None
        return self.trial.kinematics[self.start : self.end]


@dataclass(frozen=True, eq=False)
class Example:
    """A clip with all that is known of it."""

    clip: Clip
    segments: list[Segment]  # counting from the clip's start
    level: int
    rating: int

    @property
    def gestures(self) -> np.ndarray:
        """Of each frame."""
        gestures = np.full(self.clip.end - self.clip.start, UNLABELLED)
        for start, end, gesture in self.segments:
            gestures[start:end] = gesture
        return gestures


class Fold(NamedTuple):
    training: list[Example]
    test: list[Example]


def read_folds(task: Task, problem: str, scheme: str, needs: set[str]) -> tuple[list[Fold], dict[str, str]]:
    """Also returns the trials that are left out, and why. `needs` holds kinematics, video or both."""
    homes = [home for name in LISTS[problem] if (home := task.splits / name / SCHEMES[scheme]).is_dir()]
    if not homes:
        raise InputError(f"{task.splits / LISTS[problem][-1] / SCHEMES[scheme]}: there is no such folder")
    reader, folds = _Reader(task, problem, needs), []
    for folder in sorted(homes[0].glob("*/itr_1"), key=lambda one: (len(one.parent.name), one)):
        fold = Fold(reader.read(folder / "Train.txt"), reader.read(folder / "Test.txt"))
        if both := {one.clip.trial.name for one in fold.training} & {one.clip.trial.name for one in fold.test}:
            raise InputError(f"{folder}: {min(both)} is listed both to train and to test on")
        if fold.test and len({one.clip.trial for one in fold.training}) < 2:
            raise InputError(f"{folder / 'Train.txt'}: fewer than two of its trials have {' and '.join(sorted(needs))}")
        folds += [fold] * bool(fold.test)
    if not folds:
        raise InputError(f"{homes[0]}: no split has a trial to test that has {' and '.join(sorted(needs))}")
    tested = {one.clip.trial for fold in folds for one in fold.test}
    untested = {trial.name: "no split tests it" for trial in task.trials.values() if trial not in tested}
    return folds, dict(sorted((untested | reader.left_out).items()))


class _Reader:
    def __init__(self, task: Task, problem: str, needs: set[str]) -> None:
        self._task, self._problem, self._needs = task, problem, needs
        self._known: dict[str, Example | None] = {}
        self.left_out: dict[str, str] = {}

    def read(self, path: Path) -> list[Example]:
        label = r"G(\d{1,2})" if self._problem == "classification" else r"(\S+)"
        lines = list(matched(path, rf"(\w+_([A-Z]\d+))_(\d+)_(\d+)\.txt\s+{label}", "a trial's frames and their label"))
        for line in lines:
            if line[0] not in self._known:
                self._known[line[0]] = self._example(*line.groups())
        return [example for line in lines if (example := self._known[line[0]])]

    def _example(self, name: str, code: str, first: str, last: str, label: str) -> Example | None:
        if not (trial := self._task.trials.get(code)):
            self.left_out[name] = "the meta file does not list it"
            return None
        if lacking := [need for need in sorted(self._needs) if getattr(trial, need) is None]:
            self.left_out[trial.name] = f"it has no {lacking[0]}"
            return None
        start, end = max(int(first) - 1, 0), int(last)
        if "kinematics" in self._needs and trial.kinematics is not None and end > len(trial.kinematics):
            self.left_out[f"{trial.name} after frame {len(trial.kinematics)}"] = "its kinematics end there"
            end = len(trial.kinematics)
        known = [Segment(start, end, int(label))] if self._problem == "classification" else self._task.segments[code]
        segments = [Segment(max(a, start) - start, min(b, end) - start, gesture) for a, b, gesture in known]
        if not known:
            self.left_out[trial.name] = "it has no transcription"
        if not (segments := [one for one in segments if one.end > one.start]):
            return None
        rated = self._task.rated[code]
        return Example(Clip(trial, start, end), segments, LEVELS.index(rated.level), rated.rating)


def inner_folds(examples: list[Example], scheme: str, count: int) -> list[Fold]:
    """Parts of a training fold, held out as its test fold is: by surgeon for louo, and otherwise by repetition."""
    codes = [one.clip.trial.code for one in examples]
    parts = np.unique([code[0] if scheme == "louo" else code[1:] for code in codes], return_inverse=True)[1] % count
    folds = (
        Fold(*([one for one, part in zip(examples, parts, strict=True) if (part == held) == side] for side in (0, 1)))
        for held in range(count)
    )
    return [fold for fold in folds if fold.training and fold.test]
