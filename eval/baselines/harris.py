"""Laptev's space-time Harris detector, on one picture after another. It holds only what its filters reach."""

import math

import cv2
import numpy as np

from ...configs import PointSettings

# The second moments are averaged at this many times the variance that the video is smoothed with.
INTEGRATION = 2
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class _Blur:
    """A Gaussian over space and time. It answers only once its reach is filled, so a video's ends are no event."""

    def __init__(self, spatial_variance: float, temporal_variance: float) -> None:
        self._space, self._time = _gaussian(spatial_variance), _gaussian(temporal_variance)
        self.reach_px, self.reach = len(self._space) // 2, len(self._time) // 2
        self._ring, self._count = np.empty(0, np.float32), 0

    def push(self, *planes: np.ndarray) -> np.ndarray | None:
        length = len(self._time)
        if not self._count:
            self._ring = np.empty((length, len(planes), *planes[0].shape), np.float32)
        for plane, slot in zip(planes, self._ring[self._count % length], strict=True):
            cv2.sepFilter2D(plane, cv2.CV_32F, self._space, self._space, slot)
        self._count += 1
        return np.tensordot(np.roll(self._time, self._count), self._ring, 1) if self._count >= length else None


class Harris:
    def __init__(self, settings: PointSettings) -> None:
        self._settings = settings
        variances = np.array([settings.spatial_variance, settings.temporal_variance])
        self._video, self._moments = _Blur(*variances), _Blur(*INTEGRATION * variances)
        self._response = _Blur(settings.response_variance, settings.response_variance)
        # How far a point depends on its surroundings, in ticks and in pixels.
        self.reach = self._video.reach + self._moments.reach + self._response.reach + 2
        self.reach_px = self._video.reach_px + self._moments.reach_px
        self._smooth: list[np.ndarray] = []
        self._responses: list[np.ndarray] = []
        self._tick = -1

    def push(self, picture: np.ndarray) -> np.ndarray:
        """The peaks of `reach` ticks ago. Each row is a tick with its fraction, x, y and strength in grey levels."""
        self._tick += 1
        if (smooth := self._video.push(picture)) is not None:
            self._smooth = [*self._smooth[-2:], smooth[0]]
        moments = self._moments.push(*self._products(*self._smooth)) if len(self._smooth) == 3 else None
        if moments is not None and (response := self._response.push(self._corner(*moments))) is not None:
            self._responses = [*self._responses[-2:], response[0]]
        return self._peaks(*self._responses) if len(self._responses) == 3 else np.empty((0, 4))

    def _products(self, before: np.ndarray, now: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
        """Of derivatives scaled by the smoothing's deviations, so that the working size and rate do not matter."""
        sigma, tau = math.sqrt(self._settings.spatial_variance), math.sqrt(self._settings.temporal_variance)
        x, y = (cv2.Sobel(now, cv2.CV_32F, *order, ksize=1, scale=sigma / 2) for order in ((1, 0), (0, 1)))
        t = cv2.addWeighted(after, tau / 2, before, -tau / 2, 0)
        return [x * x, y * y, t * t, x * y, x * t, y * t]

    def _corner(self, *moments: np.ndarray) -> np.ndarray:
        xx, yy, tt, xy, xt, yt = moments
        trace = xx + yy + tt
        determinant = xx * (yy * tt - yt * yt) - xy * (xy * tt - 2 * xt * yt) - yy * xt * xt
        return determinant - self._settings.k * trace * trace * trace

    def _peaks(self, before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
        # The response is of the sixth degree in the grey levels.
        is_peak = (now > self._settings.min_strength**6) & (now >= cv2.dilate(cv2.max(now, after), _NEIGHBOURS))
        y, x = np.divmod(np.flatnonzero(is_peak & (now > cv2.dilate(before, _NEIGHBOURS))), now.shape[1])
        earlier, peak, later = (one[y, x].astype(float) for one in (before, now, after))
        fraction = (earlier - later) / (2 * (earlier - 2 * peak + later))
        return np.column_stack([self._tick - self.reach + fraction, x, y, peak ** (1 / 6)])


def _gaussian(variance: float) -> np.ndarray:
    sigma = math.sqrt(variance)
    return cv2.getGaussianKernel(2 * math.ceil(3 * sigma) + 1, sigma, cv2.CV_32F).ravel()
