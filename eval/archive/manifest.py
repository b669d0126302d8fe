"""A manifest's rows, checked, and gathered into operations."""

import datetime
import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...stream import InputError
from ...stream.engine.marks import MAX_NAME, seconds, tidy_name
from ...stream.video import VIDEO_SUFFIXES, redact
from .columns import COLUMNS, read_renamed
from .dates import DateColumn
from .sheet import Sheet

BLANKS = {"", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}  # but Na and Nan are names
_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
_LISTED_FAULTS = 500


@dataclass(frozen=True)
class Entry:
    index: int  # of its row in the sheet
    video: Path
    start_s: float | None  # both count from this video's start
    end_s: float | None
    surgeon: str | None
    date: datetime.date | None
    skip: bool
    cells: dict[str, str]

    @property
    def is_marked(self) -> bool:
        return self.start_s is not None or self.end_s is not None


@dataclass
class Operation:
    """The rows that share a `case`, or else a video. Its videos are one timeline, in the order of their rows."""

    case: str | None
    videos: list[Path]
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_skipped(self) -> bool:
        return bool(self.entries) and all(entry.skip for entry in self.entries)


class Table:
    """A manifest's cells, and every fault that has been found in them."""

    def __init__(self, path: Path, columns: Sequence[str] = ()) -> None:
        """`columns` are as `--column` takes them."""
        self.path, self.sheet = path, read_renamed(path, columns)
        self.rows = self.sheet.records()
        self.faults: list[tuple[int, str]] = []  # with the index of the row
        _check_columns(path, self.sheet)

    def cell[Value](self, index: int, name: str, read: Callable[[str], Value]) -> Value | None:
        text = self.rows[index].get(name, "")
        try:
            return None if text in BLANKS else read(text)
        except InputError as error:
            self.faults.append((index, f"row {index + 1}, {name}: {error}"))
            return None

    def fault(self, indices: Iterable[int], cause: object) -> None:
        rows = sorted(set(indices))
        self.faults.append((rows[0], f"{name_rows(rows)}: {cause}"))

    def refuse_faults(self) -> None:
        refuse(self.path, [text for _, text in sorted(dict.fromkeys(self.faults), key=lambda fault: fault[0])])


def name_rows(indices: Sequence[int]) -> str:
    return f"row{'s' * (len(indices) > 1)} {', '.join(str(index + 1) for index in indices)}"


def read_manifest(path: Path, columns: Sequence[str] = ()) -> tuple[Sheet, list[Operation]]:
    operations = operations_of(table := Table(path, columns))
    table.refuse_faults()
    return table.sheet, operations


def operations_of(table: Table) -> list[Operation]:
    """Less the rows whose video is not found."""
    sheet, cell = table.sheet, table.cell
    dates = DateColumn(cells.get("date", "") for cells in table.rows.values())

    def time_s(text: str) -> float:
        if sheet.delimiter and re.fullmatch(rf"[1-9]{',' if sheet.delimiter != ';' else '[.]'}\d\d\d", text):
            raise InputError(f"{text!r} could be thousands or a fraction; write it as minutes:seconds")
        return seconds(text)

    operations: dict[str | Path, Operation] = {}
    for index, cells in table.rows.items():
        if "".join(sheet.rows[index][len(sheet.columns) :]).strip():
            table.fault([index], "more cells than the heading has; put quotes around a cell with a comma")
            continue
        if cells.get("video", "") in BLANKS:
            table.fault([index], "it names no video")
        video = cell(index, "video", lambda text: _video(table.path.parent, text))
        times_s = cell(index, "start", time_s), cell(index, "end", time_s)
        whose = cell(index, "surgeon", read_name), cell(index, "date", dates.read)
        skip, case = bool(cell(index, "skip", yes_or_no)), cell(index, "case", str)
        if video:
            operation = operations.setdefault(case.casefold() if case else video.resolve(), Operation(case, []))
            video = next((known for known in operation.videos if known.samefile(video)), video)
            operation.videos += [video] * (video not in operation.videos)
            operation.entries.append(Entry(index, video, *times_s, *whose, skip, cells))
    return list(operations.values())


def relative_to_manifest(file: Path, manifest: Path) -> str:
    """A file's name as this manifest would hold it."""
    with suppress(ValueError):  # On Windows, it may lie on another drive.
        return Path(os.path.relpath(file.absolute(), manifest.parent.resolve())).as_posix()
    return str(file.absolute())


def refuse(path: Path, faults: list[str]) -> None:
    """All at once, if there are any."""
    if faults:
        more = [f"and {len(faults) - _LISTED_FAULTS} more"] * (len(faults) > _LISTED_FAULTS)
        raise InputError(("\n  " if faults[1:] else " ").join([f"{path}:", *faults[:_LISTED_FAULTS], *more]))


def _check_columns(path: Path, sheet: Sheet) -> None:
    """Marks under another name would be ignored, and whole operations measured in their place."""
    faults = [f"two columns are named `{name}`" for name in COLUMNS if sheet.columns.count(name) > 1]
    for name in {"start", "end"} - set(sheet.columns):
        alike = (column for column in sheet.columns if re.search(rf"(?<![a-z]){name}(?![a-z])|^{name}time", column))
        faults += [f"name the column `{column}` just `{name}`, or without that word" for column in alike]
    refuse(path, faults)


def _video(folder: Path, text: str) -> Path:
    """Relative to the manifest, with either system's slashes, and with or without its suffix."""
    path = folder / text.replace("\\", "/")
    try:
        if path.is_file():
            return path
        alike = [one for one in path.parent.glob(f"{glob.escape(path.name)}.*") if one.stem == path.name]
    except OSError, ValueError:
        alike = []
    if len(videos := [one for one in alike if one.suffix.lower() in VIDEO_SUFFIXES]) != 1:
        raise InputError(f"{redact(text)}: " + ("several videos have this name" if videos else "there is no such file"))
    return videos[0]


def read_name(text: str) -> str | None:
    if len(text) > MAX_NAME:
        raise InputError(f"over the limit of {MAX_NAME} characters")
    return tidy_name(text)


def yes_or_no(text: str) -> bool:
    if text.casefold() not in _YES | _NO:
        raise InputError(f"expected yes or no, got {text!r}")
    return text.casefold() in _YES
