"""A manifest's cells by the names of their columns, and the faults that are found in them."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ...stream import InputError
from ...stream.engine.summary import WHOLE_RECORDING
from .answers import yes_or_no
from .columns import IGNORE, TIMES, ColumnChoices, is_capsulorhexis
from .dates import DateColumn
from .delimited import STRAY_QUOTE
from .file_names import FileFinder
from .redcap import complete_repeats
from .sheet import BLANKS, name_rows, quoted
from .unused_columns import check_unused_columns

_LISTED_FAULTS = 500


class Table:
    """Each row below the heading is in `rows`, or is named in one of the sheet's notices."""

    def __init__(
        self, path: Path, columns: Sequence[str] = (), encoding: str | None = None, content: bytes | None = None
    ) -> None:
        """`columns` and `encoding` are as the options take them. `content` is CSV to read in place of the file."""
        self.path = path
        self.choices = ColumnChoices(columns)
        self.sheet = self.choices.read(path, encoding, content)
        self.files = FileFinder(path.parent)
        self.faults: list[tuple[int, str]] = []  # with the index of the row
        self.faulty_rows: set[int] = set()
        self._places = {name: place for place, name in enumerate(self.sheet.columns)}
        self._check_no_row_is_lost()

        self.rows = self.sheet.records()
        complete_repeats(self.sheet, self.rows)
        self._leave_out_remarks()
        self._leave_out_other_steps()
        self.skipped = {index for index in self.rows if self._is_skipped(index)}
        kept = [index for index in self.rows if index not in self.skipped]
        refuse(path, check_unused_columns(self.sheet, kept, self.choices.settled))
        self._note_hidden_columns()

    def heading(self, name: str) -> str:
        return self.sheet.headings[self._places[name]] if name in self._places else ""

    def date_column(self) -> DateColumn:
        return DateColumn((cells.get("date", "") for cells in self.rows.values()), self.heading("date"))

    def cell[Value](self, index: int, name: str, read: Callable[[str], Value]) -> Value | None:
        """None for a blank cell, and for a bad one, whose fault is kept."""
        text = self.rows[index].get(name, "")
        if text in BLANKS:
            return None
        try:
            if doubt := self.sheet.doubt(index, self._places[name]):
                raise InputError(doubt)
            return read(text)
        except InputError as error:
            self._add_fault(index, f"row {index + 1}, {name.replace('\t', ' ')}: {error}")
            return None

    def fault(self, indices: Iterable[int], cause: object) -> None:
        rows = sorted(set(indices))
        self._add_fault(rows[0], f"{name_rows(rows)}: {cause}")

    def refuse_faults(self) -> None:
        """A skipped row may hold anything and lack its video, unless it is a part of a timeline."""
        idle = {index for index in self.skipped if self.rows[index].get("case", "") in BLANKS}
        faults = sorted(dict.fromkeys(self.faults), key=lambda fault: fault[0])
        refuse(self.path, [text for index, text in faults if index not in idle])

    def _add_fault(self, index: int, text: str) -> None:
        self.faults.append((index, text))
        self.faulty_rows.add(index)

    def _check_no_row_is_lost(self) -> None:
        sheet = self.sheet
        above = (
            index for index in range(sheet.heading) if self.files.is_video(sheet.text(index, self._places["video"]))
        )
        # BORIS names its videos there too, but in rows that are not the table's.
        faults = [
            f"row {index + 1} names a video above the heading; move the heading to the top"
            for index in above
            if not sheet.text(index, 0).startswith("Player #")
        ]
        if delimiter := sheet.grid.delimiter:
            for index, row in enumerate(sheet.rows):
                if any(self._holds_a_row(cell, delimiter) for cell in row if delimiter in cell):
                    faults.append(f"row {index + 1}: {STRAY_QUOTE}")
        refuse(self.path, faults)

    def _holds_a_row(self, cell: str, delimiter: str) -> bool:
        lines = re.split(r"[\r\n]", cell)
        if len(lines) < 2:
            return False
        pieces = (piece.strip() for line in lines if delimiter in line for piece in line.split(delimiter))
        return any(map(self.files.is_video, pieces))

    def _leave_out_remarks(self) -> None:
        """Rows whose only cells are in unused columns, such as a footnote, or a fault in `all-cases.csv`."""
        remarks = [
            index
            for index, cells in self.rows.items()
            if not self.sheet.has_extra_cells(index)
            and all(text in BLANKS for name, text in cells.items() if not name.startswith(IGNORE))
        ]
        self._leave_out(remarks, "there is no video in it")

    def _leave_out_other_steps(self) -> None:
        others = []
        for index, cells in self.rows.items():
            step = self.cell(index, "step", str)
            if step == WHOLE_RECORDING:
                # In `all-cases.csv`, the times of such a row are no marks.
                cells.update({name: "" for name in cells if name.partition("\t")[0] in TIMES})
            elif step and not is_capsulorhexis(step):
                others.append(index)
        self._leave_out(others, f"{quoted([self.heading('step')])} names another step than the capsulorhexis")

    def _leave_out(self, indices: list[int], reason: str) -> None:
        if indices:
            self.sheet.note_left_out(indices, reason)
        for index in indices:
            del self.rows[index]

    def _is_skipped(self, index: int) -> bool:
        if self.sheet.has_extra_cells(index):
            return False  # Its cells have shifted, so it is to be refused.
        if self.cell(index, "skip", yes_or_no):
            return True
        if "include" in self._places and self.rows[index].get("include", "") in BLANKS:
            self.fault([index], f"{quoted([self.heading('include')])} is blank; write yes or no")
        return self.cell(index, "include", yes_or_no) is False

    def _note_hidden_columns(self) -> None:
        sheet = self.sheet
        if hidden := [sheet.headings[place] for place in sorted(sheet.grid.hidden_columns) if sheet.columns[place]]:
            sheet.notices.append(f"Columns that are hidden, but used: {quoted(hidden)}.")


def refuse(path: Path, faults: list[str]) -> None:
    """All at once, if there are any."""
    if not faults:
        return
    lines = [f"{path}:", *faults[:_LISTED_FAULTS]]
    if len(faults) > _LISTED_FAULTS:
        lines.append(f"and {len(faults) - _LISTED_FAULTS} more")
    raise InputError(("\n  " if len(faults) > 1 else " ").join(lines))
