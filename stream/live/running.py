"""A case while the monitor runs it: its frames analysed and stored, and a view made of each."""

from collections import Counter
from concurrent.futures import Future

import numpy as np

from ..bundle import Networks
from ..case.record import Case, Latency
from ..case.run import CaseRun
from ..case.tables import read_track
from ..case.writer import CaseWriter
from ..engine.marks import Marks
from ..engine.summary import Segment
from ..engine.track import Track, TrackedFrame
from ..video import SAME_TIME_S
from ..video.real_time import real_time_s
from .rate import Rate
from .rolling import Rolling
from .thinning import THINNED, Thinning
from .view import View
from .wire import Drop, FrameFacts, Stamp

IN_TRANSIT = "it was lost between capture and inference"
REVIEW_SPAN_S = 4.0
# A picture that is older than this once it has been analysed is not called live.
LATE_MS = 1500


class RunningCase:
    def __init__(self, number: int, writer: CaseWriter, networks: Networks, marks: Marks) -> None:
        self.number, self.writer = number, writer
        self.run = CaseRun(writer, networks, marks)
        self.segments: list[Segment] = []
        self.started_at: float | None = None  # When a live case's clock read 0, on this machine's real clock.
        self.thinning = Thinning()
        self._networks, self._rolling, self._rate = networks, Rolling(self.run, networks), Rate()
        self._shown: TrackedFrame | None = None
        self._latency_ms: float | None = None
        self._latencies_ms: Counter[float] = Counter()  # to three digits, so that a day of them takes no room
        self._reviewed: Track | None = None
        self._ended: str | None = None
        self._summarised = Marks()
        self._summary: Future[Case] | None = None

    def drop(self, drop: Drop) -> None:
        if self._account_up_to(drop.stamp):
            self.writer.add_drop(drop.stamp.frame, drop.stamp.time_s, drop.reason)
            self.thinning.dropped(drop.reason)

    def analyse(self, facts: FrameFacts, pixels: bytes, decoded_at: float, taken_at: float | None) -> bool:
        """Whether the frame now has results to be shown with. Only a live frame has a time at which it was taken."""
        if not self._account_up_to(facts.stamp):
            return False
        bundle, (_, index, time_s) = self._networks.bundle, facts.stamp
        picture = np.frombuffer(pixels, np.uint8).reshape(*bundle.tracker.picture_wh[::-1], 3)
        if taken_at is not None:
            self.started_at = taken_at - time_s
        if taken_at is not None and bundle.manifest.attention and self.thinning.skips(decoded_at, real_time_s()):
            self.run.score(self.run.engine.skim(time_s, picture))
            self.drop(Drop(facts.stamp, THINNED))
            return False
        arrival = self.run.engine.admit(index, time_s, facts.size_wh, lambda: picture)
        self._shown, window = self.run.add(arrival, self.run.engine.perceive(arrival, picture))
        now = real_time_s()
        since = decoded_at if taken_at is None else min(taken_at, decoded_at)
        self._latency_ms = float(f"{1000 * (now - since):.3g}")
        # The display shows the picture's whole age. The case stores only the part that its analysis took.
        self._latencies_ms[float(f"{1000 * (now - decoded_at):.3g}")] += 1
        self._rate.tick(now)
        self.thinning.analysed(now)
        self._rolling.add(self._shown)
        # With the attention network, wait for a sampled frame: the attention map must be this picture's own.
        if arrival.ticks or not bundle.manifest.attention:
            self._rolling.refresh(self._shown, window, picture)
        return True

    def review(self, facts: FrameFacts) -> None:
        """Show a frame with the results that were stored for it."""
        time_s, stored = facts.stamp.time_s, self._reviewed
        if not (stored and len(stored.rows) and stored.times_s[0] <= time_s <= stored.times_s[-1]):
            folder = self.writer.folder
            stored = self._reviewed = folder and read_track(folder, time_s - SAME_TIME_S, time_s + REVIEW_SPAN_S)
        found = stored.frame_at(time_s) if stored else None
        self._shown, self._latency_ms = found or TrackedFrame(0, time_s, facts.size_wh, None, None, {}), None
        self._rolling.add(self._shown)
        self._rolling.refresh(self._shown)

    def rest(self) -> None:
        """While a replay stands still, its figures still follow the marks."""
        if self._shown:
            self._rolling.refresh(self._shown)

    def view(self) -> View | None:
        if (frame := self._shown) is None:
            return None
        return View(
            case=self.number,
            time_s=frame.time_s,
            size_wh=frame.size_wh,
            limbus=frame.limbus,
            pupil=frame.pupil,
            tips=frame.tips,
            figures=self._rolling.figures(frame.time_s, self.segments),
            fps=self._rate.hz,
            latency_ms=self._latency_ms,
            analysed=self.writer.analysed,
            dropped=self.writer.dropped,
            started_at=self.started_at,
            is_late=self.started_at is not None and (self._latency_ms or 0) > LATE_MS,
        )

    def end(self, ended: str) -> None:
        if self._ended is None:
            self._ended = ended
            self._finish()

    @property
    def is_settled(self) -> bool:
        """It has ended, and its summary is stored."""
        return self._ended is not None and self._summary is None

    def tend(self, marks: Marks | None, waits: bool = False) -> Case | None:
        """Follow the marks, and summarise each segment once its frames are in. Returns the case when it is finished."""
        self.run.set_marks(marks or self.run.marks)
        marks = self.run.marks
        if self._ended:
            if marks != self._summarised:
                self._finish()
        else:
            last_s = self.writer.last[1] if self.writer.last else 0
            whole = Marks(segments=tuple(mark for mark in marks.segments if mark.end_s and mark.end_s <= last_s))
            if whole != self._summarised:
                self._summarised, self.segments = whole, self.segments if whole.segments else []
                self._summary = self.run.summarise(whole) if whole.segments else None
        if not (self._summary and (waits or self._summary.done())):
            return None
        case, self._summary = self._summary.result(), None
        self.segments = case["segments"]
        return case if self._ended else None

    def _finish(self) -> None:
        assert self._ended
        latency = None
        if counts := self._latencies_ms:
            figures = np.percentile(list(counts), [50, 99, 100], method="inverted_cdf", weights=list(counts.values()))
            latency = Latency(p50=float(figures[0]), p99=float(figures[1]), max=float(figures[2]))
        self._summarised, self._summary = self.run.marks, self.run.finish(self._ended, latency)

    def _account_up_to(self, stamp: Stamp) -> bool:
        """Frames before this one that never came are drops. False for one that the case has passed."""
        last_frame, last_s = self.writer.last or (-1, 0.0)
        if stamp.frame <= last_frame or stamp.time_s < last_s:
            return False
        for frame in range(last_frame + 1, stamp.frame):
            time_s = last_s + (stamp.time_s - last_s) * (frame - last_frame) / (stamp.frame - last_frame)
            self.writer.add_drop(frame, time_s, IN_TRANSIT)
        return True
