"""What runs during the operation."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, SaveError

if TYPE_CHECKING:
    from .case.batch import analyze
    from .case.reader import open_case
    from .case.record import Case
    from .case.remarking import mark_case
    from .video import Frame, read_frames

__all__ = ["Case", "Frame", "InputError", "SaveError", "analyze", "mark_case", "open_case", "read_frames"]

# These load on first use, so that the log and the errors work even where a library fails to load.
_MODULES = {
    "analyze": ".case.batch",
    "open_case": ".case.reader",
    "Case": ".case.record",
    "mark_case": ".case.remarking",
    "Frame": ".video",
    "read_frames": ".video",
}

logging.getLogger("rhexis").addHandler(logging.NullHandler())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
