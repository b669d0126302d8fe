"""The pictures that the browser page shows."""

import base64

import cv2
import numpy as np

from ..engine.letterbox import fitted_size
from ..video import Frame
from .wire import Attention

LARGEST_PREVIEW_WH = (960, 720)


def preview_jpeg(frame: Frame) -> bytes:
    return _jpeg(frame.resized(min(frame.size_wh, fitted_size(frame.size_wh, LARGEST_PREVIEW_WH))))


def attention_inset(weights: np.ndarray, picture: np.ndarray, source_wh: tuple[int, int]) -> Attention:
    """`picture` is the letterboxed frame that gave these weights."""
    picture_wh = picture.shape[1], picture.shape[0]
    width, height = fitted_size(source_wh, picture_wh)
    return Attention(
        weights=(weights / weights.max()).astype(float).round(2).tolist(),
        covers_wh=picture_wh,
        jpeg_base64=base64.b64encode(_jpeg(picture[:height, :width])).decode(),
    )


def _jpeg(rgb: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
