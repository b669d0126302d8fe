"""Frames that have been decoded and wait for a credit."""

import threading
import time
from collections import deque
from dataclasses import dataclass

from ..video import Frame
from .wire import Drop, FrameFacts, Stamp

BEHIND = "inference was behind"
# A network delivers frames in bursts; this much waiting rides those out and still looks live.
LIVE_WAIT_S, LIVE_FRAMES = 0.1, 16
SAMPLED_WAIT_S = 0.6
FILE_FRAMES = 2
# Inference finds any older drops by the gap in the frames' numbers.
KEPT_DROPS = 4096

Waiting = tuple[FrameFacts, Frame]


@dataclass
class _Place:
    """A dropped frame keeps its place in the line, since inference stores frames and drops in order."""

    facts: FrameFacts
    frame: Frame | None
    is_sampled: bool


class Backlog:
    """A file waits for room and loses nothing. A live source drops its oldest frames, and each drop is kept."""

    def __init__(self, is_live: bool) -> None:
        self._is_live = is_live
        self._waiting: deque[_Place] = deque()
        self._drops: deque[Drop] = deque(maxlen=KEPT_DROPS)
        self._changed = threading.Condition()

    def put(self, stamp: Stamp, frame: Frame, is_review: bool = False, is_sampled: bool = False) -> None:
        """A frame that `is_sampled` for the skill window is among the last to go."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_live or len(self._waiting) < FILE_FRAMES)
            facts = FrameFacts(stamp=stamp, size_wh=frame.size_wh, decoded_at=time.perf_counter(), is_review=is_review)
            self._waiting.append(_Place(facts, frame, is_sampled))
            self._drop_old()
            self._changed.notify_all()

    def take(self, timeout_s: float) -> tuple[list[Drop], Waiting | None]:
        """The next frame, if one comes in time, and the drops before it."""
        with self._changed:
            self._drop_old()
            self._changed.wait_for(lambda: self._waiting, timeout_s)
            self._changed.notify_all()
            drops, place = list(self._drops), self._waiting.popleft() if self._waiting else None
            self._drops.clear()
            return drops, (place.facts, place.frame) if place and place.frame else None

    def _drop_old(self) -> None:
        if not self._is_live:
            return
        now, held = time.perf_counter(), [place for place in self._waiting if place.frame][:-1]
        for rank, place in enumerate(sorted(held, key=lambda place: place.is_sampled)):
            waited_s = now - place.facts.decoded_at
            if len(held) - rank >= LIVE_FRAMES or waited_s > (SAMPLED_WAIT_S if place.is_sampled else LIVE_WAIT_S):
                place.frame = None
        while self._waiting and not self._waiting[0].frame:
            self._drops.append(Drop(self._waiting.popleft().facts.stamp, BEHIND))
