"""Frames that have been decoded and wait for a credit."""

import threading
import time
from collections import deque

from ..video import Frame
from .wire import Drop, FrameFacts

BEHIND = "inference was behind"
# A network delivers frames in bursts; this much waiting rides those out and still looks live.
LIVE_WAIT_S, LIVE_FRAMES = 0.1, 16
FILE_FRAMES = 2


class Backlog:
    """A file waits for room and loses nothing. A live source drops its oldest frames, and each drop is kept."""

    def __init__(self, is_live: bool) -> None:
        self._is_live = is_live
        self._waiting: deque[tuple[FrameFacts, Frame]] = deque()
        self._drops: list[Drop] = []
        self._changed = threading.Condition()
        self._count = 0
        self._closed = False

    def put(self, frame: Frame) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_live or len(self._waiting) < FILE_FRAMES)
            if self._closed:
                return
            now = time.perf_counter()
            facts = FrameFacts(index=self._count, time_s=frame.time, size_wh=frame.size_wh, decoded_at=now)
            self._count += 1
            self._waiting.append((facts, frame))
            while self._is_live and (
                len(self._waiting) > LIVE_FRAMES or now - self._waiting[0][0].decoded_at > LIVE_WAIT_S
            ):
                self._drop_oldest(BEHIND)
            self._changed.notify_all()

    def close(self) -> None:
        """No more frames will come."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    @property
    def exhausted(self) -> bool:
        with self._changed:
            return self._closed and not self._waiting

    def take(self, timeout_s: float) -> tuple[FrameFacts, Frame] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed, timeout_s)
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None

    def abandon(self, reason: str) -> None:
        """Take no more frames. Those of a live source that still wait are dropped; a file keeps its own."""
        with self._changed:
            self._closed = True
            while self._is_live and self._waiting:
                self._drop_oldest(reason)

    def take_drops(self) -> list[Drop]:
        with self._changed:
            drops, self._drops = self._drops, []
            return drops

    def _drop_oldest(self, reason: str) -> None:
        facts, _ = self._waiting.popleft()
        self._drops.append(Drop(facts.index, facts.time_s, reason))
