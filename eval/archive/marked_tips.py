"""A table of tips that someone has marked in a video: `time` or `frame`, and `x` and `y` of each point."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...stream import InputError
from ...stream.engine.marks import seconds
from .manifest import BLANKS
from .sheet import read_sheet

_CLOCKS = "time", "time_s", "frame"


@dataclass(frozen=True, eq=False)
class MarkedTips:
    names: tuple[str, ...]
    by_frame: bool
    moments: np.ndarray  # ascending, in seconds or in frames from the video's first
    places: np.ndarray  # (moments, names), x + iy in the whole picture's pixels; NaN where a point is out of sight


def read_marked_tips(path: Path) -> MarkedTips:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    for key in _CLOCKS:
        with suppress(InputError):
            sheet = read_sheet(path, key)
            break
    else:
        raise InputError(f"{path}: expected a CSV or xlsx table with a column `time` or `frame`")
    across = sorted(column for column in sheet.columns if re.fullmatch(r"(.*[\W_\d])?x|x[\W_]?\d+", column))
    pairs = [(x, y) for x in across if (y := "y".join(x.rsplit("x", 1))) in sheet.columns]
    if not pairs or len(set(across)) < len(across):
        raise InputError(f"{path}: expected columns `x` and `y`, or `NAME_x` and `NAME_y` once for each point")

    moments, places = [], []
    for index, cells in sheet.records().items():
        try:
            moment = cells.get(key, "")
            moments.append(seconds(moment if ":" in moment else f"{float(moment.replace(',', '.')):f}"))
            places.append([complex(_pixels(cells.get(x, "")), _pixels(cells.get(y, ""))) for x, y in pairs])
        except ValueError:
            raise InputError(f"{path}: row {index + 1} holds something other than numbers") from None
    ascending, order = np.unique(moments, return_index=True)
    if len(order) < max(2, len(moments)):
        raise InputError(f"{path}: expected two or more rows, each of another {key}")
    return MarkedTips(tuple(x for x, _ in pairs), key == "frame", ascending, np.array(places)[order])


def _pixels(text: str) -> float:
    """Trackers write -1 for a point that they do not see."""
    value = math.nan if text in BLANKS else float(text.replace(",", "."))
    return value if -0.5 <= value < math.inf else math.nan
