"""Writes frames as H.264, each at its own time."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.frame import PictureType

from .frame import Frame
from .own_recording import tag_recording

_TICK = Fraction(1, 90_000)
_KEY_FRAME_EVERY_S = 1.0
# Matroska needs no index, and these settings leave at most a quarter of a second unwritten.
_CRASH_SAFE = "matroska", {"cluster_time_limit": "250", "flush_packets": "1"}
_CRASH_SAFE_CODEC = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23"}
_FOR_SHARING = "mp4", {"movflags": "faststart"}
_FOR_SHARING_CODEC = {"preset": "superfast", "crf": "21"}


class VideoWriter:
    """All frames are scaled to the first one's size. An MP4 keeps `track_name` in its first bytes."""

    def __init__(self, path: Path, first: Frame, survives_crash: bool, track_name: str | None = None) -> None:
        container_format, options = _CRASH_SAFE if survives_crash else _FOR_SHARING
        width, height = (max(2, side - side % 2) for side in first.size_wh)
        self._size_wh = width, height
        self._container = av.open(str(path.resolve()), "w", container_format, container_options=options)
        tag_recording(self._container, first)
        stream = self._container.add_stream("libx264", 60, _CRASH_SAFE_CODEC if survives_crash else _FOR_SHARING_CODEC)
        assert isinstance(stream, av.VideoStream)
        if track_name:
            stream.metadata["handler_name"] = track_name
        codec, picture = stream.codec_context, first.for_encoder(self._size_wh)
        codec.width, codec.height = self._size_wh
        codec.colorspace, codec.color_range = picture.colorspace, picture.color_range
        codec.time_base, codec.thread_count = _TICK, 1
        self._stream, self._key_due_s, self._last_tick = stream, 0.0, -1

    def write(self, frame: Frame, time_s: float) -> None:
        """`time_s` counts from the first frame."""
        picture = frame.for_encoder(self._size_wh)
        self._last_tick = max(round(time_s / _TICK), self._last_tick + 1)
        picture.pts, picture.time_base, picture.pict_type = self._last_tick, _TICK, PictureType.NONE
        if time_s >= self._key_due_s:
            picture.pict_type, self._key_due_s = PictureType.I, time_s + _KEY_FRAME_EVERY_S
        self._container.mux(self._stream.encode(picture))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
