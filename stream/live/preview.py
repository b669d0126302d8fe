"""The pictures that travel with a frame, and those that the browser page shows."""

import base64

import cv2
import numpy as np

from ..engine.letterbox import fitted_size
from ..video import Frame
from .view import Attention
from .wire import Ask

LARGEST_PREVIEW_WH = (960, 720)


def pictures_for(ask: Ask, frame: Frame, letterboxed: np.ndarray | None) -> list[bytes]:
    return [b"" if letterboxed is None else letterboxed.tobytes(), preview_jpeg(frame) if ask.previews else b""]


def preview_jpeg(frame: Frame, largest_wh: tuple[int, int] = LARGEST_PREVIEW_WH) -> bytes:
    return jpeg(frame.resized(min(frame.size_wh, fitted_size(frame.size_wh, largest_wh)), only_to_show=True))


def attention_inset(weights: np.ndarray, picture: np.ndarray, source_wh: tuple[int, int]) -> Attention:
    """`picture` is the letterboxed frame that gave these weights."""
    picture_wh = picture.shape[1], picture.shape[0]
    width, height = fitted_size(source_wh, picture_wh)
    return Attention(
        weights=(weights / weights.max()).astype(float).round(2).tolist(),
        covers_wh=picture_wh,
        jpeg_base64=base64.b64encode(jpeg(picture[:height, :width])).decode(),
    )


def jpeg(rgb: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
