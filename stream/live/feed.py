"""A live source as the monitor gets it: numbered, timed on the case's clock, watched and, if asked, recorded."""

import math
import threading

from ...configs import PictureSettings
from ..engine.letterbox import letterbox
from ..engine.windows import last_tick
from ..video import SAME_TIME_S
from ..video.live_clock import UNTIMED
from ..video.real_time import real_time_s
from ..video.receiver import SKIPPED, Captured
from .backlog import Backlog
from .connection import Connection
from .orders import LiveSource
from .preview import pictures_for
from .rate import Rate
from .recorder import Recorder
from .watch import PictureWatch
from .wire import POLL_S, Ask, Drop, Health, Parcel, Stamp


class LiveFeed:
    """A frame's time in its case is the real time at which it was taken, less the real time of the case's first."""

    def __init__(self, source: LiveSource, picture: PictureSettings, first: Ask) -> None:
        self._backlog, self._watch, self._rate = Backlog(is_live=True), PictureWatch(), Rate()
        self._recorder = source.record_in and Recorder(source.record_in)
        self._lock = threading.Lock()
        self._case, self._next_frame, self._last_time_s = first.case, first.next_frame, first.last_time_s
        self._started_s: float | None = None  # When the case's clock read 0, on this machine's real clock.
        self._is_start_settled = False
        self._not_before_s = -math.inf  # No frame that was taken earlier can begin the case.
        self._resume(first)
        self._window_hz = first.window_hz
        self._tick: float | None = None
        self._picture_fault: str | None = None
        if first.case > 1 or first.next_frame:  # The source has worked before, so it is only away.
            source = source.model_copy(update={"waits": source.reconnects})
        self.connection = Connection(source, picture, self._on_frame)

    @property
    def health(self) -> Health:
        trouble = self.connection.trouble
        return Health(
            trouble=trouble or self._picture_fault,
            source_fps=None if trouble else self._rate.hz,
            is_skipping=self.connection.is_skipping,
            is_recording=self._recorder is not None,
            unrecorded=self._recorder and self._recorder.fault,
        )

    def answer(self, ask: Ask) -> tuple[Parcel, list[bytes]]:
        with self._lock:
            if ask.case > self._case:
                self._case, self._next_frame, self._last_time_s = ask.case, 0, None
                self._started_s, self._not_before_s = None, real_time_s()
            elif ask.case == self._case and not self._is_start_settled:
                self._resume(ask)
        if self._recorder and ask.folder:
            self._recorder.name_folder(ask.case, ask.folder)
        has_ended = self.connection.has_ended
        drops, taken = self._backlog.take(POLL_S)
        if taken is None:
            error = self.connection.failure if has_ended else None
            return Parcel(case=self._case, drops=drops, health=self.health, at_end=has_ended, error=error), []
        facts, frame = taken
        picture = letterbox(frame, ask.picture_wh)
        self._picture_fault = self._watch.fault(picture, facts.decoded_at)
        # Analysed, a frozen picture would pass for a steady hand.
        if self._picture_fault:
            drops.append(Drop(facts.stamp, self._picture_fault))
            return Parcel(case=facts.stamp.case, drops=drops, health=self.health), []
        parcel = Parcel(case=facts.stamp.case, drops=drops, frame=facts, health=self.health)
        return parcel, pictures_for(ask, frame, picture)

    def close(self) -> None:
        self.connection.close()
        if self._recorder:
            self._recorder.close(wait_s=1)

    def _resume(self, ask: Ask) -> None:
        """Go on with a case that another capture process began. The credit that travelled quickest tells its start."""
        if ask.elapsed_s is not None:
            started_s = real_time_s() - ask.elapsed_s
            self._started_s = started_s if self._started_s is None else min(started_s, self._started_s)

    def _on_frame(self, captured: Captured) -> None:
        taken_s, frame, fault = captured
        if fault != UNTIMED:
            self._rate.tick(taken_s)
        with self._lock:
            if (stamp := self._stamp(taken_s)) is None:
                return
            if fault or frame is None:
                self._backlog.put_drop(Drop(stamp, fault or SKIPPED))
            else:
                tick = self._window_hz and last_tick(stamp.time_s, self._window_hz)
                self._backlog.put(stamp, frame, is_sampled=tick != self._tick, taken_at=taken_s)
                self._tick = tick
        if self._recorder and frame:
            self._recorder.put(stamp, frame)

    def _stamp(self, taken_s: float) -> Stamp | None:
        """None for a frame from before the case, or from a time that an earlier connection has already covered."""
        if taken_s < self._not_before_s:
            return None
        if self._started_s is None:
            # A case that has had only dropped frames can be resumed without anyone knowing when it began.
            self._started_s = taken_s - (self._last_time_s or 0.0)
        time_s = taken_s - self._started_s
        if time_s < 0 or (self._last_time_s is not None and time_s < self._last_time_s + SAME_TIME_S):
            return None
        stamp = Stamp(self._case, self._next_frame, time_s)
        self._next_frame, self._last_time_s, self._is_start_settled = stamp.frame + 1, time_s, True
        return stamp
