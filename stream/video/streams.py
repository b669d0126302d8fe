"""The video stream of an open container, and its packets."""

import warnings
from collections.abc import Iterator
from typing import cast

import av.error
from av import Packet, VideoStream
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream

from ...configs import WHOLE_PICTURE, PictureSettings
from .own_recording import settings_still_to_apply
from .refusal import Refusal, check_size

# Joined transport streams may number their video differently, and the second part would go unread.
FOLLOW_RENUMBERED_STREAMS = {"merge_pmt_versions": "1"}
# A source's format is not known until it is open, so every source is given the options of all formats.
warnings.filterwarnings("ignore", "The demuxer did not use", av.error.UnusedOptionWarning)

_COVER_ART = Disposition.attached_pic | Disposition.timed_thumbnails
_MOST_ERRORS_IN_A_ROW = 1000
_HIGHEST_FRAME_RATE = 500  # Some encoders state their clock's tick rate in its place.


def video_stream(container: InputContainer, site: PictureSettings = WHOLE_PICTURE) -> VideoStream:
    """The track that the site names, or else the one that the source prefers."""
    tracks = _video_tracks(container)
    number = settings_still_to_apply(container, site).video_track
    if number is None:
        best = container.streams.best("video")
        stream = next((track for track in tracks if track is best), tracks[0])
    elif number <= len(tracks):
        stream = tracks[number - 1]
    else:
        raise Refusal(
            f"`video_track` under [picture] is {number}, but it has only {len(tracks)}; "
            "change that in the site file, or for this video with --config"
        )
    if stream.codec_context is None:
        raise Refusal("there is no decoder for its video codec")
    check_size(stream.codec_context.width, stream.codec_context.height)
    return stream


def warn_of_other_tracks(name: str, container: InputContainer, site: PictureSettings) -> None:
    """Nothing in a file says which of several tracks is the microscope's."""
    tracks = _video_tracks(container)
    if site.video_track is None and len(tracks) > 1:
        used = tracks.index(video_stream(container)) + 1
        listed = "; ".join(f"{number}: {_size_of(track)}" for number, track in enumerate(tracks, 1))
        warnings.warn(
            f"{name}: it has {len(tracks)} video tracks ({listed}), and track {used} is used. "
            "Name the microscope's with `video_track` under [picture] in the site file.",
            stacklevel=1,
        )


def _video_tracks(container: InputContainer) -> list[VideoStream]:
    """Without cover art. Thumbnails and empty tracks count only where there is nothing else."""
    streams = [stream for stream in container.streams.video if not stream.disposition & _COVER_ART]
    if not streams:
        if container.streams.video:
            raise Refusal("there is no video stream, only cover art (an attached picture)")
        raise Refusal("there is no video stream" + (", only audio" if container.streams.audio else ""))
    return [stream for stream in streams if _is_moving(stream)] or streams


def _is_moving(stream: VideoStream) -> bool:
    is_empty = stream.codec_context is not None and not stream.codec_context.width
    # A fragmented MP4 counts only the frames of its first fragment.
    is_one_picture = stream.frames == 1 and len(stream.index_entries) <= 1
    return not (is_empty or is_one_picture or stream.disposition & Disposition.still_image)


def _size_of(stream: VideoStream) -> str:
    codec = stream.codec_context
    return "an unknown codec" if codec is None else f"{codec.width}x{codec.height}"


def clock_may_jump(stream: VideoStream) -> bool:
    """Whether the format is one, like MPEG-TS, that can be cut and joined at any byte."""
    return bool(stream.container.format.flags & Flags.ts_discont.value)


def has_timestamps(stream: VideoStream) -> bool:
    container_format = stream.container.format
    return not (container_format.flags & Flags.no_timestamps.value or container_format.name.endswith("_pipe"))


def tells_time(stream: VideoStream) -> bool:
    """Whether there are timestamps or a frame rate. With neither, FFmpeg makes up 25 fps."""
    return has_timestamps(stream) or 0 < (stream.codec_context.framerate or 0) <= _HIGHEST_FRAME_RATE


def seconds(timed: Stream | Packet, ticks: int | None) -> float | None:
    return None if ticks is None or timed.time_base is None else float(ticks * timed.time_base)


def container_of(stream: VideoStream) -> InputContainer:
    return cast(InputContainer, stream.container)


def packets_of(stream: VideoStream) -> Iterator[Packet]:
    return (packet for packet in read_packets(container_of(stream)) if packet.stream_index == stream.index)


def read_packets(container: InputContainer) -> Iterator[Packet]:
    """The packets of every stream, going on past damage in the container."""
    is_transport_stream = container.format.name == "mpegts"
    positions: dict[int, int] = {}
    for packet in _demux(container):
        if is_transport_stream and packet.pos is not None:
            # The last packet before a renumbering turns up at the very end, where it would spoil the picture.
            if packet.pos < positions.get(packet.stream_index, 0):
                continue
            positions[packet.stream_index] = packet.pos
        yield packet


def _demux(container: InputContainer) -> Iterator[Packet]:
    errors_in_a_row = 0
    while errors_in_a_row < _MOST_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux():
                errors_in_a_row = 0
                if packet.size:  # An empty packet would tell the decoder that the stream has ended.
                    yield packet
                elif packet.dts is None:
                    return
            return
        except av.error.InvalidDataError:
            errors_in_a_row += 1
        except av.error.BlockingIOError:
            # That is how a transport stream reports a long stretch without a packet.
            if container.format.name != "mpegts":
                raise
            errors_in_a_row += 1
