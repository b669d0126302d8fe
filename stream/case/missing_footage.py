"""Withholds the numbers of a segment that reaches into the missing part of a file that was cut short."""

import math
from collections.abc import Sequence
from typing import cast

from ..engine.measures import Measures
from ..engine.summary import Segment
from .record import Part

VIDEO_CUT_SHORT = "the video file is cut short, and a part of this segment is missing; copy the file again"
# An end that was marked at the last picture, and then rounded, says nothing of where the segment really ended.
_ROUNDING_S = 0.02


def reaches_missing_footage(parts: Sequence[Part], start_s: float, end_s: float) -> bool:
    resumptions_s = [*(part.offset_s for part in parts[1:]), math.inf]
    return any(
        part.cut_at_s is not None and start_s < resumed_s - _ROUNDING_S and end_s > part.cut_at_s - _ROUNDING_S
        for part, resumed_s in zip(parts, resumptions_s, strict=False)
    )


def withhold_if_cut(segment: Segment, parts: Sequence[Part]) -> Segment:
    """Even its duration is withheld. An unmarked segment stands for the whole recording."""
    end_s = segment["end_s"] if segment["marked"] else math.inf
    if not reaches_missing_footage(parts, segment["start_s"], end_s):
        return segment
    kept = {"tracked_fraction": segment["measures"]["tracked_fraction"], "withheld": VIDEO_CUT_SHORT}
    measures = dict.fromkeys(segment["measures"]) | kept
    withheld = segment.copy()
    withheld.update(measures=cast(Measures, measures), skill=None, withheld=VIDEO_CUT_SHORT)
    return withheld
