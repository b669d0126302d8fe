"""Tells a file that was cut short from a whole one whose header is merely odd.

A stated duration alone proves nothing: sound can outlast the pictures, and a trimmed copy can keep its original's. So
a file counts as cut only if pictures that it lists cannot be decoded, or if its bytes show that some are lost.
"""

from bisect import bisect_left
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av import VideoStream
from av.container import InputContainer

from ...configs import PictureSettings
from .declared_size import declared_size, size_of
from .dicom import dicom_fragments
from .files import last_picture, length_s, moving_stream
from .opening import open_bytes, open_container
from .seeking import seeks_by_guess
from .source import Source, paths_of
from .streams import seconds
from .tail import Tail, read_tail

# Writers disagree about when the last frame ends, and so little changes no measure.
_TOLERANCE_S = 0.2
# Where no length is stated, unused bytes at the end that had room for less video than this are padding.
_LONGEST_PADDING_S = 1.0
# An index comes after the last packet. More bytes than either of these allow are packets that cannot be read.
_LARGEST_INDEX_SHARE, _MOST_INDEX_BYTES_PER_S = 0.05, 4096
_BLOCK_BYTES = 4096


class Truncation(NamedTuple):
    readable_s: float
    stated_s: float | None  # None if the file does not say how long it was.


class _Bytes(NamedTuple):
    size: int
    blank: int  # How many at the end are all alike, as in a file that was given its size and never filled.
    declared: int | None
    are_too_few: bool


class _Promise(NamedTuple):
    """What a file with a stated length should hold, where a quick look did not find it. Times are on its own clock."""

    last_picture_s: float
    stated_end_s: float | None
    read_from_s: float  # Counted from its start.


def find_truncation(source: Source, picture: PictureSettings) -> Truncation | None:
    """None for a whole file, of which this decodes only a few pictures."""
    paths = paths_of(source)
    with open_bytes(paths) as file:
        data = _survey_bytes(file, paths[0])
        with open_container(file) as container:
            stream = moving_stream(container, picture)
            stated_end_s = _stated_end_s(container, stream) if data.declared else None
            is_open_ended = stated_end_s is None or _is_fragmented(stream)
            if stated_end_s is None:
                promise = None
            elif seeks_by_guess(paths, stream):
                promise = _Promise(stated_end_s, stated_end_s, read_from_s=0.0)
            else:
                promise = _doubtful_promise(stream, picture, stated_end_s, data)
    if promise:
        last, zero_stamp_s = last_picture(paths, picture, promise.read_from_s)
        readable_s = round(last.time_s + last.interval_s, 6)
        if zero_stamp_s + readable_s < promise.last_picture_s - _TOLERANCE_S:
            return Truncation(readable_s, promise.stated_end_s and round(promise.stated_end_s - zero_stamp_s, 6))
    return _broken_off(paths, picture, data) if is_open_ended else None


def _broken_off(paths: tuple[Path, ...], picture: PictureSettings, data: _Bytes) -> Truncation | None:
    """Of a file that states no length, only the bytes can tell."""
    unused = max(data.blank, data.size - (data.declared or data.size))
    if not data.are_too_few and unused < _BLOCK_BYTES:
        return None
    readable_s = length_s(paths, picture)
    if data.are_too_few or readable_s * unused > _LONGEST_PADDING_S * (data.size - unused):
        return Truncation(readable_s, None)
    return None


def _doubtful_promise(
    stream: VideoStream, picture: PictureSettings, stated_end_s: float, data: _Bytes
) -> _Promise | None:
    start_s = seconds(stream, stream.start_time) or 0.0
    tail = read_tail(stream, picture, start_s, stated_end_s)
    if tail is None:
        return _Promise(stated_end_s, stated_end_s, read_from_s=0.0) if data.are_too_few or data.blank else None
    if _is_mp4(stream) and not _is_fragmented(stream):
        last_picture_s = min(stated_end_s, _last_indexed_s(stream))
    elif _has_lost_packets(stream, tail, start_s, stated_end_s, data):
        last_picture_s = stated_end_s
    else:
        last_picture_s = tail.last_picture_s
    if tail.is_decodable and tail.last_picture_s >= last_picture_s - _TOLERANCE_S:
        return None
    # A fragmented MP4 may know only of the fragments that are left.
    return _Promise(last_picture_s, None if _is_fragmented(stream) else stated_end_s, tail.key_frame_s - start_s)


def _last_indexed_s(stream: VideoStream) -> float:
    """An MP4's index lists every picture, and marks those that an edit list leaves out."""
    entries = stream.index_entries
    backwards = (entries[index] for index in reversed(range(len(entries))))
    return next((seconds(stream, entry.timestamp) or 0.0 for entry in backwards if not entry.is_discard), 0.0)


def _has_lost_packets(stream: VideoStream, tail: Tail, start_s: float, stated_end_s: float, data: _Bytes) -> bool:
    """Whether all streams stop before the stated end, and the bytes bear that out."""
    if tail.end_s >= stated_end_s - _TOLERANCE_S:
        return False
    largest_index = min(_LARGEST_INDEX_SHARE * data.size, _MOST_INDEX_BYTES_PER_S * (stated_end_s - start_s))
    ends_unreadable = data.blank > 0 or data.size - tail.end_byte > largest_index
    return data.are_too_few or ends_unreadable or _is_fragmented(stream)


def _stated_end_s(container: InputContainer, stream: VideoStream) -> float | None:
    """On the file's own clock."""
    start_s = seconds(stream, stream.start_time) or 0.0
    if container.format.name == "avi" and stream.frames:  # FFmpeg fits the duration of an AVI to what is left of it.
        return start_s + (seconds(stream, stream.frames) or 0.0)
    if container.duration_estimation_method != "stream" or not container.duration:
        return None
    if container.format.name == "matroska,webm":
        return container.duration / av.time_base
    return start_s + (seconds(stream, stream.duration) or container.duration / av.time_base)


def _is_mp4(stream: VideoStream) -> bool:
    return "mp4" in stream.container.format.name


def _is_fragmented(stream: VideoStream) -> bool:
    """Such an MP4 counts only the frames of its first fragment."""
    return _is_mp4(stream) and stream.frames < len(stream.index_entries)


def _survey_bytes(file: BinaryIO, first_path: Path) -> _Bytes:
    size = size_of(file)
    declared = declared_size(file)
    fragments = dicom_fragments(first_path)
    are_too_few = size < (declared or 0) or (fragments is not None and not fragments.are_whole)
    return _Bytes(size, _blank_end(file, size), declared, are_too_few)


def _blank_end(file: BinaryIO, size: int) -> int:
    """How many bytes at the end are all alike, in whole blocks."""

    def holds_data(blocks_before_end: int) -> bool:
        file.seek(size - (blocks_before_end + 1) * _BLOCK_BYTES)
        return len(set(file.read(_BLOCK_BYTES))) > 1

    if size < _BLOCK_BYTES or holds_data(0):
        return 0
    return _BLOCK_BYTES * bisect_left(range(size // _BLOCK_BYTES), True, key=holds_data)
