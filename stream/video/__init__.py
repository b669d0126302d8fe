"""The one reader: any file, still or live source becomes upright, square-pixel frames with true times."""

from .files import VIDEO_SUFFIXES, duration_s, read_frames, read_image
from .frame import Frame
from .live import read_live
from .redaction import redact

__all__ = ["VIDEO_SUFFIXES", "Frame", "duration_s", "read_frames", "read_image", "read_live", "redact"]
