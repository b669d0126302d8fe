"""The track: one row of numbers for each analysed frame. Every measure is computed from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..video import SAME_TIME_S
from .appearance import UNKNOWN_APPEARANCE, Appearance
from .geometry import Ellipse, Tip
from .identities import MAX_TIPS

_TIP_FIELDS = ("id", *Tip._fields)
COLUMNS = (
    *("frame", "time_s", "width", "height"),
    *(f"{part}_{field}" for part in ("limbus", "pupil") for field in Ellipse._fields),
    *(f"tip{slot + 1}_{field}" for slot in range(MAX_TIPS) for field in _TIP_FIELDS),
    *Appearance._fields,
)
_TIPS = slice(COLUMNS.index("tip1_id"), COLUMNS.index(Appearance._fields[0]))


@dataclass(frozen=True)
class TrackedFrame:
    index: int
    time_s: float
    size_wh: tuple[int, int]
    limbus: Ellipse | None
    pupil: Ellipse | None
    tips: dict[int, Tip]
    appearance: Appearance = UNKNOWN_APPEARANCE

    def row(self) -> list[float]:
        """The values of COLUMNS; NaN for what was not seen."""
        unseen = [math.nan] * len(Ellipse._fields)
        row = [self.index, self.time_s, *self.size_wh, *(self.limbus or unseen), *(self.pupil or unseen)]
        for key, tip in self.tips.items():
            row += [key, *tip]
        return row + [math.nan] * (_TIPS.stop - len(row)) + list(self.appearance)

    @classmethod
    def from_row(cls, row: list[float]) -> TrackedFrame:
        index, time_s, width, height = row[:4]
        shapes = np.reshape(row[4 : _TIPS.start], (2, -1)).tolist()
        limbus, pupil = (None if math.isnan(shape[0]) else Ellipse(*shape) for shape in shapes)
        slots = np.reshape(row[_TIPS], (MAX_TIPS, -1)).tolist()
        tips = {int(key): Tip(*tip) for key, *tip in slots if not math.isnan(key)}
        return cls(int(index), time_s, (int(width), int(height)), limbus, pupil, tips, Appearance(*row[_TIPS.stop :]))


class Sighting(NamedTuple):
    """Everywhere that one identity was seen, x + iy in mm from the limbus's centre."""

    identity: int
    times_s: np.ndarray
    places_mm: np.ndarray
    confidences: np.ndarray


@dataclass(frozen=True)
class Track:
    rows: np.ndarray

    def column(self, name: str) -> np.ndarray:
        return self.rows[:, COLUMNS.index(name)]

    @property
    def times_s(self) -> np.ndarray:
        return self.column("time_s")

    @cached_property
    def frame_interval_s(self) -> float:
        return float(np.median(np.diff(self.times_s))) if len(self.rows) > 1 else 0.0

    def since(self, start_s: float) -> Track:
        return Track(self.rows[np.searchsorted(self.times_s, start_s - SAME_TIME_S) :])

    def between(self, start_s: float, end_s: float) -> Track:
        """The frames from `start_s` to before `end_s`."""
        first, last = np.searchsorted(self.times_s, [start_s - SAME_TIME_S, end_s - SAME_TIME_S])
        return Track(self.rows[first:last])

    def changes(self, name: str) -> np.ndarray:
        """A column of changes since the frame before. The first is 0, since that frame lies outside the track."""
        changes = np.nan_to_num(self.column(name))
        changes[:1] = 0
        return changes

    def frame_at(self, time_s: float, within_s: float = SAME_TIME_S) -> TrackedFrame | None:
        """What was found in the frame of this time, if it was analysed."""
        at = np.searchsorted(self.times_s, time_s - within_s)
        is_there = at < len(self.rows) and self.times_s[at] <= time_s + within_s
        return TrackedFrame.from_row(self.rows[at].tolist()) if is_there else None

    def off_centre_mm(self, limbus_mm: float) -> np.ndarray:
        """Each frame's distance from the picture's centre to the limbus's; NaN with no eye."""
        return np.abs(self.eye_places_mm(limbus_mm))

    def eye_places_mm(self, limbus_mm: float) -> np.ndarray:
        """The limbus's centre in each frame, x + iy from the picture's centre; NaN with no eye."""
        across = self.column("limbus_x") - (self.column("width") - 1) / 2
        down = self.column("limbus_y") - (self.column("height") - 1) / 2
        return (across + 1j * down) * (limbus_mm / self.column("limbus_long"))

    def sightings(self, limbus_mm: float) -> list[Sighting]:
        tips = self.rows[:, _TIPS].reshape(-1, MAX_TIPS, len(_TIP_FIELDS))
        frames, slots = np.nonzero(~np.isnan(tips[..., 0]))
        keys, x, y, confidences = tips[frames, slots].T
        from_centre = x - self.column("limbus_x")[frames] + 1j * (y - self.column("limbus_y")[frames])
        places_mm = from_centre / self.column("limbus_long")[frames] * limbus_mm
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else []
        times_s = self.times_s[frames]
        return [Sighting(int(keys[group[0]]), times_s[group], places_mm[group], confidences[group]) for group in groups]
