"""Opening a file so that FFmpeg can reach nothing else, and naming the cause when that fails."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av.error
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer

from ..errors import InputError, ReadError
from ..redaction import redact
from .declared_size import MP4_FIRST_BOXES
from .dicom import dicom_fragments
from .joined_bytes import Extent, open_joined
from .refusal import Refusal
from .source import Source, name_of, paths_of
from .streams import FOLLOW_RENUMBERED_STREAMS

# With any protocol allowed, playlists and scripts could open other files and URLs.
_OPTIONS = {"protocol_whitelist": "none"} | FOLLOW_RENUMBERED_STREAMS
_PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"<MPD")


class _NamelessFile:
    """Makes FFmpeg judge a file by its content: it takes names for URLs, for patterns and for formats."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._seek = file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._seek(offset, whence)
        except OSError:  # A damaged index can point anywhere, and FFmpeg expects to be told by a negative result.
            return -1


@contextmanager
def open_file(source: Source, decoder: str | None = None) -> Iterator[InputContainer]:
    """Open a media file. Any failure, also within the block, becomes an `InputError` that names it."""
    with open_bytes(source) as file, open_container(file, decoder) as container:
        yield container


@contextmanager
def open_bytes(source: Source) -> Iterator[BinaryIO]:
    """The bytes that FFmpeg is to read: of a DICOM file, only the video inside. It fails as `open_file` does."""
    name = name_of(source)
    # As a Path, a URL has lost one of its slashes.
    if url := re.match(r"([a-zA-Z]{3,}):[/\\]+(.*)", name, re.DOTALL):
        raise InputError(f"{redact(f'{url[1]}://{url[2]}')}: it is a URL, not a file; watch it with `rhexis live`")
    try:
        with _media_bytes(paths_of(source)) as file:
            yield file
    except Refusal as refusal:
        raise InputError(f"{name}: {refusal}") from None
    except av.error.FFmpegError as error:
        raise InputError(f"{name}: it cannot be read ({error.strerror})") from error
    except OSError as error:
        raise ReadError(name, error.strerror, error.errno) from error


def _media_bytes(paths: tuple[Path, ...]) -> BinaryIO:
    for path in paths:
        _check_is_file_with_content(path)
    if len(paths) != 1:
        return open_joined(map(Extent.whole, paths))
    (path,) = paths
    if fragments := dicom_fragments(path):
        return open_joined(fragments.extents)
    return path.open("rb", buffering=0)


def _check_is_file_with_content(path: Path) -> None:
    try:
        status = path.stat()
    except FileNotFoundError, NotADirectoryError, ValueError:
        raise Refusal("there is no such file") from None
    if stat.S_ISDIR(status.st_mode):
        raise Refusal("it is a folder, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("it is a device or a pipe, not a file")
    if status.st_size == 0:
        raise Refusal("the file is empty")


def open_container(file: BinaryIO, decoder: str | None = None, format_name: str | None = None) -> InputContainer:
    """With a `format_name`, the bytes need not look like the start of that format."""
    if decoder and decoder not in hwdevices_available():
        raise Refusal(
            f"this build of PyAV has no {decoder} decoder, only {', '.join(hwdevices_available()) or 'software'}"
        )
    # Without the fallback, pictures that the hardware cannot decode would look like damage and be skipped.
    # With it, they can be told apart, and `check_hardware_decoded` refuses the file.
    hardware = HWAccel(decoder, allow_software_fallback=True) if decoder else None
    file.seek(0)
    try:
        return av.open(_NamelessFile(file), "r", format_name, container_options=_OPTIONS, hwaccel=hardware)
    except av.error.FFmpegError as error:
        if decoder:
            raise Refusal(f"the {decoder} decoder did not start ({error.strerror}); leave out --decoder") from None
        raise Refusal(_why_unopenable(file)) from None


def _why_unopenable(file: BinaryIO) -> str:
    """FFmpeg says only "invalid data", whatever the cause."""
    file.seek(0)
    head = file.read(4096)
    if head[4:8] in MP4_FIRST_BOXES:
        return "its index (moov) is missing or damaged: the recording was never finalised, or the copy is incomplete"
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or all(byte >= 32 or byte in b"\t\n\r" for byte in head):
        if any(mark in head for mark in _PLAYLIST_MARKS):
            return "it is a playlist that points to other files; give the video itself"
        return "it is text, not a video or an image"
    return "it is in no known video or image format, or its header is damaged"
