"""Reading a file from its middle, with the very times that reading it from the start would give."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import cast

import av.error
from av import Packet, VideoStream
from av.container import InputContainer

from ...configs import PictureSettings
from .decoding import Decoder
from .opening import open_file
from .refusal import Refusal
from .source import Source, paths_of, version_of
from .streams import clock_may_jump, has_timestamps, read_packets, video_stream
from .timeline import LONGEST_GAP_S, Timed, place_in_time

# A format without an index lands on any packet, and the next key frame may come too late.
_RUN_UPS_S = (0, 1, 4, 16, 64)
_OPENING_PICTURES = 3


def timed_pictures(stream: VideoStream, site: PictureSettings, is_still: bool = False) -> Iterator[Timed]:
    """From the start."""
    return place_in_time(Decoder(stream, site, is_still).decode(_packets(stream)), clock_may_jump(stream))


def pictures_near(source: Source, stream: VideoStream, time_s: float, site: PictureSettings) -> Iterator[Timed] | None:
    """From a key frame at or before this time. None where only reading from the start tells a picture's time."""
    may_jump = clock_may_jump(stream)
    if not (has_timestamps(stream) and stream.time_base):
        return None
    if may_jump and _clock_jumps(paths_of(source), site, version_of(source)):
        return None
    decoder = Decoder(stream, site)
    opening = list(islice(place_in_time(decoder.decode(_packets(stream)), may_jump), _OPENING_PICTURES))
    zeros_s = [timed.decoded.stamp_s - timed.time_s for timed in opening if timed.decoded.stamp_s is not None]
    if len(zeros_s) < _OPENING_PICTURES or max(zeros_s) - min(zeros_s) > 1e-6:
        return None
    for run_up_s in _RUN_UPS_S:
        try:
            _container(stream).seek(int((zeros_s[0] + time_s - run_up_s) / stream.time_base), stream=stream)
            pictures = place_in_time(decoder.decode(_packets(stream)), may_jump, zeros_s[0])
            first = next(pictures)
            if first.decoded.stamp_s is not None and first.time_s <= time_s:
                return chain([first], pictures)
        except Refusal, av.error.FFmpegError:
            pass  # It landed past the last key frame.
        if run_up_s >= time_s:
            break
    return None


def _container(stream: VideoStream) -> InputContainer:
    return cast(InputContainer, stream.container)


def _packets(stream: VideoStream) -> Iterator[Packet]:
    return (packet for packet in read_packets(_container(stream)) if packet.stream_index == stream.index)


@lru_cache(maxsize=256)
def _clock_jumps(paths: tuple[Path, ...], site: PictureSettings, _version: object) -> bool:
    """Whether the file was joined from parts. This reads all of it, but decodes nothing."""
    with open_file(paths) as container:
        stream = video_stream(container, site)
        longest = LONGEST_GAP_S / (stream.time_base or 1)
        stamps = (packet.dts for packet in _packets(stream) if packet.dts is not None)
        return any(not 0 <= after - before <= longest for before, after in pairwise(stamps))
