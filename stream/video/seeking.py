"""Reading a file from its middle, with the very times that reading it from the start would give."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import cast

import av.error
from av import VideoStream

from ...configs import PictureSettings
from .declared_size import lacks_mxf_footer
from .decoding import Decoder
from .opening import open_bytes, open_file
from .refusal import Refusal
from .source import Source, paths_of, version_of
from .streams import clock_may_jump, container_of, has_timestamps, packets_of
from .timeline import LONGEST_GAP_S, Timed, place_in_time

# A format without an index lands on any packet, and the next key frame may come too late.
_RUN_UPS_S = (0, 1, 4, 16, 64)
_OPENING_PICTURES = 3


def timed_pictures(stream: VideoStream, site: PictureSettings, is_still: bool = False) -> Iterator[Timed]:
    """From the start."""
    return place_in_time(Decoder(stream, site, is_still).decode(packets_of(stream)), clock_may_jump(stream))


def pictures_near(source: Source, stream: VideoStream, time_s: float, site: PictureSettings) -> Iterator[Timed] | None:
    """From a key frame at or before this time. None where only reading from the start tells a picture's time."""
    may_jump = clock_may_jump(stream)
    if not (has_timestamps(stream) and stream.time_base) or seeks_by_guess(source, stream):
        return None
    if may_jump and _clock_jumps(paths_of(source), stream.index, version_of(source)):
        return None
    decoder = Decoder(stream, site)
    opening = list(islice(place_in_time(decoder.decode(packets_of(stream)), may_jump), _OPENING_PICTURES))
    zeros_s = [timed.decoded.stamp_s - timed.time_s for timed in opening if timed.decoded.stamp_s is not None]
    if len(zeros_s) < _OPENING_PICTURES or max(zeros_s) - min(zeros_s) > 1e-6:
        return None
    for run_up_s in _RUN_UPS_S:
        try:
            container_of(stream).seek(int((zeros_s[0] + time_s - run_up_s) / stream.time_base), stream=stream)
            pictures = place_in_time(decoder.decode(packets_of(stream)), may_jump, zeros_s[0])
            first = next(pictures)
            if first.decoded.stamp_s is not None and first.time_s <= time_s:
                return chain([first], pictures)
        except Refusal, av.error.FFmpegError:
            pass  # It landed past the last key frame.
        if run_up_s >= time_s:
            break
    return None


def seeks_by_guess(source: Source, stream: VideoStream) -> bool:
    """In an MXF file that has lost its index, FFmpeg seeks by the bit rate and then makes the times up."""
    if stream.container.format.name != "mxf":
        return False
    with open_bytes(source) as file:
        return lacks_mxf_footer(file)


@lru_cache(maxsize=256)
def _clock_jumps(paths: tuple[Path, ...], stream_index: int, _version: object) -> bool:
    """Whether the file was joined from parts. This reads all of it, but decodes nothing."""
    with open_file(paths) as container:
        stream = cast(VideoStream, container.streams[stream_index])
        longest = LONGEST_GAP_S / (stream.time_base or 1)
        stamps = (packet.dts for packet in packets_of(stream) if packet.dts is not None)
        return any(not 0 <= after - before <= longest for before, after in pairwise(stamps))
