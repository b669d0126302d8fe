"""Measures and scores while the case still runs, from its last few seconds. Only the summary's are stored."""

from dataclasses import dataclass

import numpy as np

from ...configs import MeasureSettings
from ..bundle import Networks
from .measures import measured_stretches, tracked_s, why_unmeasured
from .motion import RATE_HZ, steps_mm
from .scoring import Skill, score_skill, score_window
from .track import Track
from .windows import Window

# A new identity takes this long to be trusted, and the smoothing as long to settle; later samples wait.
SETTLING_S = 0.4
SPEED_SPAN_S = 1.0
MEMORY_S = 5.0


@dataclass(frozen=True)
class Provisional:
    path_length_mm: float | None = None
    speed_mm_s: float | None = None
    tracked_fraction: float | None = None
    unmeasured: str | None = None
    working_tip: int | None = None
    skill: Skill | None = None
    withheld: str | None = None
    attention_map: np.ndarray | None = None


class RunningMeasures:
    def __init__(self, networks: Networks, settings: MeasureSettings) -> None:
        self._networks, self._settings = networks, settings
        self._counted_to_s = self._path_mm = self._tracked_s = 0.0

    def update(self, recent: Track, window: Window | None) -> Provisional:
        """`recent` holds the last MEMORY_S of frames, and `window` ends at its last one."""
        stretches = measured_stretches(recent, self._settings)
        now_s = float(recent.times_s[-1])
        settled_s = max(now_s - SETTLING_S, 0.0)
        moves = [(stretch.times_s, np.stack([steps_mm(stretch), stretch.seen / RATE_HZ])) for stretch in stretches]

        def since(start_s: float) -> np.ndarray:
            """The path and the tracked time from then until the settled time."""
            return sum(
                (steps @ ((start_s < times_s) & (times_s <= settled_s)) for times_s, steps in moves), np.zeros(2)
            )

        path_mm, seen_s = since(self._counted_to_s).tolist()
        self._path_mm, self._tracked_s = self._path_mm + path_mm, self._tracked_s + seen_s
        self._counted_to_s = settled_s
        fraction = self._tracked_s / settled_s if settled_s else 0.0
        unmeasured = why_unmeasured(recent, fraction, self._settings)
        lately_mm, lately_s = since(settled_s - SPEED_SPAN_S).tolist()
        working = stretches[-1].identity if stretches and stretches[-1].times_s[-1] >= settled_s else None

        scored = window and score_window(self._networks, window)
        clips, in_window, doubt = [], recent, None
        if scored:
            clips, in_window = [scored.clip], Track(recent.rows[recent.times_s >= scored.clip.start_s])
            share = tracked_s(measured_stretches(in_window, self._settings)) / (now_s - scored.clip.start_s)
            doubt = why_unmeasured(in_window, share, self._settings)
        skill, withheld = score_skill(self._networks, in_window, clips, doubt, self._settings.limbus_mm)
        return Provisional(
            path_length_mm=None if unmeasured else self._path_mm,
            speed_mm_s=lately_mm / lately_s if working and lately_s > SPEED_SPAN_S / 2 else None,
            tracked_fraction=fraction,
            unmeasured=unmeasured,
            working_tip=working,
            skill=skill,
            withheld=withheld,
            attention_map=scored.attention_map if scored and skill else None,
        )
