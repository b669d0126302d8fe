"""Reads CSV and its kin, so that a stray quotation mark cannot swallow cells or rows."""

import codecs
import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, tee

from ...stream import InputError
from .grid import HEADING_ROWS, MAX_ROWS, TOO_MANY_ROWS, Grid

DELIMITERS = ",;\t|"
ENCODING_REMEDY = "save it as CSV UTF-8, or name its encoding with --encoding, such as cp1250, cp1251 or shift_jis"
STRAY_QUOTE = 'a quotation mark (") is not closed where its cell ends, and would swallow what follows; remove it'

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_LONGEST_LINE = 1_000_000

# A table has too little text to tell one code page from another, so only Windows-1252 is ever assumed.
_ASSUMED_CODE_PAGE = "cp1252"
_ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _ASSUMED_CODE_PAGE
# Excel needs the mark to read these.
_WITH_BYTE_ORDER_MARK = {"utf-8": "utf-8-sig", "utf-16-le": "utf-16"}


def read_delimited(content: bytes, encoding: str | None, heading_width: Callable[[list[list[str]]], int]) -> Grid:
    """The delimiter is the one that gives the widest heading. `heading_width` is 0 for rows that have none."""
    try:
        detected = encoding or _detect(content)
        codec = codecs.lookup(detected).name
        text = content.decode(codec).removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except LookupError, ValueError:
        raise InputError(f"not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; {ENCODING_REMEDY}") from None

    widths = {delimiter: heading_width(_first_rows(text, delimiter)) for delimiter in DELIMITERS}
    delimiter = max(widths, key=widths.__getitem__)
    grid = Grid(_checked_rows(text, delimiter, widths[delimiter]), delimiter)
    grid.is_encoding_assumed = not encoding and codec == _ASSUMED_CODE_PAGE
    # Saved in the encoding that it was read in, a table keeps its bytes even if that encoding was the wrong one.
    if grid.is_encoding_assumed or encoding:
        grid.encoding = _WITH_BYTE_ORDER_MARK.get(codec, codec)
    return grid


def _detect(content: bytes) -> str:
    import chardet  # Here, as it is slow to load, and a run without a table has no use for it.

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or ""


def _lines(text: str) -> Iterator[str]:
    """One at a time, since most of a table that is too large is never looked at."""
    for line in _LINE.finditer(text):
        if len(line[0]) > _LONGEST_LINE:
            raise InputError(f"a line is over the limit of {_LONGEST_LINE} characters, so this is no table")
        yield line[0]


def _first_rows(text: str, delimiter: str) -> list[list[str]]:
    """Up to the first that cannot be read, which may be only because this is the wrong delimiter."""
    rows = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True), HEADING_ROWS))
    return rows


def _checked_rows(text: str, delimiter: str, width: int) -> list[list[str]]:
    to_parse, to_check = tee(_lines(text))
    reader = csv.reader(to_parse, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    lines_read = 0
    characters_read = 0
    try:
        for row in islice(reader, MAX_ROWS):
            lines = list(islice(to_check, reader.line_num - lines_read))
            if '"' in lines[0] and _is_misquoted(lines, row, delimiter, width):
                raise InputError(f"row {len(rows) + 1}: {STRAY_QUOTE}")
            rows.append(row)
            lines_read = reader.line_num
            characters_read += sum(map(len, lines))
    except csv.Error as error:
        raise InputError(f"row {len(rows) + 1}: not CSV ({error}); look for a stray quotation mark") from None
    # A spreadsheet may save a million empty rows below a table.
    if text[characters_read:].strip(f"{delimiter} \r\n"):
        raise InputError(TOO_MANY_ROWS)
    return rows


def _is_misquoted(lines: list[str], row: list[str], delimiter: str, width: int) -> bool:
    """`lines` are those that were read as this one row."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        # A note such as `"big" pupil` breaks the rules, but takes nothing from its neighbours.
        has_swallowed = len(row) < width and any(delimiter in cell for cell in row)
        return len(lines) > 1 or lines[0].count('"') % 2 == 1 or has_swallowed
    # Two stray marks, such as ditto marks, make the lines between them one valid cell.
    return sum(_is_like_a_row(line, delimiter, width) for line in lines) > 1


def _is_like_a_row(line: str, delimiter: str, width: int) -> bool:
    cells = line.split(delimiter)
    return len(cells) >= width and any(re.fullmatch(r"\d[\d.:]*", cell.strip()) for cell in cells)
