"""How a segment went, moment by moment, and the moments that most need a look."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ...stream.case.reader import reading
from ...stream.case.tables import read_clips, read_track
from ...stream.engine import motion
from ...stream.engine.flaws import inspect_footage
from ...stream.engine.measures import measured_stretches
from ...stream.engine.scoring import Clip, clips_within
from ...stream.engine.track import Track
from ...stream.engine.trajectory import Stretch
from .attempts import Attempt

NOTABLE_S, NOTABLE_OFF_CENTRE_MM = 1.0, 1.0
# The tip is quick on its way in and out, and that is no fault.
ENTERING_S = 1.5
ROUNDABOUT_S, ROUNDABOUT_MM = 2.0, 3.0


class Moment(NamedTuple):
    time_s: float
    title: str
    detail: str


@dataclass(frozen=True)
class Course:
    attempt: Attempt
    track: Track
    stretches: list[Stretch]
    clips: list[Clip]  # those with a score, and none if the segment has no `attention` score

    @classmethod
    def of(cls, folder: Path, attempt: Attempt) -> Self:
        start_s, end_s = attempt.segment["start_s"], attempt.segment["end_s"]
        with reading(folder):
            track, clips = read_track(folder, start_s, end_s), clips_within(read_clips(folder), start_s, end_s)
        # Within `combined`, the attention network was not tested alone, and its clips are not shown.
        is_shown = (attempt.segment["skill"] or {}).get("attention") is not None
        # A freeze is no pause of the surgeon's.
        track = inspect_footage(track, attempt.header.measures.limbus_mm).track
        scored = [clip for clip in clips if clip.expert is not None and is_shown]
        return cls(attempt, track, measured_stretches(track, attempt.header.measures), scored)

    @property
    def is_measured(self) -> bool:
        return not self.attempt.segment["measures"]["withheld"]

    @cached_property
    def samples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The working tip's times, places and speeds. The last two are NaN where it was not tracked steadily."""
        times_s, places_mm, speeds = [np.empty(0)], [np.empty(0, complex)], [np.empty(0)]
        for stretch in self.stretches:
            times_s.append(stretch.times_s)
            # Each stretch's first sample has no speed, which also keeps a line from joining it to the last.
            seen = np.concatenate([[False], stretch.seen[1:]])
            places_mm.append(np.where(seen, stretch.places_mm, complex(np.nan, np.nan)))
            speeds.append(np.where(seen, np.concatenate([[np.nan], motion.speeds_mm_s(stretch)]), np.nan))
        return np.concatenate(times_s), np.concatenate(places_mm), np.concatenate(speeds)

    @cached_property
    def gaps_s(self) -> list[tuple[float, float]]:
        """When the working tip was out of the eye or lost."""
        times_s, _, speeds = self.samples
        edges_s = np.concatenate(
            [[self.attempt.segment["start_s"]], times_s[~np.isnan(speeds)], [self.attempt.segment["end_s"]]]
        )
        return [(float(edges_s[at]), float(edges_s[at + 1])) for at in np.flatnonzero(np.diff(edges_s) > 0.1)]

    @cached_property
    def moments(self) -> list[Moment]:
        """In order of time. Where the measures are withheld, none is about the tip's motion."""
        return sorted([*self._of_picture(), *(self._of_motion() if self.is_measured else ())])

    def _of_picture(self) -> Iterator[Moment]:
        segment = self.attempt.segment
        between = [gap for gap in self.gaps_s if segment["start_s"] < gap[0] and gap[1] < segment["end_s"]]
        from_s, to_s = max(between, key=np.ptp, default=(0, 0))
        if to_s - from_s >= NOTABLE_S:
            yield Moment((from_s + to_s) / 2, "Longest break", f"tip out of the eye or lost for {to_s - from_s:.1f} s")
        off_mm = np.nan_to_num(self.track.off_centre_mm(self.attempt.header.measures.limbus_mm))
        if len(off_mm) > 15:  # The median keeps one bad frame from being the moment.
            steady_mm = np.median(np.lib.stride_tricks.sliding_window_view(off_mm, 15), 1)
            if steady_mm.max() >= NOTABLE_OFF_CENTRE_MM:
                time_s = float(self.track.times_s[steady_mm.argmax() + 7])
                yield Moment(time_s, "Most off centre", f"eye {steady_mm.max():.1f} mm from the picture's centre")
        if len(self.clips) > 1:
            clip = min(self.clips, key=lambda clip: clip.expert or 0)
            detail = f"{clip.expert:.2f} for one clip, not calibrated"
            yield Moment((clip.start_s + clip.end_s) / 2, "Lowest score", detail)

    def _of_motion(self) -> Iterator[Moment]:
        times_s, places_mm, speeds = self.samples
        is_working, segment = ~np.isnan(speeds), self.attempt.segment
        for from_s, to_s in [*self.gaps_s, (0, segment["start_s"]), (segment["end_s"], math.inf)]:
            is_working &= (times_s <= from_s - ENTERING_S) | (to_s + ENTERING_S <= times_s)
        working = np.where(is_working, speeds, 0)
        if len(working) and working.max() > motion.MOVEMENT_RISE_MM_S:
            yield Moment(float(times_s[working.argmax()]), "Fastest move", f"{working.max():.1f} mm/s")
        pauses = np.flatnonzero(np.diff(np.concatenate([[False], speeds < motion.IDLE_MM_S, [False]]))).reshape(-1, 2)
        first, last = max(pauses.tolist(), key=np.ptp, default=(0, 0))
        if (paused_s := (last - first) / motion.RATE_HZ) >= NOTABLE_S:
            yield Moment(float(times_s[(first + last) // 2]), "Longest pause", f"still for {paused_s:.1f} s")
        if len(speeds) > (span := round(ROUNDABOUT_S * motion.RATE_HZ)):
            travelled_mm = np.convolve(np.abs(np.diff(places_mm)), np.ones(span), "valid")
            gained_mm = np.abs(places_mm[span:] - places_mm[:-span])
            wasted_mm = np.nan_to_num(travelled_mm - gained_mm) * is_working[span:] * is_working[:-span]
            if wasted_mm[at := wasted_mm.argmax()] >= ROUNDABOUT_MM:
                detail = f"{travelled_mm[at]:.1f} mm in {ROUNDABOUT_S:g} s, to get {gained_mm[at]:.1f} mm on"
                yield Moment(float(times_s[at + span // 2]), "Most to and fro", detail)
