"""A quick look at the end of a file: how far its packets go, and whether the last ones can be decoded."""

import math
from bisect import bisect_left
from itertools import islice
from typing import NamedTuple

import av.error
from av import Packet, VideoStream

from ...configs import PictureSettings
from .decoding import Decoder
from .refusal import Refusal
from .streams import container_of, packets_of, read_packets, seconds

_MOST_PACKETS_TO_A_KEY_FRAME = 1000


class Tail(NamedTuple):
    """Times are on the file's own clock."""

    key_frame_s: float  # Reading can begin here.
    last_picture_s: float
    end_s: float  # When the last packet of any stream ends.
    end_byte: int
    is_decodable: bool


def read_tail(stream: VideoStream, site: PictureSettings, start_s: float, stated_end_s: float) -> Tail | None:
    """From the last key frame that can be decoded. None if seeking finds none."""
    decoder = Decoder(stream, site)
    # The last packet is decoded without those that it refers to.
    stream.codec_context.options = {"flags": "+output_corrupt", "flags2": "+showall"}

    def is_lost(time_s: float) -> bool:
        return _key_frame_at(stream, decoder, time_s) is None

    key_frame = _key_frame_at(stream, decoder, stated_end_s)
    if key_frame is None:
        whole_seconds = range(math.floor(start_s), math.ceil(stated_end_s))
        readable_s = whole_seconds.start + max(0, bisect_left(whole_seconds, True, key=is_lost) - 1)
        key_frame = _key_frame_at(stream, decoder, readable_s)
    if key_frame is None:
        return None

    key_frame_s = last_picture_s = end_s = _time_s(key_frame)
    last, end_byte = key_frame, (key_frame.pos or 0) + key_frame.size
    for packet in read_packets(container_of(stream)):
        end_s = max(end_s, _time_s(packet) + (seconds(packet, packet.duration) or 0.0))
        end_byte = max(end_byte, (packet.pos or 0) + packet.size)
        if packet.stream_index == stream.index and not packet.is_discard:
            last = packet
            last_picture_s = max(last_picture_s, _time_s(packet))
    is_decodable = last is key_frame or _count_pictures(decoder, [key_frame, last]) == 2
    return Tail(key_frame_s, last_picture_s, end_s, end_byte, is_decodable)


def _key_frame_at(stream: VideoStream, decoder: Decoder, time_s: float) -> Packet | None:
    """The one that seeking to this time finds, if it can be decoded. The file is left just after it."""
    try:
        container_of(stream).seek(int(time_s / stream.time_base), stream=stream)
        packets = islice(packets_of(stream), _MOST_PACKETS_TO_A_KEY_FRAME)
        key_frame = next((packet for packet in packets if packet.is_keyframe), None)
    except av.error.FFmpegError, OverflowError:
        return None
    return key_frame if key_frame is not None and _count_pictures(decoder, [key_frame]) else None


def _count_pictures(decoder: Decoder, packets: list[Packet]) -> int:
    try:
        return len(list(decoder.decode(packets)))
    except Refusal:
        return 0


def _time_s(packet: Packet) -> float:
    return seconds(packet, packet.dts if packet.pts is None else packet.pts) or 0.0
