"""Reading videos and stills from files."""

import os
from collections.abc import Generator

import av
from av import VideoStream
from av.container import InputContainer

from .decoding import Decoder
from .filtering import upright_frames
from .frame import Frame
from .opening import open_file
from .refusal import Refusal
from .streams import clock_may_jump, read_packets, tells_time, video_stream
from .timeline import place_in_time

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mxf", ".dv", ".ogv"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".m2v", ".vob", ".h264", ".264", ".h265", ".265", ".hevc"}
)

_STILL_BRANDS = ("avif", "heic", "heix", "mif1")  # Stills in an MP4 container.


def read_frames(path: str | os.PathLike[str]) -> Generator[Frame, None, None]:
    """Yield a video's frames in order. Iterating raises `InputError` if the file cannot be used."""
    with open_file(path) as container:
        yield from _frames(container, _moving_stream(container))


def read_image(path: str | os.PathLike[str]) -> Frame:
    """Read a still image, upright. Raises `InputError` for anything else."""
    with open_file(path) as container:
        if not container.streams.video:
            raise Refusal("it holds no picture")
        stream = video_stream(container)
        if not _is_still(stream):
            raise Refusal("it is a video, not a still image")
        return next(_frames(container, stream))


def duration_s(path: str | os.PathLike[str]) -> float | None:
    """The length that a video's header states, if any: good for a progress bar, not for a measure."""
    with open_file(path) as container:
        stream = _moving_stream(container)
        if stream.duration and stream.duration > 0 and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration and container.duration > 0 else None


def _frames(container: InputContainer, stream: VideoStream) -> Generator[Frame, None, None]:
    packets = (packet for packet in read_packets(container) if packet.stream_index == stream.index)
    pictures = Decoder(stream, _is_still(stream)).decode(packets)
    yield from upright_frames(place_in_time(pictures, clock_may_jump(stream)))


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
