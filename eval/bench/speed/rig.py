"""Runs a command as a user would, and takes its time and its processes' memory."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from ....stream import InputError

SAMPLE_S = 0.2
Row = dict[str, Any]


@dataclass
class Timing:
    seconds: float
    peak_mb: int  # resident, of all its processes together
    records: list[Row] = field(default_factory=list)  # the JSON that it printed

    def row(self, what: str, given: str, **figures: object) -> Row:
        return {"what": what, "input": given, "seconds": round(self.seconds, 2), "peak_mb": self.peak_mb, **figures}


@dataclass(frozen=True)
class Rig:
    folder: Path  # keeps the inputs for the next run
    scratch: Path
    is_quick: bool = False
    device: str = "auto"
    peer: Path | None = None
    jigsaws: Path | None = None

    def rhexis(self, *arguments: object, meanwhile: Callable[[subprocess.Popen[str]], None] | None = None) -> Timing:
        return self.run(sys.executable, "-m", "rhexis.cli", *arguments, meanwhile=meanwhile)

    def call(self, function: Callable[..., object], *arguments: object) -> Timing:
        """In a process of its own. The function gets the arguments as text, and returns a row."""
        code = f"from {function.__module__} import {function.__name__} as f; print(json.dumps(f(*sys.argv[1:])))"
        return self.run(sys.executable, "-c", f"import json, sys; {code}", *arguments)

    def run(self, *command: object, meanwhile: Callable[[subprocess.Popen[str]], None] | None = None) -> Timing:
        """`meanwhile` may read the command's first messages, and must see to it that the command ends."""
        peaks = [0]
        with tempfile.TemporaryFile("w+", encoding="utf-8") as out:
            started, words = time.perf_counter(), list(map(str, command))
            process = subprocess.Popen(words, cwd=self.scratch, stdout=out, stderr=subprocess.PIPE, encoding="utf-8")
            threading.Thread(target=_follow_memory, args=(process, peaks), daemon=True).start()
            try:
                if meanwhile:
                    meanwhile(process)
                messages = process.communicate()[1]
            finally:
                process.kill()
            seconds = time.perf_counter() - started
            if process.returncode:
                raise InputError(f"{' '.join(words[1:])}: it failed: {messages[-500:].strip()}")
            out.seek(0)
            return Timing(seconds, round(max(peaks) / 2**20), [json.loads(line) for line in out if line[0] == "{"])


def page_of(process: subprocess.Popen[str]) -> str:
    """Waits for the address that a command with a page prints."""
    assert process.stderr
    for line in process.stderr:
        if "http://" in line:
            return line.split()[-1]
    raise InputError(f"{process.args}: it ended without a page")


def best_of(count: int, work: Callable[[], object]) -> float:
    """In seconds."""
    times_s = []
    for _ in range(count):
        started = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - started)
    return min(times_s)


def _follow_memory(process: subprocess.Popen[str], peaks: list[int]) -> None:
    with suppress(psutil.Error):
        root, pause_s = psutil.Process(process.pid), 0.01
        while process.returncode is None:
            with suppress(psutil.Error):
                peaks[0] = max(peaks[0], sum(one.memory_info().rss for one in (root, *root.children(recursive=True))))
            time.sleep(pause_s := min(1.2 * pause_s, SAMPLE_S))
