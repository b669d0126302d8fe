"""The start and end that each row of a manifest gives."""

import re

from ...stream import InputError
from ...stream.case.job import LATE_END_S
from ...stream.video import duration_s
from .columns import TIMES, places_of
from .sheet import BLANKS, quoted
from .table import Table
from .times import TimeColumn

# Two columns that give one time, as ELAN's do, may be rounded differently.
SAME_MARK_S = 0.05


class MarkedTimes:
    def __init__(self, table: Table) -> None:
        sheet = table.sheet
        self._table = table
        self._columns = {
            name: {
                sheet.columns[place]: TimeColumn(sheet.headings[place], sheet.grid.delimiter)
                for place in places_of(sheet, name)
            }
            for name in TIMES
        }
        if sheet.grid.delimiter is None:
            self._mend_typed_minutes()

    def of_row(self, index: int) -> tuple[float | None, float | None]:
        start_s = self._time_s(index, "start")
        end_s = self._time_s(index, "end")
        if end_s is not None or self._table.rows[index].get("duration", "") in BLANKS:
            return start_s, end_s
        if self._columns["end"]:
            # With no start either, the row is unmarked, and the duration is its video's.
            if start_s is not None and index not in self._table.faulty_rows:
                self._table.fault([index], "it has a duration but no end; fill in the end, or clear the duration")
            return start_s, None
        length_s = self._time_s(index, "duration")
        if start_s is None or length_s is None:
            if index not in self._table.faulty_rows:
                self._table.fault([index], "it has a duration but no start; fill in the start, or clear the duration")
            return start_s, None
        return start_s, round(start_s + length_s, 6)

    def _time_s(self, index: int, name: str) -> float | None:
        table = self._table
        times_s = {column: table.cell(index, column, reader.read) for column, reader in self._columns[name].items()}
        foremost_s = times_s.get(name)
        for column, time_s in times_s.items():
            if time_s is not None and (foremost_s is None or abs(time_s - foremost_s) > SAME_MARK_S):
                headings = quoted([table.heading(name), table.heading(column)])
                table.fault([index], f"{headings} differ; say which is the {name} with --column {name}=HEADING")
        return foremost_s

    def _mend_typed_minutes(self) -> None:
        """A spreadsheet takes a typed 1:35 for hours and minutes, and may show it as 1:35:00.

        That has happened if every time in the workbook ends in :00, and each row would then lie beyond its video.
        """
        table = self._table
        columns = [column for readers in self._columns.values() for column in readers]
        written = {
            index: texts
            for index, cells in table.rows.items()
            if (texts := {column: cells[column] for column in columns if cells.get(column, "") not in BLANKS})
        }
        if not written or not all(
            re.fullmatch(r"\d+:\d\d:00", text) for row in written.values() for text in row.values()
        ):
            return
        if not all(self._is_beyond_video(index, list(texts.values())) for index, texts in written.items()):
            return
        for index, texts in written.items():
            for column, text in texts.items():
                table.rows[index][column] = text.removesuffix(":00")
                table.sheet.rows[index][table.sheet.columns.index(column)] = text.removesuffix(":00")
        table.sheet.notices.append(
            "Its times all end in :00 and lie beyond their videos, so they were typed as minutes:seconds."
            " 1:35:00 is read as 1:35."
        )

    def _is_beyond_video(self, index: int, texts: list[str]) -> bool:
        try:
            length_s = duration_s(self._table.files.find(self._table.rows[index].get("video", "")))
            latest_s = max(map(TimeColumn("", None).read, texts))
        except InputError:
            return True  # This row tells nothing, and its fault is reported later.
        return length_s is not None and latest_s > length_s + LATE_END_S
