"""One task of JIGSAWS, read from the set's own layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...stream import InputError

TASKS = "Suturing", "Needle_Passing", "Knot_Tying"
LEVELS = "N", "I", "E"
VARIABLES, RATE_HZ = 76, 30
# The columns of each robot arm's tip position, by the side of the picture that it is on.
TOOLS = {"right": slice(38, 41), "left": slice(57, 60)}
UNLABELLED = -1


class Rated(NamedTuple):
    """A line of the meta file."""

    name: str
    surgeon: str
    level: str
    rating: int


@dataclass(frozen=True, eq=False)
class Trial:
    """What a method may see of one that it is tested on."""

    name: str
    kinematics: np.ndarray | None
    video: Path | None

    @property
    def code(self) -> str:
        """The surgeon's letter and the repetition, such as B001."""
        return self.name.rpartition("_")[2]


class Segment(NamedTuple):
    """Frames count from 0 and exclude the end; the files' count from 1 and include it."""

    start: int
    end: int
    gesture: int


@dataclass(frozen=True)
class Task:
    name: str
    splits: Path
    trials: dict[str, Trial]  # these three by code
    rated: dict[str, Rated]
    segments: dict[str, list[Segment]]


def task_named(text: str) -> str:
    for task in TASKS:
        if re.sub(r"[\W_]", "", text).casefold() == task.replace("_", "").casefold():
            return task
    raise InputError(f"--task {text}: expected {', '.join(TASKS)}")


def tasks_in(root: Path) -> list[str]:
    if not (found := [task for task in TASKS if _found(root, f"meta_file_{task}.txt")]):
        raise InputError(f"{root}: no meta_file_TASK.txt is below it; give the folder that the set was unpacked into")
    return found


def read_task(root: Path, name: str) -> Task:
    meta, splits = _one(root, f"meta_file_{name}.txt"), _one(root, f"Experimental_setup/{name}/unBalanced")
    trials, rated, segments = {}, {}, {}
    for one in read_meta(meta):
        kinematics = _read_kinematics(meta.parent / "kinematics" / "AllGestures" / f"{one.name}.txt")
        trial = Trial(one.name, kinematics, min((meta.parent / "video").glob(f"{one.name}_capture1.*"), default=None))
        trials[trial.code], rated[trial.code] = trial, one
        segments[trial.code] = _read_segments(meta.parent / "transcriptions" / f"{one.name}.txt")
    return Task(name, splits, trials, rated, segments)


def read_meta(path: Path) -> list[Rated]:
    lines = matched(path, r"(\w+_([A-Z])\d+)\s+([NIE])\s+(\d+)(\s.*)?", "a trial's name, level and rating")
    return [Rated(line[1], line[2], line[3], int(line[4])) for line in lines]


def matched(path: Path, pattern: str, expected: str) -> Iterator[re.Match[str]]:
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if match := re.fullmatch(pattern, line.strip()):
            yield match
        elif line.strip():
            raise InputError(f"{path}: line {number}: expected {expected}, got {line[:60]!r}")


def _read_segments(path: Path) -> list[Segment]:
    lines = matched(path, r"(\d+)\s+(\d+)\s+G(\d{1,2})", "two frames and a gesture") if path.exists() else ()
    segments = sorted(Segment(max(int(line[1]) - 1, 0), int(line[2]), int(line[3])) for line in lines)
    if backwards := [one for one in segments if one.end <= one.start]:
        raise InputError(f"{path}: the gesture from frame {backwards[0].start + 1} ends before it starts")
    return segments


def _read_kinematics(path: Path) -> np.ndarray | None:
    if not path.exists() or not (text := path.read_text("utf-8-sig", "replace")).strip():
        return None
    try:
        values = np.loadtxt(text.splitlines(), np.float32, ndmin=2)
    except ValueError as error:
        raise InputError(f"{path}: expected {VARIABLES} numbers a line: {str(error).partition(';')[0]}") from None
    if values.shape[1] != VARIABLES:
        raise InputError(f"{path}: expected {VARIABLES} numbers a line, got {values.shape[1]}")
    if not np.isfinite(values).all():
        raise InputError(
            f"{path}: frame {np.argwhere(~np.isfinite(values))[0, 0] + 1} holds something that is no number"
        )
    return values


def _found(root: Path, pattern: str) -> list[Path]:
    """Archives are often unpacked into a folder of their own name."""
    if not root.is_dir():
        raise InputError(f"{root}: not a folder")
    return sorted({path.resolve() for depth in range(4) for path in root.glob("*/" * depth + pattern)})


def _one(root: Path, pattern: str) -> Path:
    match _found(root, pattern):
        case []:
            raise InputError(f"{root}: no {pattern} is below it; give the folder that the set was unpacked into")
        case [first, second, *_]:
            raise InputError(f"{first} and {second}: expected only one")
        case found:
            return found[0]
