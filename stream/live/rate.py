"""How often something has lately happened."""

from collections import deque


class Rate:
    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=120)

    def tick(self, time_s: float) -> None:
        if self._times_s and not 0 <= time_s - self._times_s[-1] < 2:  # A pause or a seek is no part of the rate.
            self._times_s = deque(maxlen=120)
        self._times_s.append(time_s)

    @property
    def hz(self) -> float | None:
        times_s = self._times_s
        return (len(times_s) - 1) / (times_s[-1] - times_s[0]) if times_s and times_s[-1] > times_s[0] else None
