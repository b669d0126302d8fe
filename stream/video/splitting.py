"""Tells the pieces of a file that was split at a byte, as DVDs and camcorders do, from files that are each whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from av import Packet
from av.container import InputContainer

from ...configs import PictureSettings
from ..errors import InputError, ReadError
from .declared_size import declared_size, size_of
from .dicom import dicom_fragments
from .files import moving_stream
from .joined_bytes import Extent, open_joined
from .opening import open_bytes, open_container, open_file
from .refusal import Refusal
from .streams import clock_may_jump, has_timestamps, packets_of, read_packets, seconds
from .timeline import LONGEST_GAP_S

_WINDOW_BYTES = 4 << 20  # On each side of a junction. It holds several pictures at any recorder's bit rate.
_PACKETS_COMPARED = 3  # On each side, since a parser may place a picture one packet off.
# Between two pictures of one recording. FFmpeg fills in missing stamps, and can be a frame early.
_SHORTEST_STEP_S, _LONGEST_STEP_S = -0.1, 0.5
_LONGEST_LOSS_S = 2 * 3600  # A longer step is a clock that was set anew.
_PACKET_BYTES = {"mpegts": (188, 192, 204), "mpeg": (2048, 2324)}
# That of a program stream, or of a transport stream with or without the time code that M2TS puts before it.
_PACKET_START = re.compile(rb"\x00\x00\x01\xba|(.{4})?\x47", re.DOTALL)
_BARE_FORMATS = ("h264", "hevc", "mpegvideo", "m4v", "dv")
_SIGNATURE_BYTES = 5  # A start code, and the kind of header that follows it.
_BEST_CHANCE_SCORE = 25  # FFmpeg can take any bytes for a format, with a score up to this.


class Junction(NamedTuple):
    """How a file follows the one before it."""

    continues: bool = False  # Its bytes go on where those stop.
    lost_s: float = 0.0  # Or it is a later piece of the same recording, and this much is missing in between.


def junction_of(pieces: tuple[Path, ...], later: Sequence[Path]) -> Junction:
    """How the first of the `later` files follows `pieces`, which have been found to be one file."""
    following = later[0]
    with open_bytes(following) as file:
        begins_a_container = declared_size(file) is not None
    with open_bytes(pieces) as file:
        is_unfinished = size_of(file) < (declared_size(file) or 0)
    if begins_a_container or dicom_fragments(pieces[0]) or dicom_fragments(following):
        return Junction()
    if is_unfinished:
        return Junction(continues=_own_format(following) in (None, *_BARE_FORMATS))
    with open_file(pieces) as container:
        format_name = container.format.name
        if format_name in _PACKET_BYTES:
            return _junction_by_clock(pieces, later, format_name)
        if format_name in _BARE_FORMATS and _signature(following) != _signature(pieces[0]):
            is_alike = _own_format(following) in (None, format_name)
            return Junction(continues=is_alike and len(_packets_around(pieces, later, format_name)[1]) > 1)
    return Junction()


def piece_starts_s(pieces: tuple[Path, ...], picture: PictureSettings) -> list[float]:
    """When each piece's first key frame is shown, which is where a player that has only that piece begins."""
    if len(pieces) == 1:
        return [0.0]
    starts_s: list[float] = []
    with open_file(pieces) as container:
        first_bytes = [0, *accumulate(piece.stat().st_size for piece in pieces[:-1])]
        time_s = 0.0
        for position, time_s, is_key_frame in _timed_packets(container, picture):
            while is_key_frame and len(starts_s) < len(pieces) and position >= first_bytes[len(starts_s)]:
                starts_s.append(time_s)
            if len(starts_s) == len(pieces):
                break
    # The last pieces may hold no key frame.
    starts_s += [time_s] * (len(pieces) - len(starts_s))
    return [round(start_s - starts_s[0], 6) for start_s in starts_s]


def _timed_packets(container: InputContainer, picture: PictureSettings) -> Iterator[tuple[int, float, bool]]:
    """Each video packet's place in the file, when it is shown, and whether it is a key frame. Nothing is decoded."""
    stream = moving_stream(container, picture)
    interval_s = float(1 / (stream.codec_context.framerate or stream.guessed_rate or 25))
    position, elapsed_s, last_s = 0, 0.0, None
    for packet in packets_of(stream):
        position = packet.pos or position
        decoded_s = seconds(stream, packet.dts) if has_timestamps(stream) else None
        shown_s = seconds(stream, packet.pts)
        step_s = interval_s if decoded_s is None or last_s is None else decoded_s - last_s
        is_jump = clock_may_jump(stream) and not _SHORTEST_STEP_S <= step_s <= LONGEST_GAP_S
        elapsed_s += interval_s if is_jump else step_s
        last_s = decoded_s
        delay_s = 0.0 if decoded_s is None or shown_s is None else shown_s - decoded_s
        yield position, elapsed_s + delay_s, packet.is_keyframe


def _junction_by_clock(pieces: tuple[Path, ...], later: Sequence[Path], format_name: str) -> Junction:
    before, after = _packets_around(pieces, later, format_name)
    if not before:
        return Junction()
    if not after:
        return Junction(continues=_completes(pieces, later[0], format_name))
    near = [*before[-_PACKETS_COMPARED:], *after[:_PACKETS_COMPARED]]
    steps_s = [second.time_s - first.time_s for first, second in pairwise(near)]
    if min(steps_s) < _SHORTEST_STEP_S or max(steps_s) > _LONGEST_LOSS_S:
        return Junction()
    if max(steps_s) <= _LONGEST_STEP_S:
        return Junction(continues=True)
    # The clock has run on. A recorder that was paused does that too, but leaves whole files.
    if _ends_on_a_packet(pieces, format_name) and after[0].is_key_frame:
        return Junction()
    resumed = next((packet for packet in after if packet.is_key_frame), after[-1])
    return Junction(lost_s=resumed.time_s - before[-1].time_s)


def _completes(pieces: Sequence[Path], scrap: Path, format_name: str) -> bool:
    """Whether a file in which no picture begins holds the last packets of these pieces."""
    if _own_format(scrap) or not _ends_on_a_packet([*pieces, scrap], format_name):
        return False
    return not _ends_on_a_packet(pieces, format_name) or bool(_PACKET_START.match(_signature(scrap)))


def _ends_on_a_packet(pieces: Sequence[Path], format_name: str) -> bool:
    size = sum(piece.stat().st_size for piece in pieces)
    return any(size % packet_bytes == 0 for packet_bytes in _PACKET_BYTES[format_name])


class _Stamp(NamedTuple):
    time_s: float
    is_key_frame: bool


def _packets_around(
    pieces: Sequence[Path], later: Sequence[Path], format_name: str
) -> tuple[list[_Stamp], list[_Stamp]]:
    """Those of the video that begin shortly before the junction, and after it, when the bytes are read as one file."""
    ends = [Extent(path, size - taken, taken) for path, size, taken in _filling_window(reversed(pieces))]
    beginnings = [Extent(path, 0, taken) for path, _, taken in _filling_window(later)]
    window = [*reversed(ends), *beginnings]
    junction = sum(extent.size for extent in ends)
    before: list[_Stamp] = []
    after: list[_Stamp] = []
    with suppress(Refusal), open_joined(window) as file, open_container(file, format_name=format_name) as container:
        position = 0
        for packet in _first_track(container):
            position = packet.pos or position
            time_s = seconds(packet, packet.dts)
            if time_s is not None or format_name in _BARE_FORMATS:
                side = before if position < junction else after
                side.append(_Stamp(time_s or 0.0, packet.is_keyframe))
    return before, after


def _filling_window(paths: Iterable[Path]) -> Iterator[tuple[Path, int, int]]:
    """Each file with its size and how much of it is taken. A short piece may hold only a part of one picture."""
    room = _WINDOW_BYTES
    for path in paths:
        if not (room and path.is_file()):
            return
        size = path.stat().st_size
        taken = min(size, room)
        room -= taken
        yield path, size, taken


def _first_track(container: InputContainer) -> Iterator[Packet]:
    """A window need hold no key frame, so a track's size may be unknown."""
    index = None
    for packet in read_packets(container):
        if index is None and packet.stream and packet.stream.type == "video":
            index = packet.stream_index
        if packet.stream_index == index:
            yield packet


def _own_format(path: Path) -> str | None:
    """The format of a file that holds video on its own."""
    try:
        with open_file(path) as container:
            is_video = container.probe_score > _BEST_CHANCE_SCORE and container.streams.video
            return container.format.name if is_video else None
    except ReadError:
        raise
    except InputError:
        return None


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SIGNATURE_BYTES)
