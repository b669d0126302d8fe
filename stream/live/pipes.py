"""Lines of JSON over a child's standard input and output, and the child's end of them.

The end of standard input is the order to stop, so a child also stops when its supervisor is killed.
"""

import contextlib
import json
import logging
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import IO

from pydantic import BaseModel

from ..log import start_log

log = logging.getLogger(__name__)

BEAT_S = 0.1


class Sender:
    """Never blocks, even on a frozen reader: a message that still waits is replaced by the next, unless it is kept."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._waiting: deque[tuple[BaseModel | None, bool]] = deque()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def send(self, message: BaseModel, keep: bool = False) -> None:
        with self._changed:
            if self._waiting and not self._waiting[-1][1]:
                self._waiting.pop()
            self._waiting.append((message, keep))
            self._changed.notify()

    def close(self, wait_s: float = 0) -> None:
        """After all that waits."""
        with self._changed:
            self._waiting.append((None, True))
            self._changed.notify()
        self._thread.join(wait_s)

    def _write(self) -> None:
        # A reader that has died is noticed by the end of its own lines.
        with contextlib.suppress(OSError), self._pipe:
            while message := self._next():
                # Not pydantic's own JSON, which refuses a file name that is not valid Unicode.
                self._pipe.write(json.dumps(message.model_dump(), default=str).encode() + b"\n")
                self._pipe.flush()

    def _next(self) -> BaseModel | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            return self._waiting.popleft()[0]


class Tie[Order: BaseModel]:
    """A child's tie to its supervisor. `order` is always the newest."""

    def __init__(self, kind: type[Order]) -> None:
        self._kind = kind
        self.order = kind.model_validate(json.loads(sys.stdin.buffer.readline() or sys.exit()))
        self.stop = threading.Event()
        self.reports = Sender(sys.stdout.buffer)
        self._beat_at = 0.0

    def listen(self) -> None:
        """Call it once all libraries are loaded: on Windows a read of standard input can block their loading."""
        threading.Thread(target=self._read, daemon=True).start()

    def is_time_to_report(self) -> bool:
        """Reports are also the heartbeat, so they must come from the loop that does the work."""
        if is_time := time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + BEAT_S
        return is_time

    def _read(self) -> None:
        try:
            for line in sys.stdin.buffer:
                if line.endswith(b"\n"):
                    self.order = self._kind.model_validate(json.loads(line))
        finally:
            self.stop.set()


def run_child[Order: BaseModel](kind: type[Order], main: Callable[[Tie[Order]], None]) -> None:
    start_log()
    tie = Tie(kind)
    try:
        main(tie)
    except Exception:
        log.exception("A process of the monitor failed.")
    finally:
        tie.reports.close(wait_s=1)
        # Without waiting for threads, which may be blocked in FFmpeg or on standard input.
        os._exit(0)
