"""Finds the video inside a DICOM file, so that it can be read where it lies."""

import struct
import warnings
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .joined_bytes import Extent
from .refusal import Refusal
from .source import version_of

_PREAMBLE_BYTES = 128
# The tag of Pixel Data, its value representation, and the undefined length that says it is in fragments.
_ENCAPSULATED_PIXEL_DATA = struct.Struct("<4s4xI")
_PIXEL_DATA, _UNDEFINED_LENGTH = b"\xe0\x7f\x10\x00", 0xFFFFFFFF
_ITEM_HEADER = struct.Struct("<4sI")
_ITEM, _END_OF_ITEMS = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0"
_DAMAGED = "it is a DICOM file whose header is damaged or incomplete; export or copy it again"


class Fragments(NamedTuple):
    extents: tuple[Extent, ...]
    are_whole: bool  # False if the file stops before their end.


def dicom_fragments(path: Path) -> Fragments | None:
    """Where the video's bytes are, or None if the file is not DICOM. Any other DICOM is refused."""
    with path.open("rb") as file:
        file.seek(_PREAMBLE_BYTES)
        if file.read(4) != b"DICM":
            return None
    return _fragments(path, version_of(path))


@lru_cache(maxsize=4)
def _fragments(path: Path, _version: object) -> Fragments:
    """Unlike pydicom's `parse_fragments`, this keeps what comes before damage."""
    size = path.stat().st_size
    items = []
    with path.open("rb") as file:
        _skip_to_items(file)
        tag, length = _read_struct(file, _ITEM_HEADER)
        while tag == _ITEM:
            start = file.tell()
            items.append(Extent(path, start, min(length, size - start)))
            file.seek(start + length)
            tag, length = _read_struct(file, _ITEM_HEADER)
    # The first item is a table of offsets.
    if not any(item.size for item in items[1:]):
        raise Refusal(_DAMAGED)
    return Fragments(tuple(items[1:]), are_whole=tag == _END_OF_ITEMS)


def _skip_to_items(file: BinaryIO) -> None:
    import pydicom
    from pydicom.uid import UID, MPEGTransferSyntaxes

    try:
        # Its warnings are about values that are not used here, and can quote a patient's.
        with warnings.catch_warnings(action="ignore"):
            header = pydicom.dcmread(file, stop_before_pixels=True, specific_tags=["Rows"])
            syntax = UID(header.file_meta.TransferSyntaxUID)
    except Exception as error:  # pydicom has no one error for a damaged file.
        if isinstance(error, OSError) and error.errno:
            raise
        raise Refusal(_DAMAGED) from None
    if syntax not in MPEGTransferSyntaxes:
        raise Refusal(
            f"it is a DICOM file without MPEG-2, H.264 or HEVC video (it is stored as {syntax.name}); "
            "export a video from it as MP4, or a still as PNG"
        )
    if _read_struct(file, _ENCAPSULATED_PIXEL_DATA) != (_PIXEL_DATA, _UNDEFINED_LENGTH):
        raise Refusal(_DAMAGED)


def _read_struct(file: BinaryIO, layout: struct.Struct) -> tuple[bytes, int]:
    """What lies past the file's end reads as zeros."""
    return layout.unpack(file.read(layout.size).ljust(layout.size, b"\0"))
