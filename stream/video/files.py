"""Reading videos and stills from files."""

import math
import os
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import av
from av import VideoStream
from av.container import InputContainer

from ...configs import WHOLE_PICTURE, PictureSettings
from .filtering import upright_frames
from .frame import Frame
from .opening import open_file
from .refusal import Refusal
from .seeking import pictures_near, timed_pictures
from .streams import tells_time, video_stream
from .timeline import Timed

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mxf", ".dv", ".ogv"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".m2v", ".vob", ".h264", ".264", ".h265", ".265", ".hevc"}
)

_STILL_BRANDS = ("avif", "heic", "heix", "mif1")  # Stills in an MP4 container.
# Stored times have six decimals, so a frame this near a bound is on it.
SAME_TIME_S = 1e-6
_LEAD_S = 0.1  # The deinterlacer needs the picture before.


def read_frames(
    path: str | os.PathLike[str],
    start_s: float = 0.0,
    end_s: float = math.inf,
    picture: PictureSettings = WHOLE_PICTURE,
    decoder: str | None = None,
) -> Generator[Frame]:
    """A video's frames in order, from `start_s` to before `end_s`. Iterating raises `InputError` for a bad file.

    `decoder` names hardware, as FFmpeg does.
    """
    with _pictures(path, start_s - _LEAD_S, picture, decoder) as pictures:
        for frame in upright_frames(pictures):
            if frame.time >= end_s - SAME_TIME_S:
                return
            if frame.time >= start_s - SAME_TIME_S:
                yield frame


def read_frame_near(path: str | os.PathLike[str], time_s: float, picture: PictureSettings) -> Frame:
    """The key frame at or before this time, which is quickest to get; in a file that cannot seek, the next frame."""
    with open_file(path) as container:
        sought = pictures_near(path, _moving_stream(container), time_s, picture)
        if sought:
            return next(upright_frames(sought))
    return next(read_frames(path, time_s, picture=picture), None) or next(read_frames(path, picture=picture))


def read_image(path: str | os.PathLike[str], picture: PictureSettings = WHOLE_PICTURE) -> Frame:
    """Read a still image, upright. Raises `InputError` for anything else."""
    with open_file(path) as container:
        if not container.streams.video:
            raise Refusal("it holds no picture")
        stream = video_stream(container)
        if not _is_still(stream):
            raise Refusal("it is a video, not a still image")
        return next(upright_frames(timed_pictures(stream, picture, is_still=True)))


def duration_s(path: str | os.PathLike[str]) -> float | None:
    """The length that a video's header states, if any: good for a progress bar, not for a measure."""
    with open_file(path) as container:
        stream = _moving_stream(container)
        if stream.duration and stream.duration > 0 and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration and container.duration > 0 else None


def length_s(path: str | os.PathLike[str]) -> float:
    """When the last frame ends, found by decoding it."""
    with _pictures(path, (duration_s(path) or 0) - 1, WHOLE_PICTURE) as pictures:
        (last,) = deque(pictures, maxlen=1)
    return round(last.time_s + last.interval_s, 6)


@contextmanager
def _pictures(
    path: str | os.PathLike[str], from_s: float, picture: PictureSettings, decoder: str | None = None
) -> Iterator[Iterator[Timed]]:
    """From this time or earlier."""
    if from_s > 0:
        with open_file(path, decoder) as container:
            if sought := pictures_near(path, _moving_stream(container), from_s, picture):
                yield sought
                return
    with open_file(path, decoder) as container:
        yield timed_pictures(_moving_stream(container), picture)


def _moving_stream(container: InputContainer) -> VideoStream:
    stream = video_stream(container)
    if _is_still(stream):
        raise Refusal("it is a still image, not a video")
    if not tells_time(stream):
        raise Refusal("it has no timestamps and states no frame rate; put it in a container, such as MP4, at its rate")
    return stream


def _is_still(stream: VideoStream) -> bool:
    format_name = stream.container.format.name
    return (
        format_name.endswith("_pipe")
        or (format_name == "gif" and stream.frames == 1)
        or stream.container.metadata.get("major_brand") in _STILL_BRANDS
    )
