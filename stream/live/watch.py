"""Notices a source that sends frames but no live picture, as a dongle does when its cable is pulled."""

from collections import deque

import cv2
import numpy as np

BLACK, FROZEN = "the picture is black", "the picture is frozen"
BLACK_LEVEL, LIT_SHARE = 24, 0.002
# A slow camera behind a fast dongle repeats up to 3 frames of 4, and an encoder redraws a frozen picture now and then.
FROZEN_S, REPEATED_SHARE = 0.5, 0.8
SAME_LEVELS = 2


class PictureWatch:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._repeats: deque[tuple[float, bool]] = deque()

    def fault(self, picture: np.ndarray, time_s: float) -> str | None:
        """Samples, and does not average, so that a sensor's noise tells a still scene from a frozen one."""
        sample = cv2.resize(picture, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_NEAREST)
        is_repeat = self._last is not None and cv2.norm(sample, self._last, cv2.NORM_INF) <= SAME_LEVELS
        self._last = sample
        self._repeats.append((time_s, is_repeat))
        while len(self._repeats) > 1 and self._repeats[1][0] <= time_s - FROZEN_S:
            self._repeats.popleft()
        if np.count_nonzero(sample > BLACK_LEVEL) < LIT_SHARE * sample.size:
            return BLACK
        has_seen_enough = self._repeats[0][0] <= time_s - FROZEN_S
        repeated = sum(is_repeat for _, is_repeat in self._repeats) / len(self._repeats)
        return FROZEN if has_seen_enough and repeated > REPEATED_SHARE else None
