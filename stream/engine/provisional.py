"""Measures and scores while the case still runs, from its last few seconds. Only the summary's are stored."""

from dataclasses import dataclass

import numpy as np

from ...configs import MeasureSettings
from ..bundle import Networks
from .flaws import Inspection, Spoils, inspect_footage
from .measures import decentration_mm, measured_stretches, missing_s, tracked_s, why_unmeasured
from .motion import RATE_HZ, steps_mm
from .scoring import FILLING, NO_SKILL_MODEL, Skill, score_window, uncalibrated_scores
from .timed_scoring import NOT_ENDED
from .track import Track
from .windows import Window

# A new identity takes this long to be trusted, and the smoothing as long to settle; later samples wait.
SETTLING_S = 0.4
SPEED_SPAN_S = 1.0
MEMORY_S = 5.0
# The window of a bundle without the attention network. It must fit in MEMORY_S.
TIP_WINDOW_S = 4.3


@dataclass(frozen=True)
class Provisional:
    path_length_mm: float | None = None
    speed_mm_s: float | None = None
    tracked_fraction: float | None = None
    off_centre_mm: float | None = None
    unmeasured: str | None = None
    working_tip: int | None = None
    skill: Skill | None = None  # of the latest window, and uncalibrated, since a calibration is for whole segments
    withheld: str | None = None
    attention_map: np.ndarray | None = None


class RunningMeasures:
    """Of the span that begins at `start_s`."""

    def __init__(self, networks: Networks, settings: MeasureSettings, start_s: float = 0.0) -> None:
        self._networks, self._settings = networks, settings
        self.start_s = self.counted_to_s = self.last_frame_s = start_s
        self._path_mm = self._tracked_s = self._missing_s = 0.0
        self._inspection: Inspection | None = None

    def update(self, recent: Track, window: Window | None) -> Provisional:
        """`recent` reaches back MEMORY_S or more, and to before `counted_to_s`. `window` ends at its last frame."""
        stretches = measured_stretches(recent, self._settings)
        now_s = float(recent.times_s[-1])
        settled_s = max(now_s - SETTLING_S, self.start_s)
        moves = [(stretch.times_s, np.stack([steps_mm(stretch), stretch.seen / RATE_HZ])) for stretch in stretches]

        def since(start_s: float) -> np.ndarray:
            """The path and the tracked time from then until the settled time."""
            return sum(
                (steps @ ((start_s < times_s) & (times_s <= settled_s)) for times_s, steps in moves), np.zeros(2)
            )

        path_mm, seen_s = since(self.counted_to_s).tolist()
        self._path_mm, self._tracked_s = self._path_mm + path_mm, self._tracked_s + seen_s
        self._missing_s += missing_s(recent.since(self.last_frame_s).times_s, self.last_frame_s, now_s)
        self.counted_to_s, self.last_frame_s = settled_s, now_s
        span_s = settled_s - self.start_s
        fraction, missing = (self._tracked_s / span_s, self._missing_s / (now_s - self.start_s)) if span_s else (0, 0)
        unmeasured = why_unmeasured(recent, fraction, missing, self._settings) if span_s else None
        inspection = self._inspect(recent)
        if inspection.spoils >= Spoils.MOTION:
            unmeasured = inspection.flaw
        lately_mm, lately_s = since(settled_s - SPEED_SPAN_S).tolist()
        working = stretches[-1].identity if stretches and stretches[-1].times_s[-1] >= settled_s else None

        skill, withheld, attention_map = self._rolling_score(recent, window)
        if skill and inspection.flaw:
            skill, withheld = None, inspection.flaw
        return Provisional(
            path_length_mm=None if unmeasured else self._path_mm,
            speed_mm_s=lately_mm / lately_s if working and lately_s > SPEED_SPAN_S / 2 else None,
            tracked_fraction=fraction if span_s else None,
            off_centre_mm=decentration_mm(recent.since(now_s - SETTLING_S), self._settings),
            unmeasured=unmeasured,
            working_tip=working,
            skill=skill,
            withheld=withheld,
            attention_map=attention_map if skill else None,
        )

    def _inspect(self, recent: Track) -> Inspection:
        """A cut or a long break spoils the span for good. Any other flaw counts for as long as it shows."""
        if not self._inspection or self._inspection.spoils < Spoils.DURATION:
            span_s = self.last_frame_s - self.start_s
            self._inspection = inspect_footage(recent.since(self.start_s), self._settings.limbus_mm, span_s)
        return self._inspection

    def _rolling_score(
        self, recent: Track, window: Window | None
    ) -> tuple[Skill | None, str | None, np.ndarray | None]:
        """The latest window's scores, why any is missing, and its attention map."""
        models = self._networks.bundle.manifest.skill
        now_s = float(recent.times_s[-1])
        if models is None:
            return None, NO_SKILL_MODEL, None
        if models.timed:
            return None, NOT_ENDED, None
        if window:
            scored = score_window(self._networks, window)
            from_s, clips, attention_map = scored.clip.start_s, [scored.clip], scored.attention_map
        elif not models.attention and now_s - TIP_WINDOW_S >= max(self.start_s, recent.times_s[0]):
            from_s, clips, attention_map = now_s - TIP_WINDOW_S, [], None
        else:
            return None, FILLING, None
        in_window = recent.since(from_s)
        share = tracked_s(measured_stretches(in_window, self._settings)) / (now_s - from_s)
        doubt = why_unmeasured(in_window, share, 0, self._settings)
        return *uncalibrated_scores(self._networks, in_window, clips, doubt, self._settings.limbus_mm), attention_map
