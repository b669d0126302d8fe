"""A live source as the monitor gets it: numbered, timed on the case's clock, watched and, if asked, recorded."""

import threading
import time

from ...configs import PictureSettings
from ..engine.letterbox import letterbox
from ..engine.windows import last_tick
from ..video import Frame
from .backlog import Backlog
from .connection import Connection
from .orders import LiveSource
from .preview import pictures_for
from .rate import Rate
from .recorder import Recorder
from .watch import PictureWatch
from .wire import POLL_S, Ask, Drop, Health, Parcel, Stamp


class LiveFeed:
    def __init__(self, source: LiveSource, picture: PictureSettings, first: Ask) -> None:
        self._backlog, self._watch, self._rate = Backlog(is_live=True), PictureWatch(), Rate()
        self._recorder = source.record_in and Recorder(source.record_in)
        self._lock = threading.Lock()
        self._case, self._next_frame, self._last_time_s = first.case, first.next_frame, first.last_time_s
        self._last_at = time.monotonic() - first.idle_s
        self._offset_s: float | None = None  # from the connection's clock to the case's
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
            is_recording=self._recorder is not None,
            unrecorded=self._recorder and self._recorder.fault,
        )

    def answer(self, ask: Ask) -> tuple[Parcel, list[bytes]]:
        with self._lock:
            if ask.case > self._case:
                self._case, self._next_frame, self._last_time_s, self._offset_s = ask.case, 0, None, None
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

    def _on_frame(self, frame: Frame, is_first: bool) -> None:
        now = time.monotonic()
        with self._lock:
            if is_first or self._offset_s is None:
                # The time without a source is part of the case, as a clock on the wall would tell it.
                time_s = 0.0 if self._last_time_s is None else self._last_time_s + max(now - self._last_at, 1e-3)
                self._offset_s = time_s - frame.time
            stamp = Stamp(self._case, self._next_frame, frame.time + self._offset_s)
            self._next_frame, self._last_time_s, self._last_at = stamp.frame + 1, stamp.time_s, now
            tick = self._window_hz and last_tick(stamp.time_s, self._window_hz)
            self._backlog.put(stamp, frame, is_sampled=tick != self._tick)
            self._tick = tick
        self._rate.tick(now)
        if self._recorder:
            self._recorder.put(stamp, frame)
