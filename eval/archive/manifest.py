"""A manifest's rows, checked, and gathered into operations."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...stream import InputError
from ...stream.engine.marks import MAX_NAME, name_key, tidy_name
from .delimited import ENCODING_REMEDY
from .marked_times import MarkedTimes
from .operations import Entry, Operation, check_cases
from .sheet import BLANKS, EXTRA_CELLS, Sheet, give_notices, name_rows
from .table import Table, refuse

__all__ = ["name_rows", "operations_of", "read_manifest", "read_name", "refuse", "relative_to_manifest"]

# What the punctuation of a name can be, beyond ASCII.
_NAME_MARKS = "\N{RIGHT SINGLE QUOTATION MARK}\N{EN DASH}\N{MIDDLE DOT}\N{ACUTE ACCENT}\N{DEGREE SIGN}"


def read_manifest(
    path: Path, columns: Sequence[str] = (), encoding: str | None = None
) -> tuple[Sheet, list[Operation]]:
    table = Table(path, columns, encoding)
    operations = operations_of(table)
    table.refuse_faults()
    give_notices(path, table.sheet)
    return table.sheet, operations


def operations_of(table: Table) -> list[Operation]:
    """Less the rows whose video is not found."""
    times = MarkedTimes(table)
    dates = table.date_column()
    is_assumed = table.sheet.grid.is_encoding_assumed
    operations: dict[str | Path, Operation] = {}
    # One file may be named in several ways, and the first stands for all.
    videos: dict[tuple[str | Path, Path], Path] = {}
    for index, cells in table.rows.items():
        if table.sheet.has_extra_cells(index):
            table.fault([index], EXTRA_CELLS)
            continue
        if cells.get("video", "") in BLANKS:
            table.fault([index], "it names no video")
        video = table.cell(index, "video", table.files.find)
        start_s, end_s = times.of_row(index)
        surgeon = table.cell(index, "surgeon", partial(read_name, is_encoding_assumed=is_assumed))
        date = table.cell(index, "date", dates.read)
        case = table.cell(index, "case", tidy_name)
        if video:
            file = video.resolve()
            key = name_key(case) or file
            operation = operations.setdefault(key, Operation(case, []))
            if (key, file) not in videos:
                videos[key, file] = video
                operation.videos.append(video)
            entry = Entry(index, videos[key, file], start_s, end_s, surgeon, date, index in table.skipped, cells)
            operation.entries.append(entry)
    if is_assumed:
        table.sheet.notices.append(
            f"It is not UTF-8, and was read as Windows-1252. If that is wrong, {ENCODING_REMEDY}."
        )
    check_cases(table, list(operations.values()))
    return list(operations.values())


def relative_to_manifest(file: Path, manifest: Path) -> str:
    """A file's name as this manifest would hold it."""
    with suppress(ValueError):  # On Windows, it may lie on another drive.
        return Path(os.path.relpath(file.absolute(), manifest.parent.resolve())).as_posix()
    return str(file.absolute())


def read_name(text: str, is_encoding_assumed: bool = False) -> str | None:
    name = tidy_name(text)
    if name and len(name) > MAX_NAME:
        raise InputError(f"over the limit of {MAX_NAME} characters")
    # A garbled name would be stored, and would part a surgeon's cases from their others.
    if name and is_encoding_assumed and not _is_western_name(name):
        raise InputError(f"{name!r} does not read as a name in Windows-1252; {ENCODING_REMEDY}")
    return name


def _is_western_name(name: str) -> bool:
    """It has no symbols, no word of accented letters alone, and no accented capital among small letters."""
    if not all(letter.isascii() or letter.isalpha() or letter in _NAME_MARKS for letter in name):
        return False
    for word in re.findall(r"[^\W\d_]{2,}", name):
        has_odd_capital = not word.isupper() and any(letter.isupper() and not letter.isascii() for letter in word[1:])
        if has_odd_capital or not re.search("[A-Za-z]", word):
            return False
    return True
