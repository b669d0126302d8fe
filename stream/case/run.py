"""One case from its first frame to its summary: the engine, joined to a case folder. Live and batch share it."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ...configs import MeasureSettings
from ..bundle import Networks
from ..engine.causal import Arrival, Engine
from ..engine.perception import Percept
from ..engine.scoring import ScoredWindow, score_window
from ..engine.track import TrackedFrame
from ..engine.windows import Window
from .reader import summarise_folder
from .record import Case, Latency
from .writer import CaseWriter

COMPLETE, STOPPED = "complete", "stopped"


class CaseRun:
    def __init__(self, out: Path, name: str, source: str, networks: Networks, settings: MeasureSettings) -> None:
        self.engine = Engine(networks)
        self.writer = CaseWriter(out, name, source, networks, settings)
        # Windows are scored here, so that no frame's tips wait for the temporal head.
        self.scorer = ThreadPoolExecutor(1, "scorer")
        self._networks = networks
        self._clips: deque[Future[ScoredWindow]] = deque()
        self._started = self._last_added = time.perf_counter()

    def add(self, arrival: Arrival, percept: Percept) -> tuple[TrackedFrame, Window | None]:
        """Store the frame. Returns its result, and the window that ends at it, if one does."""
        frame, windows = self.engine.advance(arrival, percept)
        self.writer.add_frame(frame)
        self._clips += (
            self.scorer.submit(score_window, self._networks, window) for window in windows if window.is_clip
        )
        self._store_scored_clips()
        self._last_added = time.perf_counter()
        return frame, windows[-1] if windows else None

    def finish(self, ended: str, latency_ms: Latency | None = None) -> Case:
        self.scorer.shutdown()
        self._store_scored_clips()
        self.writer.close()
        case = summarise_folder(self.writer.folder, self._networks)
        analysed = case["frames"]["analysed"]
        case["ended"], case["latency_ms"] = ended, latency_ms
        case["fps"] = round(analysed / (self._last_added - self._started), 2) if analysed else None
        self.writer.add_summary(case)
        return case

    def _store_scored_clips(self) -> None:
        while self._clips and self._clips[0].done():
            self.writer.add_clip(self._clips.popleft().result().clip)
