"""Describes an unexpected exception in capture, and logs its traceback."""

import logging

from ..video.sparse_log import SparseLog

_logger = logging.getLogger(__name__)


class Faults:
    """Call its methods while the exception is being handled.

    A description names only the exception's kind, since the text of an error from FFmpeg can hold a URL's password.
    The log does not name the source, since a file's name can be a patient's.
    """

    def __init__(self, shown_source: str) -> None:
        self._shown_source = shown_source
        self._log = SparseLog(_logger)

    def in_decoding(self, error: Exception) -> str:
        self._log.exception("Decoding failed.")
        return f"{self._shown_source}: decoding failed ({type(error).__name__})"

    def of_our_own(self, error: Exception) -> str:
        self._log.exception("Handling a decoded frame failed.")
        return (
            f"Rhexis failed while handling a frame ({type(error).__name__}). This is a fault in Rhexis and not in the "
            "video; please report it, with the log"
        )
