"""Notices a source that sends frames but no live picture, as a dongle does when its cable is pulled."""

from collections import deque
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

BLACK, FROZEN = "the picture is black", "the picture is frozen"
BLACK_LEVEL, LIT_SHARE = 24, 0.002
FROZEN_S = 0.5
# An encoder keeps redrawing a frozen picture, by less than these. Motion adds up beyond the first, and a sensor's
# noise, which tells a still scene from a frozen one, stays above the second.
MOTION_LEVELS, NOISE_LEVELS = 16, 0.25


class _Seen(NamedTuple):
    time_s: float
    averaged: np.ndarray
    sampled: np.ndarray
    noise: float  # the mean change since the frame before


class PictureWatch:
    def __init__(self) -> None:
        self._lately: deque[_Seen] = deque()

    def fault(self, picture: np.ndarray, time_s: float) -> str | None:
        lately, sampled = self._lately, cv2.resize(picture, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_NEAREST)
        averaged = picture
        for _ in range(2):  # OpenCV halves far faster than it quarters.
            averaged = cv2.resize(averaged, None, fx=1 / 2, fy=1 / 2, interpolation=cv2.INTER_AREA)
        noise = cv2.norm(sampled, lately[-1].sampled, cv2.NORM_L1) / sampled.size if lately else 0.0
        lately.append(_Seen(time_s, averaged, sampled, noise))
        while len(lately) > 1 and lately[1].time_s <= time_s - FROZEN_S:
            lately.popleft()
        if np.count_nonzero(sampled > BLACK_LEVEL) < LIT_SHARE * sampled.size:
            return BLACK
        is_frozen = (
            lately[0].time_s <= time_s - FROZEN_S
            and all(cv2.norm(averaged, seen.averaged, cv2.NORM_INF) <= MOTION_LEVELS for seen in lately)
            and median(seen.noise for seen in lately) < NOISE_LEVELS
        )
        return FROZEN if is_frozen else None
