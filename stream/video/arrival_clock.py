"""Times a live source that has no timestamps, such as Motion JPEG over HTTP, by when its frames arrive."""

from collections import deque
from statistics import fmean

from .live_clock import LATE, MOST_JITTER_S, ON_TIME_S, Reading

# Each frame moves the clock by this share of its difference from the expected time, which evens out jitter.
_GAIN = 0.1
# No camera is this fast, so frames this close together come from a buffer.
_SHORTEST_INTERVAL_S = 0.004
_LONGEST_BURST_S = 3.0


class ArrivalClock:
    """Is used as a `LiveClock` is. After a pause, the frames that come in a burst have no known age, and are late."""

    scale = 1.0

    def __init__(self) -> None:
        self._arrived_s: float | None = None
        self._time_s = 0.0
        self._steps_s: deque[float] = deque(maxlen=60)
        self._is_in_burst = True
        self._paused_until_s = 0.0

    def add(self, stamp_s: float | None, arrived_s: float) -> list[Reading]:
        """`stamp_s` is ignored: FFmpeg makes it up."""
        last_s, self._arrived_s = self._arrived_s, arrived_s
        if last_s is None:
            return [Reading(arrived_s, LATE)]
        step_s = arrived_s - last_s
        interval_s = fmean(self._steps_s) if self._steps_s else None
        if interval_s is not None and step_s > interval_s + MOST_JITTER_S:
            if self._is_in_burst:  # Two pauses in a row show that the source has become slower.
                self._steps_s.clear()
            self._is_in_burst = True
            self._paused_until_s = arrived_s
            return [Reading(arrived_s, LATE)]
        if self._is_in_burst and step_s < max(_SHORTEST_INTERVAL_S, (interval_s or 0) / 2):
            if arrived_s - self._paused_until_s > _LONGEST_BURST_S:  # The source has become faster.
                self._steps_s.clear()
            return [Reading(arrived_s, LATE)]

        self._steps_s.append(step_s)
        expected_s = self._time_s + fmean(self._steps_s)
        if self._is_in_burst or abs(arrived_s - expected_s) > ON_TIME_S:
            self._time_s = arrived_s
        else:
            self._time_s = expected_s + _GAIN * (arrived_s - expected_s)
        self._is_in_burst = False
        return [Reading(self._time_s)]

    def finish(self) -> list[Reading]:
        return []
