"""Reads a case's tables, or any span of them, less a last line that a crash left unfinished."""

import csv
import math
import os
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..engine.appearance import Appearance
from ..engine.scoring import Clip
from ..engine.track import COLUMNS, Track
from ..video import SAME_TIME_S
from .record import CLIPS, FRAMES

_TAIL_BYTES = 1 << 15


def read_track(folder: Path, start_s: float = 0.0, end_s: float = math.inf) -> Track:
    """The frames from `start_s` to before `end_s`. The rest of a day's table is not read."""
    with (folder / FRAMES).open("rb") as table:
        # Before format 4, the table ended with the tips.
        unstored = 0 if Appearance._fields[0].encode() in table.readline() else len(Appearance._fields)

        def time_after(offset: int) -> float:
            return _time_of(next(_lines_after(table, offset), None))

        size = os.fstat(table.fileno()).st_size
        lines = _lines_after(table, bisect_left(range(size), start_s - SAME_TIME_S, key=time_after))
        lines = takewhile(lambda line: _time_of(line) < end_s - SAME_TIME_S, lines)
        if (first := next(lines, None)) is None:
            return Track(np.empty((0, len(COLUMNS))))
        rows = np.loadtxt(chain([first], lines), delimiter=",", usecols=range(len(COLUMNS) - unstored), ndmin=2)
        return Track(np.pad(rows, [(0, 0), (0, unstored)], constant_values=np.nan) if unstored else rows)


def read_clips(folder: Path) -> list[Clip]:
    with (folder / CLIPS).open("rb") as table:
        return [
            Clip(float(start_s), float(end_s), float(expert) if expert else None, withheld or None)
            for start_s, end_s, expert, withheld, _ in csv.reader(map(bytes.decode, _lines_after(table, 0)))
        ]


def count_rows(path: Path) -> int:
    with path.open("rb") as table:
        return max(0, sum(block.count(b"\n") for block in iter(lambda: table.read(1 << 20), b"")) - 1)


def last_rows(path: Path) -> list[tuple[int, float]]:
    """The number and time of the last hundred or more frames in a table of frames or drops."""
    with path.open("rb") as table:
        lines = _lines_after(table, max(0, os.fstat(table.fileno()).st_size - _TAIL_BYTES))
        return [(int(line.partition(b",")[0]), _time_of(line)) for line in lines]


def track_end_s(folder: Path) -> float | None:
    """When the last stored frame ends."""
    times_s = [time_s for _, time_s in last_rows(folder / FRAMES)]
    if len(times_s) < 2:
        return times_s[0] if times_s else None
    return times_s[-1] + float(np.median(np.diff(times_s)))


def _lines_after(table: BinaryIO, offset: int) -> Iterator[bytes]:
    """The whole lines that begin after this byte; from 0, those after the heading."""
    table.seek(offset)
    table.readline()
    return takewhile(lambda line: line.endswith(b"\n"), table)


def _time_of(line: bytes | None) -> float:
    if line is None:
        return math.inf
    _, time_s, _ = line.split(b",", 2)
    return float(time_s)
