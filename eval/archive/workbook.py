"""Reads the visible worksheets of an xlsx workbook as a spreadsheet shows them.

openpyxl tells of hidden rows and merged cells only after loading every cell, or not at all, and of a formula only in
place of its value. Its parser, which is used here, gives all of them in one pass.
"""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel, to_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from ...stream import InputError
from .grid import MAX_CELLS, MAX_ROWS, TOO_MANY_CELLS, TOO_MANY_ROWS, Grid
from .number_formats import format_letters, shown_number, shown_time

MAX_UNPACKED_MB = 128
_TOO_LARGE = (
    f"over the limit of {MAX_UNPACKED_MB} MB once unpacked; copy the table alone into a new workbook, or split it"
)
_NOT_CALCULATED = "its formula has no stored value; open the workbook in a spreadsheet program and save it"
_STRUCK = "it is struck through; remove it, or the line through it"
_HIDDEN_SECONDS = "its format hides the seconds that it holds; format the column as h:mm:ss, and check it"


def read_workbook(content: bytes) -> tuple[list[Grid], list[str]]:
    """The visible worksheets, and the titles of the hidden ones."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive)
            awaits_calculation = _awaits_calculation(archive)
        # openpyxl warns of the features that it would lose on saving, and nothing is saved here.
        with warnings.catch_warnings(action="ignore"):
            pages = load_workbook(io.BytesIO(content), read_only=True, keep_links=False).worksheets
            grids = [_grid(page, awaits_calculation) for page in pages if page.sheet_state == "visible"]
    except InputError:
        raise
    except Exception as error:  # openpyxl's errors share no base of their own.
        raise InputError(
            f"not an .xlsx workbook that can be read ({type(error).__name__}); save it anew, without a password"
        ) from None
    return grids, [page.title for page in pages if page.sheet_state != "visible"]


def _check_size(archive: zipfile.ZipFile) -> None:
    """Before anything is parsed, which takes far longer."""
    parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
    if sum(part.file_size for part in parts) > MAX_UNPACKED_MB << 20:
        raise InputError(_TOO_LARGE)
    for part in parts:
        if "worksheets/" in part.filename:
            rows = 0
            with archive.open(part) as file:
                while block := file.read(1 << 20):
                    rows += len(re.findall(rb"</(?:\w+:)?row>", block))
                    if rows > MAX_ROWS:
                        raise InputError(TOO_MANY_ROWS)


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """A library that cannot calculate stores 0 for each formula, and asks the spreadsheet to do it on opening."""
    books = (archive.read(name) for name in archive.namelist() if name.endswith("/workbook.xml"))
    return any(re.search(rb'fullCalcOnLoad="(1|true)"', book) for book in books)


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        # A formula whose result is empty text has no value either, but is marked as text.
        is_empty_text = element.get("t") == "str" and cell["value"] is None
        return cell | {"is_formula": element.find(FORMULA_TAG) is not None and not is_empty_text}


def _grid(page: Any, awaits_calculation: bool) -> Grid:
    grid = Grid([], title=page.title)
    texts: dict[tuple[int, int], str] = {}
    with page._get_source() as source:
        parser = _Parser(source, page._shared_strings, data_only=True)
        for _, cells in parser.parse():
            for fields in cells:
                place = fields["row"] - 1, fields["column"] - 1
                is_formula = fields.pop("is_formula")
                if is_formula and (fields["value"] is None or (awaits_calculation and fields["value"] == 0)):
                    texts[place] = "#VALUE!"
                    grid.doubts[place] = _NOT_CALCULATED
                elif fields["value"] not in (None, ""):
                    texts[place], doubt = _shown(ReadOnlyCell(page, **fields), page.parent.epoch)
                    if doubt:
                        grid.doubts[place] = doubt

    height = max((row + 1 for row, _ in texts), default=0)
    width = max((column + 1 for _, column in texts), default=0)
    if height > MAX_ROWS:
        raise InputError(TOO_MANY_ROWS)
    if height * width > MAX_CELLS:
        raise InputError(TOO_MANY_CELLS)
    grid.rows = [[""] * width for _ in range(height)]
    for (row, column), text in texts.items():
        grid.rows[row][column] = text

    grid.hidden_rows = {int(row) - 1 for row, look in parser.row_dimensions.items() if _is_hidden(look)}
    for look in filter(_is_hidden, parser.column_dimensions.values()):
        grid.hidden_columns.update(range(int(look["min"]) - 1, min(int(look["max"]), width)))
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        _spread(grid, range(merged.min_row - 1, merged.max_row), range(merged.min_col - 1, merged.max_col))
    return grid


def _is_hidden(look: dict[str, str]) -> bool:
    return look.get("hidden") in ("1", "true")


def _spread(grid: Grid, rows: range, columns: range) -> None:
    """A merged cell holds for each of its rows, in its first column. What it covers does not show."""
    first = rows[0], columns[0]
    for row in range(rows.start, min(rows.stop, len(grid.rows))):
        for column in range(columns.start, min(columns.stop, len(grid.rows[row]))):
            grid.rows[row][column] = grid.rows[rows[0]][column] if column == columns[0] else ""
        if first in grid.doubts:
            grid.doubts[row, columns[0]] = grid.doubts[first]


def _shown(cell: Any, epoch: datetime.datetime) -> tuple[str, str | None]:
    """The cell's text, and any reason not to trust it. A date is given as YYYY-MM-DD, however it is shown."""
    doubt = _STRUCK if cell.font.strike else None
    value = to_excel(cell.value, epoch) if cell.data_type == "d" else cell.value
    if isinstance(value, str | bool):
        return str(value), doubt
    if not is_date_format(cell.number_format) or not 0 <= value < 1e6:
        return shown_number(value, cell.number_format), doubt
    letters = format_letters(cell.number_format)
    if value >= 1 and re.search("[dy]|mmm", letters):
        return f"{from_excel(value, epoch):%Y-%m-%d}", doubt
    time = shown_time(value, letters)
    if "s" not in letters and time.count(":") == 2:
        doubt = _HIDDEN_SECONDS
    return time, doubt
