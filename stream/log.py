"""The log that all of Rhexis's processes share. It is safe to send with a bug report.

A file's name may be a patient's, so the log never holds a path or the text of an exception, which may quote one. Pass
either as an argument, as in `log.warning("%s failed: %s", path, error)`, and it is replaced. Other text is kept.
"""

import logging
import os
import re
import traceback
from contextlib import suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path

from .files.permissions import OWNER_ONLY_FILE_MODE, make_private_folder
from .redaction import redact_text

MAX_LOG_BYTES, OLDER_LOGS = 1 << 20, 3
# A process that was frozen while it wrote must not hold up the others.
LOCK_WAIT_S = 0.1
VERBOSE = "RHEXIS_VERBOSE"
_LINE = "%(asctime)s %(levelname)s [%(process)d] %(module)s: %(message)s"


def log_file() -> Path:
    return Path(os.environ.get("RHEXIS_LOG") or user_log_path("rhexis", appauthor=False) / "rhexis.log")


def start_log() -> None:
    """Call it once in each process. With RHEXIS_VERBOSE set, standard error gets every line too, paths included."""
    handlers: list[logging.Handler] = [_SharedLogFile(log_file())]
    if os.environ.get(VERBOSE):
        handlers.append(terminal := logging.StreamHandler())
        terminal.setFormatter(_WithoutPasswords(_LINE))
    for name in ("rhexis", "__main__"):  # The monitor's processes run their own module as the main one.
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = list(handlers), False
        logger.setLevel(logging.INFO)


def describe_without_names(error: BaseException) -> str:
    """The traceback of an error and of its causes, with the lines of code but none of the messages."""
    lines, seen = [], set[int]()
    cause: BaseException | None = error
    while cause and id(cause) not in seen:
        lines.append(("Caused by " if seen else "") + _kind_of(cause))
        for frame in traceback.extract_tb(cause.__traceback__):
            module = "/".join(Path(frame.filename).parts[-2:])  # The folders above may bear a user's name.
            lines.append(f"  {module}:{frame.lineno} in {frame.name}: {frame.line}")
        seen.add(id(cause))
        cause = cause.__cause__ or cause.__context__
    return "\n".join(lines)


def _kind_of(error: BaseException) -> str:
    """The system's and FFmpeg's own words for an error's number never quote a file."""
    detail = error.name if isinstance(error, ImportError) else getattr(error, "strerror", None)
    return f"{type(error).__name__} ({detail})" if detail else type(error).__name__


class _WithoutPasswords(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact_text(super().format(record))


class _WithoutNames(_WithoutPasswords):
    def format(self, record: logging.LogRecord) -> str:
        safe = logging.makeLogRecord(vars(record) | {"exc_info": None, "exc_text": None})
        if isinstance(record.args, tuple):
            safe.args = tuple(map(self._without_name, record.args))
        if record.exc_info and (error := record.exc_info[1]):
            safe.exc_text = describe_without_names(error)
        return super().format(safe)

    @staticmethod
    def _without_name(value: object) -> object:
        if isinstance(value, Path):
            # What follows the dot in "J.Smith" is no file type.
            return f"<{value.suffix} file>" if re.fullmatch(r"\.[a-z0-9]{2,4}", value.suffix) else "<path>"
        return _kind_of(value) if isinstance(value, BaseException) else value


class _SharedLogFile(RotatingFileHandler):
    """Holds the file open only while it has the lock, so that any process can rotate it, also on Windows."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "a", MAX_LOG_BYTES, OLDER_LOGS, "utf-8", delay=True, errors="replace")
        self.setFormatter(_WithoutNames(_LINE))

    def emit(self, record: logging.LogRecord) -> None:
        from filelock import FileLock

        # A log that cannot be written must not stop the work. A lock that is not got in time is such an error too.
        with suppress(OSError):
            make_private_folder((path := Path(self.baseFilename)).parent)
            with FileLock(f"{path}.lock", timeout=LOCK_WAIT_S, poll_interval=0.002):
                super().emit(record)
                if stream := self.stream:
                    self.stream = None  # pyright: ignore[reportAttributeAccessIssue]
                    stream.close()

    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).touch(OWNER_ONLY_FILE_MODE)
        return super()._open()

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported by whatever else it stops."""
