"""A child process as its supervisor sees it: given orders, heard from, and replaced when it dies or hangs."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from queue import SimpleQueue
from typing import IO

from pydantic import BaseModel

from .pipes import BEAT_S, Sender

START_S, HANG_S = 60.0, 1.5
# One that hangs before it has beaten this often may only be slow, and the next is given twice as long.
FEW_BEATS, LONGEST_HANG_S = 5, 24.0


class Child[Report: BaseModel]:
    def __init__(self, name: str, kind: type[Report]) -> None:
        self.name, self._kind = name, kind
        self._hang_s = HANG_S
        self._start()

    def order(self, order: BaseModel) -> None:
        if order != self._order:
            self._order = order
            self._orders.send(order)

    def news(self) -> list[Report]:
        """Call it often. It keeps `report`, `silent_s` and `has_ended` true."""
        now = time.monotonic()
        # Only time in which the supervisor itself ran counts, or a machine that had slept would look hung.
        self.silent_s, self._asked_at = self.silent_s + min(now - self._asked_at, BEAT_S), now
        lines = [self._lines.get() for _ in range(self._lines.qsize())]
        self.has_ended |= b"" in lines
        reports = [self._kind.model_validate(json.loads(line)) for line in lines if line.endswith(b"\n")]
        if reports:
            self.report, self.silent_s, self._beats = reports[-1], 0.0, self._beats + len(reports)
        return reports

    @property
    def fault(self) -> str | None:
        if self.has_ended:
            return f"the {self.name} process ended unexpectedly"
        return f"the {self.name} process hung" if self.silent_s > (self._hang_s if self.report else START_S) else None

    def restart(self) -> None:
        if self._beats >= FEW_BEATS:
            self._hang_s = HANG_S
        elif self.silent_s > self._hang_s:
            self._hang_s = min(2 * self._hang_s, LONGEST_HANG_S)
        self.kill()
        self._start()

    def stop(self) -> None:
        self._orders.close()

    def kill(self) -> None:
        self.stop()
        self._process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):  # A device's driver can hold even a killed process.
            self._process.wait(0.5)

    def _start(self) -> None:
        self.report: Report | None = None
        self.silent_s, self.has_ended, self._beats = 0.0, False, 0
        self._order: BaseModel | None = None
        self._asked_at = time.monotonic()
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{self.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C must reach only the supervisor, which stops the others in order. Each system ignores one of these.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._orders = Sender(self._process.stdin)
        threading.Thread(target=_listen, args=(self._process.stdout, self._lines), daemon=True).start()


def _listen(pipe: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")
