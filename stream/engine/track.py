"""The track: one row of numbers for each analysed frame. Every measure is computed from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .geometry import Ellipse, Tip
from .identities import MAX_TIPS

_TIP_FIELDS = ("id", *Tip._fields)
COLUMNS = (
    *("frame", "time_s", "width", "height"),
    *(f"{part}_{field}" for part in ("limbus", "pupil") for field in Ellipse._fields),
    *(f"tip{slot + 1}_{field}" for slot in range(MAX_TIPS) for field in _TIP_FIELDS),
)


@dataclass(frozen=True)
class TrackedFrame:
    index: int
    time_s: float
    size_wh: tuple[int, int]
    limbus: Ellipse | None
    pupil: Ellipse | None
    tips: dict[int, Tip]

    def row(self) -> list[float]:
        """The values of COLUMNS; NaN for what was not seen."""
        unseen = [math.nan] * len(Ellipse._fields)
        row = [self.index, self.time_s, *self.size_wh, *(self.limbus or unseen), *(self.pupil or unseen)]
        for key, tip in self.tips.items():
            row += [key, *tip]
        return row + [math.nan] * (len(COLUMNS) - len(row))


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

    @property
    def frame_interval_s(self) -> float:
        return float(np.median(np.diff(self.times_s))) if len(self.rows) > 1 else 0.0

    def sightings(self, limbus_mm: float) -> list[Sighting]:
        tips = self.rows[:, COLUMNS.index("tip1_id") :].reshape(-1, MAX_TIPS, len(_TIP_FIELDS))
        frames, slots = np.nonzero(~np.isnan(tips[..., 0]))
        keys, x, y, confidences = tips[frames, slots].T
        from_centre = x - self.column("limbus_x")[frames] + 1j * (y - self.column("limbus_y")[frames])
        places_mm = from_centre / self.column("limbus_long")[frames] * limbus_mm
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else []
        times_s = self.times_s[frames]
        return [Sighting(int(keys[group[0]]), times_s[group], places_mm[group], confidences[group]) for group in groups]
