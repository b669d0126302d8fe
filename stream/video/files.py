"""Reading videos and stills from files."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import av
from av import VideoStream
from av.container import InputContainer

from ...configs import WHOLE_PICTURE, PictureSettings
from ..errors import InputError, ReadError
from .filtering import upright_frames
from .frame import Frame
from .hardware import check_hardware_supports
from .opening import open_file
from .refusal import Refusal
from .seeking import pictures_near, timed_pictures
from .source import Source, name_of
from .streams import tells_time, video_stream, warn_of_other_tracks
from .timeline import Timed

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mxf", ".dv", ".ogv"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".m2v", ".vob", ".h264", ".264", ".h265", ".265", ".hevc"}
    | {".mod", ".tod", ".vro", ".m2p", ".mpe", ".m1v", ".mpv", ".mp2v", ".trp", ".tp", ".tts", ".avc", ".dav"}
    | {".qt", ".3g2", ".f4v", ".mj2", ".mk3d", ".divx", ".dif", ".ogm", ".wtv", ".dvr-ms", ".mjpeg", ".mjpg", ".y4m"}
)

_STILL_BRANDS = ("avif", "heic", "heix", "mif1")  # Stills in an MP4 container.
# Stored times have six decimals, so a frame this near a bound is on it.
SAME_TIME_S = 1e-6
_LEAD_S = 0.1  # The deinterlacer needs the picture before.


def read_frames(
    path: Source,
    start_s: float = 0.0,
    end_s: float = math.inf,
    picture: PictureSettings = WHOLE_PICTURE,
    decoder: str | None = None,
) -> Generator[Frame]:
    """A video's frames in order, from `start_s` to before `end_s`. Iterating raises `InputError` for a bad file.

    `decoder` names hardware, as FFmpeg does. A tuple of paths is read as the one file that they were split from.
    """
    check_video(path, picture)
    yield from frames_between(path, start_s, end_s, picture, decoder)


def check_video(path: Source, picture: PictureSettings) -> None:
    """Refuse what is no video, and warn if the track that will be read may be the wrong one."""
    with open_file(path) as container:
        moving_stream(container, picture)
        warn_of_other_tracks(name_of(path), container, picture)


def holds_video(path: str | os.PathLike[str]) -> bool:
    """Whether a file holds moving pictures that can be read, whatever its name. An unreadable one raises `OSError`."""
    try:
        with open_pictures(path, 0, WHOLE_PICTURE) as pictures:
            return len(list(islice(pictures, 2))) == 2
    except ReadError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    except InputError:
        Path(path).stat()  # Raises for a file that is missing.
        return False


def frames_between(
    path: Source, start_s: float, end_s: float, picture: PictureSettings, decoder: str | None = None
) -> Generator[Frame]:
    """As `read_frames`, for a video that `check_video` has seen."""
    with open_pictures(path, start_s - _LEAD_S, picture, decoder) as pictures:
        for frame in upright_frames(pictures):
            if frame.time >= end_s - SAME_TIME_S:
                return
            if frame.time >= start_s - SAME_TIME_S:
                yield frame


def read_frame_near(path: Source, time_s: float, picture: PictureSettings) -> Frame:
    """The key frame at or before this time, which is quickest to get; in a file that cannot seek, the next frame."""
    with open_file(path) as container:
        sought = pictures_near(path, moving_stream(container, picture), time_s, picture)
        if sought:
            return next(upright_frames(sought))
    following = next(frames_between(path, time_s, math.inf, picture), None)
    return following or next(frames_between(path, 0, math.inf, picture))


def read_image(path: Source, picture: PictureSettings = WHOLE_PICTURE) -> Frame:
    """Read a still image, upright. Raises `InputError` for anything else."""
    with open_file(path) as container:
        if not container.streams.video:
            raise Refusal("it holds no picture")
        stream = video_stream(container)
        if not _is_still(stream):
            raise Refusal("it is a video, not a still image")
        return next(upright_frames(timed_pictures(stream, picture, is_still=True)))


def duration_s(path: Source, picture: PictureSettings = WHOLE_PICTURE) -> float | None:
    """The length that a video's header states, if any: good for a progress bar, not for a measure."""
    with open_file(path) as container:
        stream = moving_stream(container, picture)
        if stream.duration and stream.duration > 0 and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration and container.duration > 0 else None


def length_s(path: Source, picture: PictureSettings = WHOLE_PICTURE) -> float:
    """When the last frame ends, found by decoding it."""
    last, _ = last_picture(path, picture, (duration_s(path, picture) or 0) - 1)
    return round(last.time_s + last.interval_s, 6)


def last_picture(path: Source, picture: PictureSettings, from_s: float) -> tuple[Timed, float]:
    """Decodes on from this time. Also gives what the file's own clock would have read at time 0."""
    zero_stamp_s = 0.0
    with open_pictures(path, from_s, picture) as pictures:
        last = next(pictures)  # A video without any is refused.
        for timed in chain([last], pictures):
            last = timed
            if timed.decoded.stamp_s is not None:
                zero_stamp_s = timed.decoded.stamp_s - timed.time_s
    return last, zero_stamp_s


@contextmanager
def open_pictures(
    path: Source, from_s: float, picture: PictureSettings, decoder: str | None = None
) -> Iterator[Iterator[Timed]]:
    """From this time or earlier."""
    if from_s > 0:
        with open_file(path, decoder) as container:
            if sought := pictures_near(path, moving_stream(container, picture, decoder), from_s, picture):
                yield sought
                return
    with open_file(path, decoder) as container:
        yield timed_pictures(moving_stream(container, picture, decoder), picture)


def moving_stream(container: InputContainer, picture: PictureSettings, decoder: str | None = None) -> VideoStream:
    stream = video_stream(container, picture)
    if decoder:
        check_hardware_supports(stream.codec_context, decoder)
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
