"""A child process and its tie to the supervisor: an order on standard input, reports on standard output.

The end of standard input is the order to stop, so a child also stops when its supervisor is killed.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from queue import SimpleQueue
from typing import TypeVar

from pydantic import BaseModel

from .wire import Report

Order = TypeVar("Order", bound=BaseModel)


class Child:
    """The supervisor's end."""

    def __init__(self, name: str) -> None:
        self.name = name
        # None follows the last report.
        self.reports: SimpleQueue[Report | None] = SimpleQueue()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            # Ctrl-C must reach only the supervisor, which stops the others in order. Each system ignores one of these.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def order(self, order: BaseModel) -> None:
        assert self.process.stdin
        # A child that has died is noticed by the end of its reports.
        with contextlib.suppress(OSError, ValueError):
            self.process.stdin.write(_line(order))

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def kill(self) -> None:
        self.stop()
        self.process.kill()
        self.process.wait()

    def _listen(self) -> None:
        assert self.process.stdout
        try:
            with self.process.stdout as lines:
                for line in lines:
                    self.reports.put(Report.model_validate(json.loads(line)))
        finally:
            self.reports.put(None)


def _line(message: BaseModel) -> bytes:
    # Not pydantic's own JSON, which refuses a file name that is not valid Unicode.
    return json.dumps(message.model_dump(), default=str).encode() + b"\n"


def take_order(kind: type[Order]) -> Order:
    line = sys.stdin.buffer.readline()
    if not line:
        sys.exit()
    return kind.model_validate(json.loads(line))


def report(message: Report) -> None:
    # With the supervisor gone, the case must still be finished.
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), _line(message))


def stop_signal() -> threading.Event:
    stop = threading.Event()

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=wait, daemon=True).start()
    return stop
