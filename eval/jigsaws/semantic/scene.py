"""Equations 14 and 15: each tool's distance and offset from the nearest object, in the picture."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ....stream import InputError
from ..dataset import TOOLS, Trial
from .marks import Mark
from .objects import ObjectFinder

SIZE_WH = 320, 240
# From a tool's first column: its position, and the direction of its jaws, whose ends lie beyond that position.
POSE = [0, 1, 2, 5, 8, 11]
MIN_PICTURES, MIN_TIPS = 2, 8


@dataclass(frozen=True, eq=False)
class Marked:
    path: Path
    marks: list[Mark]
    backgrounds: dict[str, np.ndarray]  # by each trial's name


class Scene:
    """It learns only from the marks of its training trials."""

    def __init__(self, training: Collection[Trial], marked: Marked) -> None:
        self._marked, self._found = marked, {}
        trials = {trial.name.casefold(): trial for trial in training}
        marks = [(trials[one.trial], one) for one in marked.marks if one.trial in trials]
        objects: dict[Trial, dict[str, tuple[float, float]]] = {}
        for trial, mark in (pair for pair in marks if pair[1].frame is None):
            objects.setdefault(trial, {})[mark.name] = mark.x, mark.y
        names = sorted({name for own in objects.values() for name in own})
        whole = {trial: own for trial, own in objects.items() if len(own) == len(names)}
        self._require(len(whole), MIN_PICTURES, "trials with every object marked")
        places = np.array([[own[name] for name in names] for own in whole.values()]) * SIZE_WH
        self._finder = ObjectFinder([marked.backgrounds[trial.name] for trial in whole], places)
        self._projections = {}
        for tool in TOOLS:
            tips = [(_poses(trial, tool)[one.frame :], one) for trial, one in marks if one.name == tool]
            rows = np.array([(*poses[0], one.x, one.y) for poses, one in tips if len(poses)])
            self._require(len(rows), MIN_TIPS, f"marks of the {tool} tool")
            self._projections[tool] = np.linalg.lstsq(rows[:, :-2], rows[:, -2:] * SIZE_WH)[0]

    def objects(self, trial: Trial) -> np.ndarray:
        if trial not in self._found:
            self._found[trial] = self._finder.locate(self._marked.backgrounds[trial.name])
        return self._found[trial]

    def tips(self, trial: Trial, tool: str) -> np.ndarray:
        return _poses(trial, tool) @ self._projections[tool]

    def features(self, trial: Trial) -> np.ndarray:
        """By frame: for each tool, the distance and then the offset."""
        columns = []
        for tool in TOOLS:
            offsets = self.tips(trial, tool)[:, None] - self.objects(trial)
            distances = np.linalg.norm(offsets, axis=2)
            columns += [distances.min(1), offsets[np.arange(len(offsets)), distances.argmin(1)]]
        return np.column_stack(columns)

    def _require(self, count: int, least: int, what: str) -> None:
        if count < least:
            raise InputError(
                f"{self._marked.path}: a training fold has {count} {what}, and needs {least}; give more with --marks"
            )


def _poses(trial: Trial, tool: str) -> np.ndarray:
    assert trial.kinematics is not None
    return np.column_stack([trial.kinematics[:, TOOLS[tool].start :][:, POSE], np.ones(len(trial.kinematics))])
