"""Appends to a case folder as the case runs, a whole line at a time, so that a crash loses at most one line."""

import contextlib
import csv
import json
import re
import uuid
from datetime import datetime
from pathlib import Path
from typing import TextIO

from ...configs import MeasureSettings
from ..bundle import Networks
from ..engine.scoring import Clip
from ..engine.track import COLUMNS, TrackedFrame
from ..errors import InputError
from .record import CLIPS, DROPS, FRAMES, HEADER, SUMMARY, Case, Header, ModelRecord

_DIGITS = {"frame": ".0f", "time_s": ".6f"}
_ROW = ",".join(f"%{_DIGITS.get(name, '.0f' if name.endswith('_id') else '.6g')}" for name in COLUMNS) + "\n"


class CaseWriter:
    def __init__(self, out: Path, name: str, source: str, networks: Networks, settings: MeasureSettings) -> None:
        self.folder = _new_folder(out, name)
        header = Header(
            id=uuid.uuid4().hex[:12],
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            # A file's name need not be valid Unicode.
            source=source.encode(errors="replace").decode(),
            provider=networks.provider,
            model=ModelRecord.of(networks.bundle),
            measures=settings,
        )
        self._frames = self._table(FRAMES, COLUMNS)
        self._drops = self._table(DROPS, ("frame", "time_s", "reason"))
        self._clips = self._table(CLIPS, (*Clip._fields, "notice"))
        self._notice = header.model.notice
        _write_whole(self.folder / HEADER, header.model_dump_json(indent=2))

    def add_frame(self, frame: TrackedFrame) -> None:
        self._frames.write(_ROW % tuple(frame.row()))

    def add_drop(self, index: int, time_s: float, reason: str) -> None:
        csv.writer(self._drops, lineterminator="\n").writerow([index, f"{time_s:.6f}", reason])

    def add_clip(self, clip: Clip) -> None:
        csv.writer(self._clips, lineterminator="\n").writerow([*clip, self._notice])

    def close(self) -> None:
        for table in (self._frames, self._drops, self._clips):
            table.close()

    def add_summary(self, case: Case) -> None:
        # The folder may move, so the summary does not say where it is.
        _write_whole(self.folder / SUMMARY, json.dumps(case | {"folder": None}, indent=2, allow_nan=False))

    def _table(self, name: str, columns: tuple[str, ...]) -> TextIO:
        table = (self.folder / name).open("w", buffering=1, encoding="utf-8", newline="\n")
        table.write(",".join(columns) + "\n")
        return table


def _new_folder(out: Path, name: str) -> Path:
    """Never one that exists: a second run of the same video gets a number."""
    name = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "case"
    folder, attempt = out / name, 1
    try:
        out.mkdir(parents=True, exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                return folder
            attempt += 1
            folder = out / f"{name}-{attempt}"
    except OSError as error:
        raise InputError(f"{out}: cannot hold cases: {error.strerror}") from None


def _write_whole(path: Path, text: str) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(text + "\n", "utf-8")
    partial.replace(path)
