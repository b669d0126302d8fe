"""A table of where objects and tool tips are in some trials' pictures. The one beside this file is model-labelled."""

import math
from pathlib import Path
from typing import NamedTuple

from ....stream import InputError
from ...archive.sheet import read_sheet
from ..dataset import TOOLS

SHIPPED = Path(__file__).with_name("marks.csv")
COLUMNS = "trial", "frame", "name", "x", "y"


class Mark(NamedTuple):
    trial: str  # in lower case, like the name
    frame: int | None  # from 0; None for an object, which stays where it is
    name: str
    x: float  # as shares of the picture's width and height
    y: float


def read_marks(path: Path) -> list[Mark]:
    sheet, marks = read_sheet(path, "trial"), {}
    if wrong := [column for column in COLUMNS if sheet.columns.count(column) != 1]:
        raise InputError(f"{path}: expected one column named `{wrong[0]}`")
    for index, cells in sheet.records().items():
        trial, frame, name, x, y = (cells.get(column, "").casefold() for column in COLUMNS)
        number, *place = map(_number, (frame if name in TOOLS else "1", x, y))
        if frame and name not in TOOLS:
            raise InputError(f"{path}: row {index + 1}: only the tools `left` and `right` take a frame, not {name!r}")
        if not (trial and name and number >= 1 and number.is_integer() and all(0 <= one <= 1 for one in place)):
            raise InputError(
                f"{path}: row {index + 1}: expected a trial, a name, x and y from 0 to 1, and for a tool its frame"
            )
        mark = Mark(trial, int(number) - 1 if name in TOOLS else None, name, *place)
        if marks.setdefault(mark[:3], mark) != mark:
            raise InputError(f"{path}: row {index + 1}: {name} is already marked elsewhere in that picture")
    return sorted(marks.values(), key=lambda mark: (mark.trial, mark.name, mark.frame))


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
