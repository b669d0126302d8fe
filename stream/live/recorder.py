"""Keeps a live case's video in its folder. Nothing that goes wrong here holds up a frame."""

import logging
import shutil
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import av.error

from ..case.record import RECORDING
from ..files import create_private_file, make_private_folder
from ..video import Frame
from ..video.writing import VideoWriter
from .wire import Stamp

log = logging.getLogger(__name__)

WAITING_FRAMES = 24
# The case's own tables matter more than its video, and this is half a day of them.
SPARED_MB, SPARED_SHARE = 500, 0.1  # whichever is less
RETRY_S = 2.0


class Recorder:
    """A new file begins with each case, each picture size, and after each fault."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._waiting: deque[tuple[Stamp, Frame]] = deque(maxlen=WAITING_FRAMES)
        self._folders: dict[int, str] = {}
        self._changed = threading.Condition()
        self._is_closed = False
        self._fault: str | None = None
        self._skipped_at = -RETRY_S
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        is_behind = time.monotonic() - self._skipped_at < RETRY_S
        return self._fault or ("it cannot keep pace, and skips frames" if is_behind else None)

    def name_folder(self, case: int, name: str) -> None:
        with self._changed:
            self._folders[case] = name
            self._changed.notify()

    def put(self, stamp: Stamp, frame: Frame) -> None:
        with self._changed:
            if len(self._waiting) == WAITING_FRAMES and not self._fault:
                self._skipped_at = time.monotonic()
            self._waiting.append((stamp, frame))
            self._changed.notify()

    def close(self, wait_s: float) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join(wait_s)

    def _run(self) -> None:
        following = self._next()
        while following:
            try:
                following = self._record(*following)
            except (OSError, av.error.FFmpegError) as error:
                if not self._fault:
                    log.error("The recording has stopped.", exc_info=True)
                self._fault = error.strerror or type(error).__name__
                time.sleep(RETRY_S)
                following = self._next()

    def _record(self, start: Stamp, first: Frame) -> tuple[Stamp, Frame] | None:
        """One file. Returns the frame that begins the next."""
        folder = self._out / self._folders[start.case]
        make_private_folder(self._out)
        make_private_folder(folder)
        _check_room(folder)
        path = folder / RECORDING.format(start_ms=round(1000 * start.time_s))
        create_private_file(path)
        following, checked_s = (start, first), start.time_s
        try:
            with VideoWriter(path, first, survives_crash=True) as video:
                while following and (following[0].case, following[1].size_wh) == (start.case, first.size_wh):
                    stamp, frame = following
                    video.write(frame, stamp.time_s - start.time_s)
                    if stamp.time_s > checked_s + 1:
                        _check_room(folder)
                        self._fault, checked_s = None, stamp.time_s
                    following = self._next()
        finally:
            with suppress(OSError):
                if not path.stat().st_size:
                    path.unlink()
        return following

    def _next(self) -> tuple[Stamp, Frame] | None:
        """A frame waits until its case has a folder."""

        def is_ready() -> bool:
            return bool(self._waiting) and self._waiting[0][0].case in self._folders

        with self._changed:
            self._changed.wait_for(lambda: is_ready() or self._is_closed)
            return self._waiting.popleft() if is_ready() else None


def _check_room(folder: Path) -> None:
    disk = shutil.disk_usage(folder)
    if disk.free < min(SPARED_MB << 20, SPARED_SHARE * disk.total):
        raise OSError(None, "the disk is nearly full")
