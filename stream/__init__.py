"""What runs during the operation."""

from .errors import InputError
from .video import Frame, read_frames

__all__ = ["Frame", "InputError", "read_frames"]
