"""Tables as spreadsheets save them, and CSV that a spreadsheet will not take for formulas."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from ...stream import InputError
from .delimited import read_delimited
from .grid import HEADING_ROWS, MAX_CELLS, MAX_SHEET_MB, TOO_MANY_CELLS, Grid

SHEET_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"})
BLANKS = {"", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}  # but Na and Nan are names
BLANKS |= {"None", "<NA>", "NaT", "\N{EN DASH}", "\N{EM DASH}"}
EXTRA_CELLS = "more cells than the heading has; put quotes around a cell with a comma"
_FORMULA = r"[=+\-@\t\r]"
_GUARD_OF_FORMULA = re.compile(f"^'(?={_FORMULA})")
_SPREADSHEET_ERROR = re.compile(r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|##+)")
_LISTED_ROWS = 20

# How many of the columns that are sought a row names. It is 0 for a row that cannot be the heading.
CountColumns = Callable[[Sequence[str]], int]


@dataclass
class Sheet:
    grid: Grid
    heading: int  # the index of the row that names the columns, or of the lower one of two
    headings: list[str]  # as they are written
    columns: list[str]  # the name that each is known by, which is blank for one that is not used
    notices: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[list[str]]:
        """All of them, as they were written."""
        return self.grid.rows

    def body(self) -> list[int]:
        """The index of each visible row below the heading that has any cell. Pasted tables repeat the heading."""
        below = range(self.heading + 1, len(self.rows))
        filled = (at for at in below if "".join(self.rows[at]).strip() and self.rows[at] != self.rows[self.heading])
        return [at for at in filled if at not in self.grid.hidden_rows]

    def records(self) -> dict[int, dict[str, str]]:
        return {index: self.cells(index) for index in self.body()}

    def cells(self, index: int) -> dict[str, str]:
        return {name: _unguarded(cell) for name, cell in zip(self.columns, self.rows[index], strict=False) if name}

    def text(self, index: int, place: int) -> str:
        """One cell, which is empty if it says that it has no value."""
        text = _unguarded(self.rows[index][place]) if place < len(self.rows[index]) else ""
        return "" if text in BLANKS else text

    def note_left_out(self, indices: Sequence[int], reason: str) -> None:
        more = f" and {len(indices) - _LISTED_ROWS} more" if len(indices) > _LISTED_ROWS else ""
        self.notices.append(f"Left out, as {reason}: {name_rows(indices[:_LISTED_ROWS])}{more}.")

    def has_extra_cells(self, index: int) -> bool:
        return bool("".join(self.rows[index][len(self.columns) :]).strip())

    def doubt(self, index: int, place: int) -> str | None:
        """Why this cell cannot be used, if its text is not to be trusted."""
        if (index, place) in self.grid.doubts:
            return self.grid.doubts[index, place]
        if _SPREADSHEET_ERROR.fullmatch(text := self.text(index, place)):
            return f"it holds the spreadsheet's error {text}; mend its formula"
        return None


class _Heading(NamedTuple):
    row: int
    cells: list[str]
    known_columns: int


def plain_heading(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()).casefold())


def name_rows(indices: Sequence[int]) -> str:
    listed = ", ".join(str(index + 1) for index in indices)
    return f"rows {listed}" if len(indices) > 1 else f"row {listed}"


def give_notices(path: Path, sheet: Sheet) -> None:
    for notice in sheet.notices:
        warnings.warn(f"{path}: {notice}", stacklevel=1)


def read_sheet(path: Path, key: str, used: Sequence[str] = ()) -> Sheet:
    """A table of a fixed layout. Its heading has a cell that says `key`, and the columns in `used` are checked too."""
    sheet = find_sheet(path, lambda row: int(key in map(plain_heading, row)), f"no row names a column `{key}`")
    check_cells(path, sheet, [key, *used])
    give_notices(path, sheet)
    return sheet


def check_cells(path: Path, sheet: Sheet, used: Sequence[str]) -> None:
    """Refuse the first row that has too many cells, or a doubtful one in these columns."""
    places = [place for place, name in enumerate(sheet.columns) if name in used]
    for index in sheet.body():
        if sheet.has_extra_cells(index):
            raise InputError(f"{path}: row {index + 1}: {EXTRA_CELLS}")
        for place in places:
            if doubt := sheet.doubt(index, place):
                raise InputError(f"{path}: row {index + 1}, {sheet.columns[place]}: {doubt}")


def find_sheet(path: Path, count_columns: CountColumns, lack: str, encoding: str | None = None) -> Sheet:
    """The table in a file, which is known by its heading. `lack` is what to say if there is none."""
    try:
        with path.open("rb") as file:
            content = file.read((MAX_SHEET_MB << 20) + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        if len(content) > MAX_SHEET_MB << 20:
            raise InputError(f"over the limit of {MAX_SHEET_MB} MB for a table")
        if path.suffix.lower() in (".xls", ".ods"):
            raise InputError("save it as .xlsx or .csv")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _sheet_in_workbook(content, count_columns, lack)
        return sheet_in_text(content, count_columns, lack, encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def sheet_in_text(content: bytes, count_columns: CountColumns, lack: str, encoding: str | None) -> Sheet:
    def heading_width(rows: list[list[str]]) -> int:
        heading = _find_heading(rows, count_columns)
        return len(heading.cells) if heading else 0

    grid = read_delimited(content, encoding, heading_width)
    if not (heading := _find_heading(grid.rows, count_columns)):
        raise InputError(lack)
    return _sheet(grid, heading)


def _sheet_in_workbook(content: bytes, count_columns: CountColumns, lack: str) -> Sheet:
    from .workbook import read_workbook  # Here, as openpyxl takes longer to load than a short video does to analyse.

    grids, hidden_titles = read_workbook(content)
    found = [(grid, heading) for grid in grids if (heading := _find_heading(grid.rows, count_columns))]
    if not found:
        raise InputError(lack + (f". Hidden worksheets are not read: {quoted(hidden_titles)}" if hidden_titles else ""))

    # A codebook or a list of choices names one column in a row, and a template has nothing below its heading.
    merits = [(heading.row + 1 < len(grid.rows), heading.known_columns > 1) for grid, heading in found]
    best = [one for one, merit in zip(found, merits, strict=True) if merit == max(merits)]
    if len(best) > 1:
        titles = quoted(grid.title for grid, _ in best)
        raise InputError(f"the worksheets {titles} each hold such a table; hide all but one, or save that one as CSV")
    sheet = _sheet(*best[0])
    if others := [grid.title for grid, _ in found if grid is not sheet.grid]:
        sheet.notices.append(f"The worksheet `{sheet.grid.title}` was read, and not {quoted(others)}.")
    if hidden := [at for at, row in enumerate(sheet.rows) if at in sheet.grid.hidden_rows and any(row)]:
        sheet.note_left_out(hidden, "hidden or filtered out")
    return sheet


def _sheet(grid: Grid, heading: _Heading) -> Sheet:
    if len(grid.rows) * len(heading.cells) > MAX_CELLS:
        raise InputError(TOO_MANY_CELLS)
    return Sheet(grid, heading.row, heading.cells, [plain_heading(cell) for cell in heading.cells])


def _find_heading(rows: list[list[str]], count_columns: CountColumns) -> _Heading | None:
    """The first row that names several columns. One that names a single column may be only a title."""
    best, best_merit = None, (0, False)
    for index, row in enumerate(rows[:HEADING_ROWS]):
        if known := count_columns(row):
            merit = min(known, 2), sum(map(bool, row)) > 1
            if merit > best_merit:
                best, best_merit = _Heading(index, list(row), known), merit
            if known > 1:
                break
    if best and best.row + 1 < len(rows):
        # A heading may have two rows, as where `Capsulorhexis` spans `start` and `end`.
        lower = rows[best.row + 1]
        joined = _join_headings(best.cells, lower)
        if count_columns(joined) > best.known_columns and not any(re.match(r"\s*\d", cell) for cell in lower):
            return _Heading(best.row + 1, joined, count_columns(joined))
    return best


def _join_headings(upper: list[str], lower: list[str]) -> list[str]:
    """The lower heading stands for both, unless it recurs under several groups."""
    joined, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        if below and lower.count(below) > 1:
            joined.append(f"{group} {below}")
        else:
            joined.append(below or above)
    return joined


def quoted(names: Iterable[str]) -> str:
    """For a message, on one line and without the control characters that a terminal would obey."""
    return ", ".join(f"`{printable(name)}`" for name in names)


def printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _unguarded(cell: str) -> str:
    """The inverse of `as_text`."""
    return _GUARD_OF_FORMULA.sub("", cell.strip())


def as_text(value: object) -> str:
    """A cell that stays text: a spreadsheet would run one that begins as a formula does."""
    if isinstance(value, str):
        return f"'{value}" if re.match(_FORMULA, value.lstrip(" ")) else value
    return "" if value is None else str(value)


def csv_bytes(rows: Iterable[Sequence[str]], delimiter: str = ",", encoding: str = "utf-8-sig") -> bytes:
    """By default with a byte order mark, which Excel needs to read UTF-8."""
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    try:
        return text.getvalue().encode(encoding)
    except UnicodeEncodeError as error:
        line = error.object[: error.start].rpartition("\n")[2]
        if unicodedata.category(character := error.object[error.start]) == "Cs":
            raise InputError(f"{line}...: this file's name is not valid Unicode; rename the file") from None
        raise InputError(f"{character!r} cannot be written in {encoding}; save the table as CSV UTF-8") from None


def table_bytes(records: Sequence[dict[str, Any]], columns: Sequence[str]) -> bytes:
    return csv_bytes([columns, *([as_text(record.get(name)) for name in columns] for record in records)])
