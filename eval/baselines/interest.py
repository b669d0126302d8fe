"""A video's strongest interest points with their descriptors, one window at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ...configs import PointSettings
from ...stream import Frame
from .descriptors import MARGIN, describe
from .harris import Harris


class Points(NamedTuple):
    """In order of time."""

    places: np.ndarray  # rows of tick, x, y and strength, at the working rate and size
    descriptors: np.ndarray


class PointFinder:
    def __init__(self, settings: PointSettings) -> None:
        self._settings, self._harris = settings, Harris(settings)
        self._window = max(1, round(settings.window_s * settings.rate_hz))
        self._pictures: list[np.ndarray] = []  # up to the last tick
        self._peaks = np.empty((0, 4))
        self._last: tuple[float, np.ndarray] | None = None
        self._size_wh, self._origin_s, self._start = (0, 0), 0.0, 0
        self.ticks = 0

    def push(self, frame: Frame) -> Iterator[Points]:
        for picture in self._resampled(frame):
            self._pictures.append(picture)
            self.ticks += 1
            peaks, rim = self._harris.push(picture), max(MARGIN, self._harris.reach_px)
            # What enters at the picture's edge would look like an event.
            inside = ((peaks[:, 1:3] >= rim) & (peaks[:, 1:3] < np.subtract(self._size_wh, rim))).all(1)
            self._peaks = np.vstack([self._peaks, _strongest(peaks[inside], self._settings.top)])
            if self.ticks >= self._start + self._window + max(MARGIN, self._harris.reach):
                yield self._close_window()

    def finish(self) -> Iterator[Points]:
        while self._start < self.ticks:
            yield self._close_window()

    def _resampled(self, frame: Frame) -> Iterator[np.ndarray]:
        """Ticks between two frames get a blend. The nearer frame alone would make steady motion jerk."""
        if self._last is None:
            scale = self._settings.short_side / min(frame.size_wh)
            self._size_wh = round(frame.size_wh[0] * scale), round(frame.size_wh[1] * scale)
            self._origin_s = frame.time
        now = (frame.time - self._origin_s) * self._settings.rate_hz
        picture = cv2.cvtColor(frame.resized(self._size_wh), cv2.COLOR_RGB2GRAY)
        (then, earlier), self._last = self._last or (-1.0, picture), (now, picture)
        for tick in range(self.ticks, int(now) + 1):
            share = (tick - then) / (now - then)
            yield cv2.addWeighted(earlier, 1 - share, picture, share, 0)

    def _close_window(self) -> Points:
        """A last, shorter window gets its share of the points."""
        end, ticks = min(self._start + self._window, self.ticks), self._peaks[:, 0].round()
        own = self._peaks[(ticks < end) & (ticks >= MARGIN) & (ticks < self.ticks - MARGIN)]
        own = _strongest(own, round(self._settings.top * (end - self._start) / self._window))
        own, first = own[np.argsort(own[:, 0])], self.ticks - len(self._pictures)
        descriptors = describe(self._pictures, own[:, :3].round().astype(int) - (first, 0, 0))
        self._peaks, self._start = self._peaks[ticks >= end], end
        del self._pictures[: max(0, end - MARGIN - first)]
        return Points(own, descriptors)


def _strongest(peaks: np.ndarray, count: int) -> np.ndarray:
    return peaks[np.argsort(-peaks[:, 3], kind="stable")[:count]]
