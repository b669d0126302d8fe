"""Plays a file to the monitor, with pause, speed and seek. Each frame is analysed once, and in order."""

import math
import threading
import time
from collections.abc import Iterator

from ..case.footage import Footage
from ..engine.letterbox import letterbox
from ..errors import InputError
from ..video import SAME_TIME_S, Frame
from .backlog import Backlog
from .faults import Faults
from .orders import FileSource, Playback
from .preview import pictures_for
from .rate import Rate
from .wire import POLL_S, SILENT_S, Ask, Health, Parcel, Stamp

# A place this near ahead is reached sooner by decoding on than by seeking.
NEAR_S = 1.0


class Player:
    """A seek back shows frames for review. A seek ahead of the analysis hurries it there, so the case has no hole."""

    def __init__(self, source: FileSource, playback: Playback, first: Ask) -> None:
        self._source, self._footage = source, Footage(source.parts, first.picture)
        self._backlog, self._rate = Backlog(is_live=False), Rate()
        self._changed = threading.Condition()
        self._playback, self._seeks = playback, playback.seeks
        self._case, self._next_frame = first.case, first.next_frame
        self._analysed_to_s = self._shown_s = -math.inf if first.last_time_s is None else first.last_time_s
        self._target_s: float | None = max(source.start_s, self._analysed_to_s)
        self._anchor: tuple[float, float] | None = None  # a time on the clock, and the video's time then
        self._reading_since: float | None = None
        self._at_end = False
        self._error: str | None = None
        self._faults = Faults(source.parts[0].path)
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def health(self) -> Health:
        is_slow = (since := self._reading_since) is not None and time.monotonic() - since > SILENT_S
        return Health(trouble="the file is being read" if is_slow else None, source_fps=self._rate.hz)

    def steer(self, playback: Playback) -> None:
        if playback is not self._playback:
            with self._changed:
                self._playback, self._anchor = playback, None
                self._changed.notify()

    def answer(self, ask: Ask) -> tuple[Parcel, list[bytes]]:
        at_end, error = self._at_end, self._error
        _, taken = self._backlog.take(POLL_S)
        if taken is None:
            return Parcel(case=self._case, health=self.health, at_end=at_end or bool(error), error=error), []
        facts, frame = taken
        parcel = Parcel(case=self._case, frame=facts, health=self.health)
        return parcel, pictures_for(ask, frame, None if facts.is_review else letterbox(frame, ask.picture_wh))

    def _run(self) -> None:
        try:
            while True:
                self._play()
        except InputError as error:
            self._error = str(error)
        except Exception as error:
            self._error = self._faults.of_our_own(error)

    def _decoded(self, start_s: float) -> Iterator[Frame]:
        """An exception in the loop that takes these frames does not pass through here."""
        try:
            yield from self._footage.frames(start_s, self._source.end_s)
        except InputError:
            raise
        except Exception as error:
            raise InputError(self._faults.in_decoding(error)) from None

    def _play(self) -> None:
        """Until a seek needs the file opened elsewhere."""
        self._reading_since = time.monotonic()
        start_s = max(self._source.start_s, min(self._target_s or 0, self._analysed_to_s))
        for frame in self._decoded(start_s):
            self._reading_since = None
            if not self._await_turn(frame.time):
                return
            is_review = frame.time <= self._analysed_to_s + SAME_TIME_S
            self._backlog.put(Stamp(self._case, self._next_frame, frame.time), frame, is_review)
            self._rate.tick(frame.time)
            self._shown_s, self._reading_since = frame.time, time.monotonic()
            if not is_review:
                self._next_frame, self._analysed_to_s = self._next_frame + 1, frame.time
        with self._changed:
            self._reading_since, self._at_end = None, True
            self._changed.wait_for(lambda: self._playback.seeks != self._seeks)
            self._seeks, self._target_s, self._at_end = self._playback.seeks, self._playback.seek_s, False

    def _await_turn(self, time_s: float) -> bool:
        """False if a seek has made this frame the wrong one."""
        with self._changed:
            while True:
                playback = self._playback
                if playback.seeks != self._seeks:
                    self._seeks, self._target_s = playback.seeks, playback.seek_s
                    is_on_the_way = self._target_s <= time_s + NEAR_S or time_s > self._analysed_to_s
                    if not (self._shown_s < self._target_s and is_on_the_way):
                        return False
                if self._target_s is not None:
                    if time_s >= self._target_s - SAME_TIME_S:
                        self._target_s, self._anchor = None, (time.perf_counter(), time_s)
                    return True
                if playback.paused:
                    self._changed.wait()
                    continue
                then, then_s = self._anchor = self._anchor or (time.perf_counter(), time_s)
                wait_s = then + (time_s - then_s) / (playback.speed or math.inf) - time.perf_counter()
                if wait_s <= 0:
                    return True
                self._changed.wait(wait_s)
