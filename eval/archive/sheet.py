"""Tables as spreadsheets save them, and CSV that a spreadsheet will not take for formulas."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from ...stream import InputError

SHEET_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"})
MAX_SHEET_MB, MAX_ROWS, MAX_COLUMNS = 16, 100_000, 256
_FORMULA = r"[=+\-@\t\r]"


@dataclass
class Sheet:
    """`rows` are all of them, as they were written; `heading` is the index of the one that names the columns."""

    rows: list[list[str]]
    heading: int
    delimiter: str | None  # None for a workbook
    renamed: dict[int, str] = field(default_factory=dict)  # by the column's place

    @property
    def columns(self) -> list[str]:
        return [self.renamed.get(at, plain_heading(cell)) for at, cell in enumerate(self.rows[self.heading])]

    def records(self) -> dict[int, dict[str, str]]:
        """The cells of each row below the heading that has any, by its index. Pasted tables repeat the heading."""
        below = enumerate(self.rows[self.heading + 1 :], self.heading + 1)
        return {at: self.cells(at) for at, row in below if "".join(row).strip() and row != self.rows[self.heading]}

    def cells(self, index: int) -> dict[str, str]:
        texts = (re.sub(f"^'(?={_FORMULA})", "", cell.strip()) for cell in self.rows[index])
        return dict(zip(self.columns, texts, strict=False))


def plain_heading(text: str) -> str:
    return " ".join(text.split()).casefold()


def read_sheet(path: Path, key: str, advice: str = "") -> Sheet:
    """The heading is the first row with a cell that says `key`, which also tells the separator or the worksheet."""
    try:
        if path.stat().st_size > MAX_SHEET_MB << 20:
            raise InputError(f"{path}: over the limit of {MAX_SHEET_MB} MB for a table")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError(f"{path}: save it as .xlsx or .csv")
    is_workbook, found = path.suffix.lower() in (".xlsx", ".xlsm"), []
    for delimiter, rows in _worksheets(path, content) if is_workbook else _readings(path, content):
        heading = next((at for at, row in enumerate(rows) if key in map(plain_heading, row)), None)
        if heading is not None:
            found.append(Sheet(rows, heading, delimiter))
    if not found:
        raise InputError(f"{path}: no row names a column `{key}`{advice}")
    if is_workbook and len(found) > 1:
        raise InputError(f"{path}: {len(found)} worksheets have a column `{key}`; keep one, or save it as CSV")
    sheet = max(found, key=lambda sheet: len(sheet.columns))
    if len(sheet.rows) > MAX_ROWS:
        raise InputError(f"{path}: over the limit of {MAX_ROWS} rows")
    return sheet


def as_text(value: object) -> str:
    """A cell that stays text: a spreadsheet would run one that begins as a formula does."""
    if isinstance(value, str):
        return f"'{value}" if re.match(_FORMULA, value.lstrip(" ")) else value
    return "" if value is None else str(value)


def csv_bytes(rows: Iterable[Sequence[str]], delimiter: str = ",") -> bytes:
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    try:
        return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8.
    except UnicodeEncodeError as error:
        line = error.object[: error.start].rpartition("\n")[2]
        raise InputError(f"{line}...: this file's name is not valid Unicode; rename the file") from None


def table_bytes(records: Sequence[dict[str, Any]], columns: Sequence[str]) -> bytes:
    return csv_bytes([columns, *([as_text(record.get(name)) for name in columns] for record in records)])


def _readings(path: Path, content: bytes) -> list[tuple[str | None, list[list[str]]]]:
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8")
    try:
        return [
            (
                delimiter,
                list(csv.reader(io.StringIO(str(text), newline=""), delimiter=delimiter, skipinitialspace=True)),
            )
            for delimiter in ",;\t|"
        ]
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV table: {error}") from None


def _worksheets(path: Path, content: bytes) -> list[tuple[str | None, list[list[str]]]]:
    from openpyxl import load_workbook  # Here, as it takes longer to load than a short video does to analyse.

    try:
        return [
            (None, [list(map(_shown, row)) for row in page.iter_rows(max_row=MAX_ROWS + 1, max_col=MAX_COLUMNS)])
            for page in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        ]
    except Exception as error:  # openpyxl's errors share no base of their own.
        raise InputError(f"{path}: not an .xlsx workbook that can be read ({type(error).__name__})") from None


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        # Excel takes a typed 1:35 for hours and minutes, and then shows it without seconds.
        return f"{value.total_seconds() / (1 if 's' in cell.number_format.lower() else 60):.6f}"
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    return "" if value is None else str(value)
