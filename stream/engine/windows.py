"""Samples frames by their timestamps, and keeps the rolling window of their cached encodings."""

import math
from collections import deque
from dataclasses import dataclass

from ...configs import AttentionSettings
from .perception import Encoding

# Half a frame at 60 fps: a frame this early still serves a tick, which absorbs rounded timestamps.
EARLY_S = 0.008
# A tick served later than this is a hole in the window.
LATE_S = 0.1


def last_tick(time_s: float, rate_hz: float) -> int:
    """That a frame at this time can serve."""
    return math.floor((time_s + EARLY_S) * rate_hz)


class Sampler:
    """Ticks lie on a fixed grid from the case's start. Each is served by the first frame that reaches it."""

    def __init__(self, settings: AttentionSettings) -> None:
        self._rate_hz, self._window = settings.rate_hz, settings.window
        self._next_tick = 0

    def ticks(self, time_s: float) -> range:
        """The ticks that this frame serves; mostly none or one. Call it once a frame, in order."""
        served = range(self._next_tick, last_tick(time_s, self._rate_hz) + 1)
        self._next_tick += len(served)
        # After a gap that no window spans, the ticks begin again with those that are on time.
        return (
            served if len(served) <= self._window else range(math.ceil((time_s - LATE_S) * self._rate_hz), served.stop)
        )


@dataclass(frozen=True)
class Window:
    start_s: float
    end_s: float
    encodings: tuple[Encoding, ...]
    has_holes: bool
    is_clip: bool  # on the paper's grid of overlapping clips


class RollingWindow:
    def __init__(self, settings: AttentionSettings) -> None:
        self._settings = settings
        self._encodings: deque[Encoding] = deque(maxlen=settings.window)
        self._last_hole = self._last_tick = -1

    def push(self, tick: int, time_s: float, encoding: Encoding) -> Window | None:
        """The window that ends at this tick, once there are enough."""
        rate_hz = self._settings.rate_hz
        if tick != self._last_tick + 1:
            self._encodings.clear()
        self._last_tick = tick
        self._encodings.append(encoding)
        if time_s - tick / rate_hz > LATE_S:
            self._last_hole = tick
        if len(self._encodings) < self._settings.window:
            return None
        first = tick + 1 - self._settings.window
        is_clip = first % self._settings.hop == 0
        return Window(first / rate_hz, tick / rate_hz, tuple(self._encodings), self._last_hole >= first, is_clip)
