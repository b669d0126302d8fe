"""The video stream of an open container, and its packets."""

from collections.abc import Iterator

import av.error
from av import Packet, VideoStream
from av.container import InputContainer
from av.stream import Disposition

from .refusal import Refusal, check_size

_COVER_ART = Disposition.attached_pic | Disposition.timed_thumbnails
_MOST_ERRORS_IN_A_ROW = 1000


def video_stream(container: InputContainer) -> VideoStream:
    moving = [stream for stream in container.streams.video if not stream.disposition & _COVER_ART]
    if not moving:
        if container.streams.video:
            raise Refusal("there is no video stream, only cover art (an attached picture)")
        raise Refusal("there is no video stream" + (", only audio" if container.streams.audio else ""))
    best = container.streams.best("video")
    stream = next((stream for stream in moving if stream is best), moving[0])
    if stream.codec_context is None:
        raise Refusal("there is no decoder for its video codec")
    check_size(stream.codec_context.width, stream.codec_context.height)
    return stream


def read_packets(container: InputContainer) -> Iterator[Packet]:
    """The packets of every stream, going on past damage in the container."""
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
