"""Frames that have been decoded and wait for a credit."""

import threading
import time
from collections import deque

from ..video import Frame
from .wire import Drop, FrameFacts, Stamp

BEHIND = "inference was behind"
# A network delivers frames in bursts; this much waiting rides those out and still looks live.
LIVE_WAIT_S, LIVE_FRAMES = 0.1, 16
FILE_FRAMES = 2
# Inference finds any older drops by the gap in the frames' numbers.
KEPT_DROPS = 4096

Waiting = tuple[FrameFacts, Frame]


class Backlog:
    """A file waits for room and loses nothing. A live source drops its oldest frames, and each drop is kept."""

    def __init__(self, is_live: bool) -> None:
        self._is_live = is_live
        self._waiting: deque[Waiting] = deque()
        self._drops: deque[Drop] = deque(maxlen=KEPT_DROPS)
        self._changed = threading.Condition()

    def put(self, stamp: Stamp, frame: Frame, is_review: bool = False) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_live or len(self._waiting) < FILE_FRAMES)
            facts = FrameFacts(stamp=stamp, size_wh=frame.size_wh, decoded_at=time.perf_counter(), is_review=is_review)
            self._waiting.append((facts, frame))
            self._drop_old()
            self._changed.notify_all()

    def take(self, timeout_s: float) -> tuple[list[Drop], Waiting | None]:
        """The next frame, if one comes in time, and the drops before it."""
        with self._changed:
            self._drop_old()
            self._changed.wait_for(lambda: self._waiting, timeout_s)
            self._changed.notify_all()
            drops = list(self._drops)
            self._drops.clear()
            return drops, self._waiting.popleft() if self._waiting else None

    def _drop_old(self) -> None:
        oldest_at = time.perf_counter() - LIVE_WAIT_S
        while (
            self._is_live
            and len(self._waiting) > 1
            and (len(self._waiting) > LIVE_FRAMES or self._waiting[0][0].decoded_at < oldest_at)
        ):
            self._drops.append(Drop(self._waiting.popleft()[0].stamp, BEHIND))
