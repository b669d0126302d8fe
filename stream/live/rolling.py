"""The figures beside the picture: provisional ones, worked out off the path of the tips, or a finished segment's."""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from ..bundle import Networks
from ..case.reader import is_case
from ..case.run import CaseRun
from ..case.tables import read_track
from ..engine.marks import Mark
from ..engine.provisional import MEMORY_S, RunningMeasures
from ..engine.scoring import FILLING
from ..engine.summary import LONGEST_SEGMENT_S, Segment
from ..engine.track import Track, TrackedFrame
from ..engine.windows import Window
from .preview import attention_inset
from .view import Figures

REFRESH_S, STALE_S = 0.25, 1.5
HISTORY_S, LOGGED_SCORES = 60.0, 8_000
UNMARKED = "the capsulorhexis is not marked"
_NOW = "speed_mm_s", "off_centre_mm", "working_tip"


class _Rolled(NamedTuple):
    start_s: float | None
    time_s: float
    figures: Figures


class Rolling:
    def __init__(self, run: CaseRun, networks: Networks) -> None:
        self._run, self._networks = run, networks
        self._recent: deque[tuple[float, list[float]]] = deque()
        self._running: RunningMeasures | None = None
        self._rolled = _Rolled(None, -math.inf, Figures())
        self._refresh: Future[_Rolled] | None = None
        self._scores: deque[tuple[float, float | None, float | None]] = deque(maxlen=LOGGED_SCORES)

    def add(self, frame: TrackedFrame) -> None:
        if self._recent and not 0 < frame.time_s - self._recent[-1][0] < STALE_S:
            self._recent.clear()
        self._recent.append((frame.time_s, frame.row()))
        while self._recent[0][0] < frame.time_s - MEMORY_S:
            self._recent.popleft()

    def refresh(self, frame: TrackedFrame, window: Window | None = None, picture: np.ndarray | None = None) -> None:
        """If it is due. `window` ends at `frame`, which was the last added, and `picture` is its letterboxed one."""
        start_s, last = self._start_s(frame.time_s), self._rolled
        if not self._refresh and not (start_s == last.start_s and 0 <= frame.time_s - last.time_s < REFRESH_S):
            rows = [row for _, row in self._recent]
            self._refresh = self._run.scorer.submit(self._roll, start_s, rows, frame, window, picture)

    def figures(self, time_s: float, segments: Sequence[Segment]) -> Figures:
        if self._refresh and self._refresh.done():
            self._rolled, self._refresh = self._refresh.result(), None
        rolled, mark, start_s = self._rolled, self._run.marks.latest(time_s), self._start_s(time_s)
        figures = rolled.figures if abs(time_s - rolled.time_s) <= STALE_S else Figures()
        if start_s is None or start_s != rolled.start_s:
            figures = Figures(**{name: getattr(figures, name) for name in _NOW})
        if start_s is not None:
            return figures.model_copy(update={"span": "running" if mark else "unmarked", "elapsed_s": time_s - start_s})
        if mark:
            return figures.model_copy(update=_ended(mark, segments))
        span = "ahead" if self._run.marks.segments else "unmarked"
        why = "the capsulorhexis has not begun" if span == "ahead" else UNMARKED
        return figures.model_copy(update={"span": span, "unmeasured": why, "withheld": why})

    def _start_s(self, time_s: float) -> float | None:
        """Of the span that runs at this time, if one does."""
        if mark := self._run.marks.latest(time_s):
            return mark.start_s if time_s < (mark.end_s or math.inf) else None
        return None if self._run.marks.segments or time_s > LONGEST_SEGMENT_S else 0.0

    def _roll(
        self,
        start_s: float | None,
        rows: list[list[float]],
        frame: TrackedFrame,
        window: Window | None,
        picture: np.ndarray | None,
    ) -> _Rolled:
        running, track, writer = self._running, Track(np.array(rows)), self._run.writer
        if running is None or running.start_s != start_s or frame.time_s < running.last_frame_s:
            from_s = max(0, frame.time_s - MEMORY_S) if start_s is None else start_s
            running = self._running = RunningMeasures(self._networks, writer.header.measures, from_s)
        # After a seek, a restart or a mark that was moved, the frames that are not in memory.
        if running.counted_to_s < track.times_s[0] and writer.folder and is_case(writer.folder):
            earlier = read_track(writer.folder, running.counted_to_s - MEMORY_S / 2, track.times_s[0])
            track = Track(np.concatenate([earlier.rows, track.rows]))
        # A window that reaches back before the mark shows other surgery, or another surgeon.
        window = window if window and start_s is not None and window.start_s >= start_s else None
        found = running.update(track, window)
        figures = Figures.model_validate(vars(found))
        if found.skill and picture is not None:
            if found.attention_map is not None:
                figures.attention = attention_inset(found.attention_map, picture, frame.size_wh)
            self._scores.append((frame.time_s, found.skill["attention"], found.skill["keypoints"]))
        if start_s is not None:
            oldest_s = max(start_s, frame.time_s - HISTORY_S)
            figures.history = [score for score in self._scores if oldest_s <= score[0] <= frame.time_s]
        if figures.withheld == FILLING and figures.history and frame.time_s - figures.history[-1][0] < 2 * REFRESH_S:
            _, attention, keypoints = figures.history[-1]  # as it was scored when it was analysed
            figures.skill, figures.withheld = {"attention": attention, "keypoints": keypoints}, None
        return _Rolled(start_s, frame.time_s, figures)


def _ended(mark: Mark, segments: Sequence[Segment]) -> dict[str, object]:
    span_s = round(mark.start_s, 3), round(mark.end_s or 0, 3)
    figures: dict[str, object] = {"span": "ended", "elapsed_s": span_s[1] - span_s[0]}
    if segment := next((one for one in segments if (one["start_s"], one["end_s"]) == span_s), None):
        measures = segment["measures"]
        figures |= {"path_length_mm": measures["path_length_mm"], "tracked_fraction": measures["tracked_fraction"]}
        figures |= {"unmeasured": measures["withheld"], "skill": segment["skill"], "withheld": segment["withheld"]}
    return figures
