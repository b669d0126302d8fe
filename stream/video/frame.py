"""A decoded picture with its time, converted to RGB only at the sizes that are asked for."""

import threading
from functools import lru_cache
from typing import Any, Self

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from .layout import Layout

# Without the last three, swscale halves the chroma's width and darkens the picture by a level or two.
_AREA_AVERAGE = (
    Interpolation.AREA | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP | Interpolation.ACCURATE_RND
)


class _Scalers(threading.local):
    """One scaler for each thread and conversion: a scaler is costly to set up and cannot be shared."""

    def __init__(self) -> None:
        self.for_conversion = lru_cache(maxsize=16)(lambda *_conversion: VideoReformatter())


_scalers = _Scalers()


class Frame:
    """One upright picture, safe to convert on any thread.

    `time` is in seconds from the first frame, and `size_wh` is the size in square pixels. Where a site crops the
    picture, `origin_xy` is the crop's corner in the whole one. `is_reshaped` says that a site's `pixel_aspect` or
    `stereo` has been applied.
    """

    __slots__ = ("_picture", "_rgb", "is_reshaped", "origin_xy", "size_wh", "time")

    def __init__(
        self, picture: VideoFrame, time: float, size_wh: tuple[int, int], origin_xy: tuple[float, float] = (0, 0)
    ) -> None:
        self.time = time
        self.origin_xy = origin_xy
        self.size_wh = size_wh
        self.is_reshaped = False
        self._picture = picture
        self._rgb: NDArray[np.uint8] | None = None

    @classmethod
    def laid_out(cls, picture: VideoFrame, time: float, layout: Layout) -> Self:
        """From a picture that has been through the layout's filters."""
        frame = cls(picture, time, layout.size_wh, layout.origin_xy)
        frame.is_reshaped = layout.is_reshaped
        return frame

    @classmethod
    def from_rgb(cls, rgb: NDArray[np.uint8], time: float = 0.0) -> Self:
        """Copy a height x width x 3 array into a frame, so that it is scaled as video is."""
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise ValueError(f"expected height x width x 3 of uint8, got {rgb.shape} of {rgb.dtype}")
        picture = VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
        return cls(picture, time, (picture.width, picture.height))

    @property
    def rgb(self) -> NDArray[np.uint8]:
        """The picture at `size_wh`, converted on first use."""
        if self._rgb is None:
            self._rgb = self.resized(self.size_wh)
        return self._rgb

    def resized(self, size_wh: tuple[int, int], only_to_show: bool = False) -> NDArray[np.uint8]:
        """The whole picture stretched to `size_wh` by area averaging, as a new contiguous RGB array.

        `only_to_show` is quicker where nothing is scaled, and a level or two off.
        """
        width, height = size_wh
        if width < 1 or height < 1:
            raise ValueError(f"expected a positive width and height, got {size_wh}")
        picture = self._picture
        only_to_show &= size_wh == (picture.width, picture.height)
        method = Interpolation.AREA if only_to_show else _AREA_AVERAGE
        scaler = _scalers.for_conversion(picture.width, picture.height, picture.format.name, width, height, method)
        scaled = scaler.reformat(
            picture, width, height, "rgb24" if only_to_show else "gbrp", interpolation=method, threads=1
        )
        if only_to_show:
            # Always a copy: rows may be padded, and an RGB source comes back as the decoder's own buffer.
            return np.array(scaled.to_ndarray(), dtype=np.uint8, order="C")
        # At full accuracy, swscale has vector code only for planes.
        green, blue, red = (
            np.ndarray((height, width), np.uint8, memoryview(one), 0, (one.line_size, 1)) for one in scaled.planes
        )
        return np.asarray(cv2.merge([red, green, blue]), np.uint8)

    def for_encoder(self, size_wh: tuple[int, int]) -> VideoFrame:
        """A 4:2:0 picture of this size. Most sources are that already, and cost no conversion."""
        picture = self._picture
        scaler = _scalers.for_conversion(picture.width, picture.height, picture.format.name, *size_wh, "yuv420p")
        # Otherwise a picture keeps its own matrix and range, which the encoder is told.
        colour: dict[str, Any] = (
            {"dst_colorspace": "itu601", "dst_color_range": "MPEG"} if picture.format.is_rgb else {}
        )
        return scaler.reformat(picture, *size_wh, "yuv420p", threads=1, **colour)

    def __repr__(self) -> str:
        return f"Frame(time={self.time:.3f}, size_wh={self.size_wh})"
