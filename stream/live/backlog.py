"""Frames that have been decoded and wait for a credit."""

import threading
from collections import deque
from dataclasses import dataclass

from ..video import Frame
from ..video.real_time import real_time_s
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

    stamp: Stamp
    waiting: Waiting | None  # None once the frame has been dropped.
    is_sampled: bool = False
    drop_reason: str = BEHIND


class Backlog:
    """A file waits for room and loses nothing. A live source drops its oldest frames, and each drop is kept."""

    def __init__(self, is_live: bool) -> None:
        self._is_live = is_live
        self._waiting: deque[_Place] = deque()
        self._drops: deque[Drop] = deque(maxlen=KEPT_DROPS)
        self._changed = threading.Condition()

    def put(
        self,
        stamp: Stamp,
        frame: Frame,
        is_review: bool = False,
        is_sampled: bool = False,
        taken_at: float | None = None,
    ) -> None:
        """A frame that `is_sampled` for the skill window is among the last to go."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_live or len(self._waiting) < FILE_FRAMES)
            facts = FrameFacts(
                stamp=stamp, size_wh=frame.size_wh, decoded_at=real_time_s(), taken_at=taken_at, is_review=is_review
            )
            self._waiting.append(_Place(stamp, (facts, frame), is_sampled))
            self._drop_old()
            self._changed.notify_all()

    def put_drop(self, drop: Drop) -> None:
        """Account for a frame that is not to be analysed, after the frames that already wait."""
        with self._changed:
            self._waiting.append(_Place(drop.stamp, None, drop_reason=drop.reason))
            self._drop_old()

    def take(self, timeout_s: float) -> tuple[list[Drop], Waiting | None]:
        """The next frame, if one comes in time, and the drops before it."""
        with self._changed:
            self._drop_old()
            self._changed.wait_for(lambda: self._waiting, timeout_s)
            self._changed.notify_all()
            drops = list(self._drops)
            self._drops.clear()
            return drops, self._waiting.popleft().waiting if self._waiting else None

    def _drop_old(self) -> None:
        if not self._is_live:
            return
        now = real_time_s()
        held = [(place, place.waiting[0]) for place in self._waiting if place.waiting]
        # The newest frame stays however long it has waited, unless the source has gone on without it.
        spared = 1 if self._waiting and self._waiting[-1].waiting else 0
        held = held[: len(held) - spared]
        for rank, (place, facts) in enumerate(sorted(held, key=lambda pair: pair[0].is_sampled)):
            waited_s = now - facts.decoded_at
            if len(held) - rank >= LIVE_FRAMES or waited_s > (SAMPLED_WAIT_S if place.is_sampled else LIVE_WAIT_S):
                place.waiting = None
        while self._waiting and not self._waiting[0].waiting:
            place = self._waiting.popleft()
            self._drops.append(Drop(place.stamp, place.drop_reason))
