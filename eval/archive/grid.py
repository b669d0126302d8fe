"""The cells of a CSV file or of a worksheet, as text, and the limits on their number."""

from dataclasses import dataclass, field

MAX_SHEET_MB = 16
MAX_ROWS = 100_000
MAX_CELLS = 16_000_000
# A table's heading is sought in this many rows from the top.
HEADING_ROWS = 200
TOO_MANY_ROWS = f"over the limit of {MAX_ROWS} rows; split the table"
TOO_MANY_CELLS = f"over the limit of {MAX_CELLS} cells; remove the columns that are not needed"


@dataclass
class Grid:
    rows: list[list[str]]

    # These are for a text file. A workbook has no delimiter.
    delimiter: str | None = None
    encoding: str = "utf-8-sig"  # to save it in
    is_encoding_assumed: bool = False

    # These are for a worksheet. Rows and columns count from 0.
    title: str = ""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    # Why the cell at a row and column cannot be trusted. It matters only if that cell is used.
    doubts: dict[tuple[int, int], str] = field(default_factory=dict)
