"""A source's timestamps to strictly increasing times: gaps stay, and jumps of the clock go."""

from collections import deque
from collections.abc import Iterable, Iterator
from statistics import median_low
from typing import NamedTuple

from .decoding import Decoded

LONGEST_GAP_S = 10.0  # Where the clock may jump, a longer step is a join. FFmpeg's own converter draws the same line.
_LONGEST_REGULAR_STEP = 1.5  # In frame intervals.
_SHORTEST_STEP_S = 1e-6  # Above rounding error, below any frame interval.


class Timed(NamedTuple):
    decoded: Decoded
    time_s: float
    interval_s: float  # The usual distance between frames about here.


def place_in_time(
    pictures: Iterable[Decoded], clock_may_jump: bool, zero_stamp_s: float | None = None
) -> Iterator[Timed]:
    """Time each picture. One with a surprising stamp waits for the next, which tells a bad stamp from a jump.

    After a seek, `zero_stamp_s` is what the source's clock read at time 0.
    """
    clock = _Clock(clock_may_jump, zero_stamp_s)
    doubtful = None
    for decoded in pictures:
        if doubtful is not None:
            yield clock.place(doubtful, following_stamp_s=decoded.stamp_s)
            doubtful = None
        if clock.is_surprised_by(decoded.stamp_s):
            doubtful = decoded
        else:
            yield clock.place(decoded)
    if doubtful is not None:
        yield clock.place(doubtful)


class _Clock:
    def __init__(self, may_jump: bool, zero_stamp_s: float | None) -> None:
        self._may_jump = may_jump
        self._last: Timed | None = None
        self._zero_stamp_s = zero_stamp_s
        self._recent_steps_s: deque[float] = deque(maxlen=5)

    def is_surprised_by(self, stamp_s: float | None) -> bool:
        step_s = self._step_to(stamp_s)
        if step_s is None or self._last is None:
            return False
        return not _SHORTEST_STEP_S < step_s <= _LONGEST_REGULAR_STEP * self._last.interval_s

    def place(self, decoded: Decoded, following_stamp_s: float | None = None) -> Timed:
        if self._last is None and self._zero_stamp_s is not None and decoded.stamp_s is not None:
            time_s = decoded.stamp_s - self._zero_stamp_s
        elif self._last is None:
            time_s = decoded.lost_before_s
        else:
            time_s = self._last.time_s + self._true_step(decoded.stamp_s, following_stamp_s, self._last.interval_s)
        if self._zero_stamp_s is None and decoded.stamp_s is not None:
            self._zero_stamp_s = decoded.stamp_s - time_s
        # One or two steps may be gaps, so the stated duration has a vote until there are enough.
        steps_s = self._recent_steps_s
        interval_s = median_low(steps_s if len(steps_s) > 2 else (*steps_s, decoded.duration_s))
        self._last = Timed(decoded, time_s, interval_s)
        return self._last

    def _true_step(self, stamp_s: float | None, following_stamp_s: float | None, interval_s: float) -> float:
        step_s, following_step_s = self._step_to(stamp_s), self._step_to(following_stamp_s)
        if step_s is None:
            return interval_s
        advances = step_s > _SHORTEST_STEP_S
        following_advances = following_step_s is not None and following_step_s > _SHORTEST_STEP_S
        if following_step_s is not None and following_advances and not (advances and step_s <= following_step_s):
            return min(interval_s, following_step_s / 2)  # Its neighbours agree, so this one stamp is wrong.
        if advances and not (self._may_jump and step_s > LONGEST_GAP_S):
            self._recent_steps_s.append(step_s)
            return step_s
        if following_stamp_s != stamp_s:  # Otherwise the clock is only coarse, and will catch up.
            self._zero_stamp_s = None
        return interval_s

    def _step_to(self, stamp_s: float | None) -> float | None:
        if stamp_s is None or self._zero_stamp_s is None or self._last is None:
            return None
        return stamp_s - self._zero_stamp_s - self._last.time_s
