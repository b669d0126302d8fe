"""How many bytes a container says that it has. FFmpeg reads this too, but does not pass it on."""

import math
import os
import struct
from typing import BinaryIO

_HEAD_BYTES = 1 << 16
MP4_FIRST_BOXES = (b"ftyp", b"mdat", b"wide", b"free")
# What a phone appends after the last box can look like a box of any other type, and of any size.
_MP4_ESSENTIAL_BOXES = (b"mdat", b"moof", b"moov")
_EBML, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_ASF_HEADER = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_BROADCAST_FLAG = 1
_FLV_FILE_SIZE = b"\x00\x08filesize\x00"
_MXF_PARTITION = bytes.fromhex("060e2b34020501010d01020101")
_MXF_HEADER_PARTITION = _MXF_PARTITION + b"\x02"
_RIFF_UNKNOWN_SIZES = (0, 0xFFFFFFFF)


def declared_size(file: BinaryIO) -> int | None:
    """The least size of the whole file. None if its format has no such field, or its writer never filled it in."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    try:
        if head[4:8] in (*MP4_FIRST_BOXES, b"moov"):
            return _of_mp4(file)
        if head.startswith(b"RIFF"):
            return _of_avi(file)
        if head.startswith(_EBML):
            return _of_matroska(head)
        if head.startswith(_ASF_HEADER):
            return _of_asf(head)
        if head.startswith(b"FLV"):
            return _of_flv(head)
        if head.startswith(_MXF_HEADER_PARTITION):
            return _of_mxf(head)
    except ValueError, IndexError, struct.error:  # The field is not there.
        pass
    return None


def lacks_mxf_footer(file: BinaryIO) -> bool:
    """Whether this is an MXF file whose footer, which holds its index, is not where its header says."""
    file.seek(0)
    if not file.read(_HEAD_BYTES).startswith(_MXF_HEADER_PARTITION) or not (footer := declared_size(file)):
        return False
    file.seek(min(footer, size_of(file)))
    return file.read(len(_MXF_PARTITION)) != _MXF_PARTITION


def size_of(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def _of_mp4(file: BinaryIO) -> int | None:
    """A row of boxes, each with its size and type. A size of 1 is followed by the true one."""
    size = size_of(file)
    start, declared = 0, None
    while start + 16 <= size:
        file.seek(start)
        box_size, box_type, large_size = struct.unpack(">I4sQ", file.read(16))
        if box_size == 1:
            box_size = large_size
        if box_size < 8:
            break
        start += box_size
        if box_type in _MP4_ESSENTIAL_BOXES:
            declared = start
    return declared


def _of_avi(file: BinaryIO) -> int | None:
    """A large one is a row of RIFF chunks."""
    end = 0
    while True:
        file.seek(end + end % 2)
        header = file.read(8)
        chunk_size = int.from_bytes(header[4:], "little")
        if not header.startswith(b"RIFF") or chunk_size in _RIFF_UNKNOWN_SIZES:
            return end or None
        end += end % 2 + 8 + chunk_size


def _of_matroska(head: bytes) -> int | None:
    """The segment's size. Its leading zero bits say how wide it is, and all ones mean that it is unknown."""
    start = head.index(_MATROSKA_SEGMENT) + len(_MATROSKA_SEGMENT)
    width = 9 - head[start].bit_length()
    all_ones = (1 << 7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & all_ones
    return None if size in (0, all_ones) else start + width + size


def _of_asf(head: bytes) -> int | None:
    size, flags = struct.unpack_from("<40xQ40xI", head, head.index(_ASF_FILE_PROPERTIES))
    return None if flags & _ASF_BROADCAST_FLAG else size or None


def _of_flv(head: bytes) -> int | None:
    (size,) = struct.unpack_from(">d", head, head.index(_FLV_FILE_SIZE) + len(_FLV_FILE_SIZE))
    return int(size) if 1 <= size < math.inf else None


def _of_mxf(head: bytes) -> int | None:
    """Where its footer begins. That follows a key of 16 bytes, a length of any width, and 24 bytes of other fields."""
    length_width = 1 if head[16] < 0x80 else 1 + head[16] - 0x80
    (footer,) = struct.unpack_from(">24xQ", head, 16 + length_width)
    return footer or None
