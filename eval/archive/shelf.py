"""What the marking page steps through, and the cases whose marks it can move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import Field

from ...configs import PictureSettings, Section
from ...stream import mark_case
from ...stream.case.footage import Footage
from ...stream.case.reader import read_header, read_marks
from ...stream.case.remarking import markable_s
from ...stream.engine.marks import MAX_SEGMENTS, Date, Seconds, Surgeon

# ICO-OSCAR's scale, on which some raters give half points.
Rating = Annotated[float, Field(ge=2, le=5, multiple_of=0.5)] | None


class RatedMark(Section):
    start_s: Seconds
    end_s: Seconds | None
    surgeon: Surgeon = None
    date: Date = None
    cf: Rating = None
    rf: Rating = None
    origin: int | None = None  # which of the segments that were opened this one was

    def as_mark(self) -> dict[str, Any]:
        return self.model_dump(include={"start_s", "end_s", "surgeon", "date"})


class Marking(Section):
    segments: Annotated[list[RatedMark], Field(max_length=MAX_SEGMENTS)]
    skip: bool = False


@dataclass(frozen=True)
class Opened:
    footage: Footage | None
    length_s: float
    marking: Marking
    known: Mapping[str, object]  # what is known of it before it has a segment


class Shelf(Protocol):
    """Each item is known by its name."""

    def listing(self) -> dict[str, bool]:
        """Whether each has been dealt with."""
        ...

    def open(self, name: str) -> Opened: ...

    def save(self, name: str, marking: Marking) -> str:
        """Returns what to tell the person."""
        ...


class CaseShelf:
    def __init__(self, folders: Sequence[Path], site: PictureSettings, model: str | None) -> None:
        self._folders, self._site, self._model = {str(folder): folder for folder in folders}, site, model

    def listing(self) -> dict[str, bool]:
        return {name: bool(read_marks(folder).segments) for name, folder in self._folders.items()}

    def open(self, name: str) -> Opened:
        folder = self._folders[name]
        header, marks = read_header(folder), read_marks(folder)
        footage = Footage.of_case(folder, header, site=self._site)
        segments = [RatedMark(**dict(mark)) for mark in marks.segments]
        return Opened(footage, markable_s(folder), Marking(segments=segments), marks.model_dump(exclude={"segments"}))

    def save(self, name: str, marking: Marking) -> str:
        case = mark_case(self._folders[name], [segment.as_mark() for segment in marking.segments], self._model)
        results = (segment["measures"] for segment in case["segments"])
        return "Saved: " + "; ".join(one["withheld"] or f"path {one['path_length_mm']} mm" for one in results)
