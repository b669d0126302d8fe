"""Copies a manifest, so that the copy can be marked and the original stays as it is."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from ...stream import InputError
from ...stream.files import write_output
from .file_names import path_of
from .manifest import operations_of, relative_to_manifest
from .sheet import Sheet, as_text, csv_bytes
from .table import Table

_FILE_COLUMNS = "video", "tips"


def copy_manifest(original: Path, copy: Path, columns: Sequence[str] = (), encoding: str | None = None) -> list[Path]:
    """Returns the original's videos. A copy that exists is kept, so that the same command goes on with it."""
    if copy.suffix.lower() != ".csv":
        raise InputError(f"{copy}: marks are saved as CSV, so expected a name that ends in .csv")
    table = Table(original, columns, encoding)
    operations = operations_of(table)
    table.refuse_faults()
    sheet, grid = table.sheet, table.sheet.grid
    if not copy.exists():
        if copy.parent.resolve() != original.parent.resolve():
            _rename_files(sheet, original, copy)
        if grid.delimiter:
            content = csv_bytes(grid.rows, grid.delimiter, grid.encoding)
        else:
            if grid.hidden_rows:
                warnings.warn(f"{original}: Its hidden and filtered rows are not copied.", stacklevel=1)
            shown = (row for index, row in enumerate(grid.rows) if index not in grid.hidden_rows)
            content = csv_bytes(([as_text(cell) for cell in row] for row in shown), encoding=encoding or grid.encoding)
        write_output(copy, content, only_new=True)
    elif not copy.samefile(original):
        warnings.warn(f"{copy}: already exists, so marking goes on in it and nothing is copied.", stacklevel=1)
    return [video for operation in operations for video in operation.videos]


def _rename_files(sheet: Sheet, original: Path, copy: Path) -> None:
    """So that they are found from the copy's folder."""
    places = [place for place, name in enumerate(sheet.columns) if name in _FILE_COLUMNS]
    for index in sheet.body():
        for place in places:
            if (text := sheet.text(index, place)) and not (file := path_of(text)).is_absolute():
                sheet.rows[index][place] = as_text(relative_to_manifest(original.parent.resolve() / file, copy))
