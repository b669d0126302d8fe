"""Changes rows of a manifest under its own headings, units and encoding, and leaves every other cell as it is."""

from contextlib import suppress

from ...stream import InputError
from ...stream.engine.summary import CAPSULORHEXIS
from .columns import COLUMNS, is_capsulorhexis, places_of
from .dates import DateColumn
from .manifest import relative_to_manifest
from .marked_times import SAME_MARK_S
from .operations import Entry
from .rows import Cells, Row
from .sheet import as_text, csv_bytes
from .table import Table
from .times import TimeColumn, with_decimal_mark


def edited_manifest(table: Table, replaced: list[Entry], rows: list[Row]) -> bytes:
    """The whole file, with these rows where the first of the replaced ones was. This uses the table up."""
    sheet, grid = table.sheet, table.sheet.grid
    old_characters = {character for row in grid.rows for cell in row for character in cell}
    changes = [(forebear, _changes(table, forebear, cells)) for forebear, cells in rows]
    _add_columns(table, {name for _, cells in changes for name, value in cells.items() if value not in (None, "")})
    written = [_written_row(table, forebear, cells) for forebear, cells in changes]

    gone = {entry.index for entry in replaced}
    place = min(gone, default=len(grid.rows))
    after = (row for index, row in enumerate(grid.rows[place:], place) if index not in gone)
    grid.rows = [*grid.rows[:place], *written, *after]
    _keep_dates(table)

    if grid.is_encoding_assumed:
        # The old text keeps its bytes whatever its code page, but a new letter needs the true one.
        new_characters = {character for row in written for cell in row for character in cell} - old_characters
        if letter := min((character for character in new_characters if not character.isascii()), default=None):
            raise InputError(
                f"{table.path} is not UTF-8, and {letter!r} might be saved as another letter. Save it as CSV UTF-8,"
                " or run `mark` with its --encoding, which is cp1252 in Western Europe and the Americas"
            )
    return csv_bytes(sheet.rows, grid.delimiter or ",", grid.encoding)


def _changes(table: Table, forebear: Entry | None, cells: Cells) -> Cells:
    """The cells to write, for the columns that this table has. One that already says the same is left as it is."""
    columns = table.sheet.columns
    changes = dict(cells)
    if "start" in cells and "duration" in columns and ("end" not in columns or _has_own_duration(table, forebear)):
        start_s, end_s = cells["start"], cells["end"]
        changes["duration"] = None if start_s is None or end_s is None else end_s - start_s
        if "end" not in columns:
            del changes["end"]
    if (
        cells.get("start") is not None
        and forebear
        and not is_capsulorhexis(forebear.cells.get("step") or CAPSULORHEXIS)
    ):
        changes["step"] = CAPSULORHEXIS

    if forebear and "skip" in cells and forebear.skip == bool(cells["skip"]):
        del changes["skip"]
    elif "include" in columns and ("skip" in cells or not forebear):
        changes["include"] = "no" if cells.get("skip") else "yes"
        if "skip" not in columns:
            changes.pop("skip", None)

    if forebear:
        before = {"start": forebear.start_s, "end": forebear.end_s, "surgeon": forebear.surgeon, "date": forebear.date}
        before["video"] = relative_to_manifest(forebear.video, table.path)
        for name, value in before.items():
            is_written = name in columns and table.sheet.text(forebear.index, columns.index(name))
            if is_written and name in changes and changes[name] == value:
                del changes[name]
    return changes


def _has_own_duration(table: Table, entry: Entry | None) -> bool:
    """Whether the row's duration is its segment's, and not that of the video or of the operation."""
    if entry is None or entry.start_s is None or entry.end_s is None:
        return False
    with suppress(InputError):
        column = TimeColumn(table.heading("duration"), table.sheet.grid.delimiter)
        return abs(column.read(entry.cells.get("duration", "")) - (entry.end_s - entry.start_s)) <= SAME_MARK_S
    return False


def _add_columns(table: Table, needed: set[str]) -> None:
    sheet = table.sheet
    added = [name for name in COLUMNS if name in needed and name not in sheet.columns]
    if hidden := [name for name in added if name in table.choices.settled]:
        raise InputError(f"--column {hidden[0]}= says that there is no such column, so it cannot be saved")
    heading_row = sheet.rows[sheet.heading]
    # A heading that a pasted table repeats must go on matching, or it would be read as a row.
    for row in [row for row in sheet.rows[sheet.heading :] if row == heading_row]:
        row += [""] * (len(sheet.columns) - len(row)) + added
    sheet.headings += added
    sheet.columns += added


def _written_row(table: Table, forebear: Entry | None, changes: Cells) -> list[str]:
    sheet = table.sheet
    row = list(sheet.rows[forebear.index]) if forebear else []
    row += [""] * (len(sheet.columns) - len(row))
    for name, value in changes.items():
        places = places_of(sheet, name)
        if name in ("start", "end", "duration") and value is not None:
            for place in places:
                row[place] = TimeColumn(sheet.headings[place], sheet.grid.delimiter).write(value)
        elif isinstance(value, float):
            row[places[0]] = with_decimal_mark(f"{value:.2f}", sheet.grid.delimiter)
        else:
            # Further columns of a rating are other raters', and those of a time are its copies.
            for place in places if name in ("start", "end") else places[:1]:
                row[place] = as_text(value)
    return row


def _keep_dates(table: Table) -> None:
    """If the date that showed the column's order has gone, the others are written so that they need none."""
    sheet = table.sheet
    for place in places_of(sheet, "date"):
        texts = {index: sheet.text(index, place) for index in sheet.body()}
        before = table.date_column()
        if DateColumn(texts.values(), sheet.headings[place]).orders != before.orders:
            for index, text in texts.items():
                with suppress(InputError):
                    date = before.read(text)
                    sheet.rows[index][place] = date.isoformat()
