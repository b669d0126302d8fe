"""One case from its first frame to its summary: the engine, joined to a case folder. Live and batch share it."""

import logging
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from ..bundle import Networks
from ..engine.causal import Arrival, Engine
from ..engine.marks import Marks
from ..engine.perception import Percept
from ..engine.scoring import score_window
from ..engine.summary import Segment
from ..engine.track import TrackedFrame
from ..engine.windows import Window
from .reader import bare_case, is_case, summarise_folder
from .record import COMPLETE, CUT_SHORT, STOPPED, Case, FrameCounts, Latency
from .writer import CaseWriter

log = logging.getLogger(__name__)


class CaseRun:
    def __init__(self, writer: CaseWriter, networks: Networks, marks: Marks) -> None:
        self.writer, self.marks = writer, Marks()
        self.engine = Engine(networks, writer.last[0] + 1 if writer.last else 0)
        # Windows and segments are scored here, in order, so that no frame's tips wait for them.
        self.scorer = ThreadPoolExecutor(1, "scorer")
        self._networks = networks
        self._clips: deque[Future[None]] = deque()
        self._known: list[Segment] = []
        self._added = 0
        self._started = self._last_added = time.perf_counter()
        self.set_marks(marks)
        writer.save()
        header = writer.header
        log.info("Case %s runs with bundle %s on %s.", header.id, header.model.fingerprint, header.provider)

    def add(self, arrival: Arrival, percept: Percept) -> tuple[TrackedFrame, Window | None]:
        """Store the frame. Returns its result, and the window that ends at it, if one does."""
        frame, windows = self.engine.advance(arrival, percept)
        self.writer.add_frame(frame)
        self.score(windows)
        self._added, self._last_added = self._added + 1, time.perf_counter()
        return frame, windows[-1] if windows else None

    def score(self, windows: list[Window]) -> None:
        self._clips += (self.scorer.submit(self._store_clip, window) for window in windows if window.is_clip)
        while self._clips and self._clips[0].done():
            self._clips.popleft().result()

    def set_marks(self, marks: Marks) -> None:
        if marks != self.marks:
            self.marks = marks
            self.writer.set_marks(marks)

    def summarise(self, marks: Marks) -> Future[Case]:
        """The case so far, with these marks, all of whose frames have been added."""
        return self.scorer.submit(self._summary, marks)

    def finish(self, ended: str, latency_ms: Latency | None = None) -> Future[Case]:
        """Store the summary. The marks may still change, and it may then be called again."""
        return self.scorer.submit(self._finish, self.marks, ended, latency_ms)

    def close(self) -> None:
        self.scorer.submit(self.writer.close)
        self.scorer.shutdown(wait=False)

    def _store_clip(self, window: Window) -> None:
        self.writer.add_clip(score_window(self._networks, window).clip)

    def _summary(self, marks: Marks, ended: str = COMPLETE) -> Case:
        writer = self.writer
        writer.save()
        if not (writer.folder and is_case(writer.folder)):
            counts = FrameCounts(
                captured=writer.analysed + writer.dropped, analysed=writer.analysed, dropped=writer.dropped
            )
            return bare_case(None, writer.header, counts)
        # What could not be saved must count as missing, or the case would pass for a short one.
        end_s = writer.last[1] if writer.fault and writer.last else None
        case = summarise_folder(writer.folder, writer.header, marks, self._networks, self._known, end_s, ended)
        self._known = [] if writer.fault else case["segments"]
        return case

    def _finish(self, marks: Marks, ended: str, latency_ms: Latency | None) -> Case:
        if ended == COMPLETE and any(part.cut_at_s is not None for part in self.writer.header.parts):
            ended = CUT_SHORT
        while self._clips:
            self._clips.popleft().result()
        case = self._summary(marks, ended)
        case["ended"], case["latency_ms"] = ended, latency_ms
        case["fps"] = round(self._added / (self._last_added - self._started), 2) if self._added else None
        # Any other ending is an error's text, which names the file.
        how = ended if ended in (COMPLETE, CUT_SHORT, STOPPED) else "with an error"
        log.info("Case %s ended (%s) at %s fps. Frames: %s", case["id"], how, case["fps"], case["frames"])
        if not self.writer.fault:
            self.writer.set_summary(case)
        if self.writer.fault:
            case["ended"] = f"it could not be saved whole: {self.writer.fault}"
        return case
