"""Recognises the overlay videos of debriefs. Measured as if they were recordings, they would give wrong numbers."""

import re
from pathlib import Path

from ..files.earlier_outputs import has_overlay_size

# The name of an overlay's video track. It stays in the file when that is renamed or moved.
OVERLAY_TRACK_NAME = "Rhexis overlay"
_HEAD_BYTES = 1024


def is_overlay(path: Path) -> bool:
    """Whether `rhexis report` wrote this video. Only its first bytes are read."""
    if path.suffix.lower() != ".mp4":
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if OVERLAY_TRACK_NAME.encode() in head:
        return True
    # Releases before 0.3.0 did not name the track, so their overlays are known by their size and their file's name.
    has_report_name = re.match(r"case-[0-9a-f]{12}\b", path.name) or path.with_name(f"{path.stem}-track.csv").exists()
    return has_overlay_size(head) and bool(has_report_name)
