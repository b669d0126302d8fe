"""What runs during the operation."""

from .case.batch import analyze
from .case.reader import open_case
from .case.record import Case
from .case.remarking import mark_case
from .errors import InputError
from .video import Frame, read_frames

__all__ = ["Case", "Frame", "InputError", "analyze", "mark_case", "open_case", "read_frames"]
