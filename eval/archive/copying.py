"""Copies a manifest, so that the copy can be marked and the original stays as it is."""

import warnings
from pathlib import Path

from ...stream import InputError
from ...stream.files import write_output
from .manifest import BLANKS, read_manifest, relative_to_manifest
from .sheet import as_text, csv_bytes

_FILE_COLUMNS = "video", "tips"


def copy_manifest(original: Path, copy: Path) -> list[Path]:
    """Returns the original's videos. A copy that exists is kept, so that the same command goes on with it."""
    if copy.suffix.lower() != ".csv":
        raise InputError(f"{copy}: marks are saved as CSV, so expected a name that ends in .csv")
    sheet, operations = read_manifest(original)
    if not copy.exists():
        rows = [list(row) for row in sheet.rows]
        if copy.parent.resolve() != original.parent.resolve():
            for index, cells in sheet.records().items():
                for name in _FILE_COLUMNS:
                    if cells.get(name, "") not in BLANKS and not Path(cells[name]).is_absolute():
                        file = original.parent.resolve() / cells[name].replace("\\", "/")
                        rows[index][sheet.columns.index(name)] = as_text(relative_to_manifest(file, copy))
        if sheet.delimiter is None:
            rows = _as_csv_rows(rows)
        write_output(copy, csv_bytes(rows, sheet.delimiter or ","), only_new=True)
    elif not copy.samefile(original):
        warnings.warn(f"{copy}: already exists, so marking goes on in it and nothing is copied.", stacklevel=1)
    return [video for operation in operations for video in operation.videos]


def _as_csv_rows(workbook_rows: list[list[str]]) -> list[list[str]]:
    """A workbook's text must stay text, and its rows are read with empty cells up to the limit of columns."""
    width = max(place + 1 for row in workbook_rows for place, cell in enumerate(row) if cell)
    return [[as_text(cell) for cell in row[:width]] for row in workbook_rows]
