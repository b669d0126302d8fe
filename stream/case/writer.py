"""Appends to a case folder as the case runs, a line at a time, so that a crash loses at most one line."""

import contextlib
import csv
import io
import json
import logging
import os
import re
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from ..engine.marks import Marks
from ..engine.scoring import Clip
from ..engine.track import COLUMNS, TrackedFrame
from ..errors import InputError, SaveError
from ..files import make_private_folder, write_whole
from ..files.permissions import private_file_mode
from .reader import read_header, reading
from .record import CLIPS, DROPS, FRAMES, HEADER, MARKS, SUMMARY, Case, Header
from .tables import count_rows, last_rows

log = logging.getLogger(__name__)

_DIGITS = {"frame": ".0f", "time_s": ".6f"}
_ROW = ",".join(f"%{_DIGITS.get(name, '.0f' if name.endswith('_id') else '.6g')}" for name in COLUMNS) + "\n"
_HEADINGS = {FRAMES: COLUMNS, DROPS: ("frame", "time_s", "reason"), CLIPS: (*Clip._fields, "notice")}
RETRY_S = 0.5
MAX_UNSAVED_BYTES = 64 << 20  # over an hour of frames


class CaseWriter:
    """Safe on any thread. It never raises: what the disk refuses waits in memory, and `fault` says why."""

    def __init__(self, out: Path, name: str, header: Header) -> None:
        self.header = header
        self.folder: Path | None = None
        self.fault: str | None = None
        self.analysed = self.dropped = 0
        self.last: tuple[int, float] | None = None  # the number and time of the last frame, analysed or dropped
        self._out, self._name = out, name
        self._lock = threading.RLock()
        self._tables: dict[str, io.FileIO] = {}
        self._unsaved_lines = {name: bytearray(_csv_line(heading)) for name, heading in _HEADINGS.items()}
        self._unsaved_records: dict[str, Mapping[str, Any]] = {HEADER: header.model_dump()}
        self._retry_at = 0.0
        self._has_given_up = False

    @classmethod
    def reopen(cls, folder: Path) -> Self:
        """To go on with a case whose process died."""
        writer = cls(folder.parent, folder.name, read_header(folder))
        writer.folder = folder
        writer._unsaved_records.clear()
        with reading(folder):
            (folder / SUMMARY).unlink(missing_ok=True)
            for name, heading in writer._unsaved_lines.items():
                if _cut_unfinished_line(folder / name):
                    heading.clear()
            writer.analysed, writer.dropped = count_rows(folder / FRAMES), count_rows(folder / DROPS)
            writer.last = max(last_rows(folder / FRAMES) + last_rows(folder / DROPS), default=None)
        return writer

    def add_frame(self, frame: TrackedFrame) -> None:
        self.analysed, self.last = self.analysed + 1, (frame.index, frame.time_s)
        self._append(FRAMES, (_ROW % tuple(frame.row())).encode())

    def add_drop(self, index: int, time_s: float, reason: str) -> None:
        self.dropped, self.last = self.dropped + 1, (index, time_s)
        self._append(DROPS, _csv_line([index, f"{time_s:.6f}", reason]))

    def add_clip(self, clip: Clip) -> None:
        self._append(CLIPS, _csv_line([*clip, self.header.model.notice]))

    def set_marks(self, marks: Marks) -> None:
        self._put(MARKS, marks.model_dump())

    def set_summary(self, case: Case) -> None:
        self._put(SUMMARY, portable(case))

    def save(self) -> None:
        """Write all that waits."""
        with self._lock:
            try:
                self.folder = self.folder or new_folder(self._out, self._name)
                # Before the header, so that a folder which has one has its tables too.
                for name in _HEADINGS.keys() - self._tables.keys():
                    self._tables[name] = io.FileIO(self.folder / name, "ab", opener=_open_private)
                for name, record in list(self._unsaved_records.items()):
                    # Waiting for the disk here would hold up the frames.
                    write_whole(self.folder / name, record_bytes(record), private=True, durable=False)
                    del self._unsaved_records[name]
                for name, lines in self._unsaved_lines.items():
                    while lines:
                        del lines[: self._tables[name].write(lines)]
                self.fault = self.fault if self._has_given_up else None
            except (OSError, SaveError) as error:
                if not self.fault:
                    log.error("Case %s cannot be saved.", self.header.id, exc_info=True)
                self.fault, self._retry_at = error.strerror or type(error).__name__, time.monotonic() + RETRY_S
                self._has_given_up |= sum(map(len, self._unsaved_lines.values())) > MAX_UNSAVED_BYTES

    def close(self) -> None:
        with self._lock:
            while self._tables:
                with contextlib.suppress(OSError):
                    self._tables.popitem()[1].close()
            # If not even the header could be saved, the folder holds only empty tables, and should not keep the name.
            if self.folder and HEADER in self._unsaved_records:
                with contextlib.suppress(OSError):
                    for name in _HEADINGS:
                        (self.folder / name).unlink(missing_ok=True)
                    self.folder.rmdir()

    def _append(self, table: str, line: bytes) -> None:
        with self._lock:
            if not self._has_given_up:
                self._unsaved_lines[table] += line
            if time.monotonic() >= self._retry_at:
                self.save()

    def _put(self, name: str, record: Mapping[str, Any]) -> None:
        with self._lock:
            self._unsaved_records[name] = record
            self.save()


def check_holds_cases(out: Path) -> None:
    """Refuse a folder that never could, without making it."""
    nearest = next(
        folder
        for folder in (out.absolute(), *out.absolute().parents)
        if os.path.lexists(folder) or folder == folder.parent
    )
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{out}: cannot hold cases: {nearest} is not a folder that can be written to")


def portable(case: Case) -> dict[str, Any]:
    """The folder may move, so a stored summary does not say where it is."""
    return {**case, "folder": None}


def record_bytes(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, indent=2, allow_nan=False, default=str).encode() + b"\n"


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, private_file_mode())


def _csv_line(cells: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def _cut_unfinished_line(path: Path) -> int:
    """Returns the size that is left."""
    with path.open("r+b") as table:
        start = table.seek(max(0, path.stat().st_size - 4096))
        return table.truncate(start + table.read().rfind(b"\n") + 1)


def folder_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "case"


def new_folder(out: Path, name: str) -> Path:
    """Never one that exists: a second run of the same video gets a number."""
    name = folder_name(name)
    folder, attempt = out / name, 1
    make_private_folder(out)
    while True:
        with contextlib.suppress(FileExistsError):
            make_private_folder(folder, exist_ok=False)
            return folder
        attempt += 1
        folder = out / f"{name}-{attempt}"
