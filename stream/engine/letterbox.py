"""Fits a frame of any shape into the networks' fixed picture, and finds the way back."""

import cv2
import numpy as np

from ...configs import TrackerSettings
from ..video import Frame
from .geometry import scaling


def fitted_size(source_wh: tuple[int, int], limit_wh: tuple[int, int]) -> tuple[int, int]:
    scale = min(limit_wh[0] / source_wh[0], limit_wh[1] / source_wh[1])
    return max(1, round(source_wh[0] * scale)), max(1, round(source_wh[1] * scale))


def letterbox(frame: Frame, size_wh: tuple[int, int]) -> np.ndarray:
    """The frame, undistorted, in the top left of a black picture of this size."""
    width, height = fitted_size(frame.size_wh, size_wh)
    fitted = frame.resized((width, height))
    return cv2.copyMakeBorder(fitted, 0, size_wh[1] - height, 0, size_wh[0] - width, cv2.BORDER_CONSTANT)


def overview(picture: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    """A letterboxed picture at the size that the networks take whole."""
    return cv2.resize(picture, size_wh, interpolation=cv2.INTER_AREA)


def overview_of(frame: Frame, settings: TrackerSettings) -> np.ndarray:
    """A frame as the engine shows it whole to the networks, for training to do the same."""
    return overview(letterbox(frame, settings.picture_wh), settings.size_wh)


def to_source(source_wh: tuple[int, int], size_wh: tuple[int, int]) -> np.ndarray:
    """The 2x3 affine map from the letterboxed picture's pixels to the source's."""
    return scaling(*np.divide(source_wh, fitted_size(source_wh, size_wh)))
