"""One case's worth of recorded video, with the marks that say which parts of it to analyse."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from ...configs import PictureSettings, describe_faults
from ..engine.marks import Marks, clock
from ..errors import InputError
from ..video import duration_s
from .footage import Footage

# People round an end up.
LATE_END_S = 1.0


@dataclass(frozen=True)
class Job:
    name: str
    source: str
    footage: Footage
    marks: Marks

    @classmethod
    def of(
        cls,
        video: Path,
        picture: PictureSettings,
        start_s: float | None = None,
        end_s: float | None = None,
        surgeon: str | None = None,
        date: datetime.date | str | None = None,
    ) -> Self:
        footage, whose = Footage.of([video], picture), {"surgeon": surgeon, "date": date}
        segments = (
            []
            if start_s is None and end_s is None
            else [{"start_s": start_s, "end_s": math.inf if end_s is None else end_s, **whose}]
        )
        marks = checked_marks(str(video), segments, footage.length_s() if segments else 0, **whose)
        return cls(video.stem, str(video), footage, marks)

    @property
    def spans_s(self) -> list[tuple[float, float]]:
        """What is to be decoded. Segments that touch are one span."""
        spans: list[tuple[float, float]] = []
        for mark in self.marks.segments:
            start_s = spans.pop()[0] if spans and spans[-1][1] == mark.start_s else mark.start_s
            spans.append((start_s, mark.end_s or math.inf))
        return spans or [(0.0, math.inf)]

    def done_s(self, time_s: float) -> float:
        """How much of the work lies before this time."""
        return sum(max(0, min(time_s, end_s) - start_s) for start_s, end_s in self.spans_s)

    def stated_length_s(self) -> float | None:
        """Of the work, for a progress bar."""
        last = self.footage.files[-1]
        return (length_s := duration_s(last.paths, self.footage.picture)) and self.done_s(last.offset_s + length_s)


def checked_marks(source: str, segments: Sequence[dict[str, Any]], length_s: float, **whose: object) -> Marks:
    """Marks that lie within a video of this length. An end of infinity is the video's; none leaves it unfinished."""
    fitted = []
    for segment in segments:
        start_s, given_s = segment.get("start_s") or 0, segment.get("end_s")
        end_s = length_s if given_s is None or given_s == math.inf else given_s
        if start_s >= length_s or end_s > length_s + LATE_END_S:
            late = f"start, {clock(start_s)}" if start_s >= length_s else f"end, {clock(end_s)}"
            raise InputError(f"{source}: the {late}, is after the video's end at {clock(length_s)}")
        fitted.append(segment | {"start_s": start_s, "end_s": given_s and min(end_s, length_s)})
    try:
        return Marks.model_validate({"segments": fitted, **whose})
    except ValidationError as error:
        raise InputError(f"{source}: {plain_faults(error)}") from None


def plain_faults(error: ValidationError) -> str:
    """Our own rules about marks speak for themselves, and need no key before them."""
    faults = error.errors()
    if all(fault["type"] == "value_error" for fault in faults):
        return "; ".join(fault["msg"].removeprefix("Value error, ") for fault in faults)
    return describe_faults(error)
