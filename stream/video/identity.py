"""Tells videos apart by their content, since a file can be renamed, and its name may be a patient's."""

import hashlib
import re
from pathlib import Path

# A larger file is known by this many blocks, spread from its first byte to its last. Reading all of an operation
# from a shared drive would take longer than analysing its capsulorhexis.
_BLOCKS, _BLOCK_BYTES = 64, 1 << 18
READ_WHOLE_BYTES = _BLOCKS * _BLOCK_BYTES


def video_id(path: Path) -> str:
    """Such as video-14b4756b-5f0c2a9e41d7b386. It begins with the short id that earlier releases stored."""
    size = path.stat().st_size
    span = max(size, READ_WHOLE_BYTES) - _BLOCK_BYTES
    with path.open("rb") as file:
        start = hashlib.sha256(file.read(1 << 20) + str(size).encode())
        throughout = start.copy()
        for block in range(_BLOCKS):
            file.seek(block * span // (_BLOCKS - 1))
            throughout.update(file.read(_BLOCK_BYTES))
    return f"video-{start.hexdigest()[:8]}-{throughout.hexdigest()[:16]}"


def short_id(name: str) -> str:
    """The part of an id that comes from the file's size and first megabyte. Any other name stays as it is."""
    return re.sub(r"^(video-[0-9a-f]{8})-[0-9a-f]{16}$", r"\1", name)


def same_video(one: str, other: str) -> bool:
    """Whether two ids can be of one video, as far as the shorter of them tells."""
    return one in (other, short_id(other)) or short_id(one) == other
