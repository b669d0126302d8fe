"""A table of tips that someone has marked in a video: `time` or `frame`, and `x` and `y` of each point."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...stream import InputError
from .headings import words_of
from .number_text import plain_number
from .sheet import Sheet, check_cells, find_sheet, give_notices, quoted
from .times import TimeColumn
from .unused_columns import is_like_an_exclusion, name_columns

_NO_CLOCK = "expected a CSV or xlsx table with a column `time` or `frame`"
_UNIT = r"( (in )?(s|secs?|seconds|ms|msec|milliseconds|(hh )?mm ss))"
_TIME_HEADING = rf"(time|timestamp){_UNIT}?|t{_UNIT}|seconds"
_FRAME_HEADING = r"frames?( (idx|index|id|no|nr|num|number))?"
_X_HEADING = r"(.*[\W_\d])?x|x[\W_]?\d+"
_IN_PIXELS = r"[\W_]+(px|pixels?)\W*$"
_SIGHT_WORDS = {"visible", "visibility", "occluded", "outside", "hidden", "lost"}


@dataclass(frozen=True, eq=False)
class MarkedTips:
    names: tuple[str, ...]
    by_frame: bool
    moments: np.ndarray  # ascending, in seconds or in frames from the video's first
    places: np.ndarray  # (moments, names), x + iy in the whole picture's pixels; NaN where a point is out of sight


def read_marked_tips(path: Path) -> MarkedTips:
    sheet = find_sheet(path, _count_columns, _NO_CLOCK)
    sheet.columns = [re.sub(_IN_PIXELS, "", column) for column in sheet.columns]
    times = _matching(sheet.headings, _TIME_HEADING)
    clocks = times or _matching(sheet.headings, _FRAME_HEADING)
    if len(clocks) > 1:
        raise InputError(f"{path}: each of {quoted(sheet.headings[at] for at in clocks)} could be the time; keep one")
    clock = clocks[0]
    points = _points(path, sheet.columns)
    used = [clock, *(place for point in points for place in point)]
    check_cells(path, sheet, [sheet.columns[place] for place in used])
    _check_unused(path, sheet, used)

    rows = sheet.body()
    _check_decimal_marks(path, [sheet.text(index, place) for index in rows for place in used], sheet.grid.delimiter)
    read_moment = TimeColumn(sheet.headings[clock], None).read if times else _frame_number
    moments, places = [], []
    for index in rows:
        try:
            moments.append(read_moment(sheet.text(index, clock)))
            places.append([complex(_pixels(sheet.text(index, x)), _pixels(sheet.text(index, y))) for x, y in points])
        except ValueError:
            cells = quoted(sheet.text(index, place) for place in used)
            raise InputError(f"{path}: row {index + 1}: expected a time or a frame, and pixels, got {cells}") from None
    ascending, order = np.unique(moments, return_index=True)
    if len(order) < max(2, len(moments)):
        raise InputError(f"{path}: expected two or more rows, each of another {sheet.columns[clock]}")
    give_notices(path, sheet)
    return MarkedTips(tuple(sheet.columns[x] for x, _ in points), not times, ascending, np.array(places)[order])


def _matching(headings: Sequence[str], pattern: str) -> list[int]:
    return [place for place, heading in enumerate(headings) if re.fullmatch(pattern, " ".join(words_of(heading)))]


def _count_columns(row: Sequence[str]) -> int:
    if not _matching(row, f"{_TIME_HEADING}|{_FRAME_HEADING}"):
        return 0
    return 1 + sum("x" in words_of(cell) for cell in row)


def _points(path: Path, columns: list[str]) -> list[tuple[int, int]]:
    """The places of each point's x and y, in the order of the points' names."""
    pairs = sorted((x, "y".join(x.rsplit("x", 1))) for x in columns if re.fullmatch(_X_HEADING, x))
    pairs = [(x, y) for x, y in pairs if y in columns]
    if not pairs or any(columns.count(name) > 1 for pair in pairs for name in pair):
        raise InputError(f"{path}: expected columns `x` and `y`, or `NAME_x` and `NAME_y` once for each point")
    return [(columns.index(x), columns.index(y)) for x, y in pairs]


def _check_unused(path: Path, sheet: Sheet, used: list[int]) -> None:
    rows = sheet.body()
    unused = []
    for place, heading in enumerate(sheet.headings):
        if place in used or not (texts := [text for index in rows if (text := sheet.text(index, place))]):
            continue
        unused.append(place)
        tells_sight = _SIGHT_WORDS.intersection(words_of(heading)) and (len(set(texts)) > 1 or len(texts) < len(rows))
        if tells_sight or is_like_an_exclusion(heading, texts, len(rows)):
            raise InputError(
                f"{path}: {quoted([heading])} seems to say which points to leave out. Remove it, and their x and y"
            )
    if unused:
        # It names no file, so that a study with many such tables says it once.
        warnings.warn(f"Columns that are not used in a table of tips: {name_columns(sheet, unused)}.", stacklevel=1)


def _check_decimal_marks(path: Path, texts: list[str], delimiter: str | None) -> None:
    """1,200 is a fraction only where another number shows that the comma is the decimal mark."""
    for mark in ",." if delimiter == ";" else ",":
        with_mark = [text for text in map(plain_number, texts) if mark in text]
        if with_mark and all(re.fullmatch(r"[1-9][.,]\d\d\d", text) for text in with_mark):
            raise InputError(f"{path}: {with_mark[0]!r} could be thousands or a fraction; write no mark for thousands")


def _frame_number(text: str) -> float:
    number = _number(text)
    if not (0 <= number < 1e9 and number.is_integer()):
        raise ValueError(text)
    return number


def _number(text: str) -> float:
    return float(plain_number(text).replace(",", "."))


def _pixels(text: str) -> float:
    """Trackers write -1 for a point that they do not see."""
    value = _number(text.removesuffix("px")) if text else math.nan
    return value if -0.5 <= value < math.inf else math.nan
