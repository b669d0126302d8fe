"""An operation's rows as segments on one timeline, across the files that a recorder split it into."""

import datetime
from dataclasses import dataclass
from typing import Any

from ...stream import InputError
from ...stream.case.footage import Footage
from ...stream.case.job import LATE_END_S
from ...stream.engine.marks import name_key
from .operations import Entry, Operation


@dataclass
class Span:
    """One segment, and the rows that speak of it: one for each file that it crosses, and for each rater."""

    start_s: float
    end_s: float  # infinite if it runs to the end of the last video
    entries: list[Entry]

    def as_mark(self) -> dict[str, Any]:
        return {"start_s": self.start_s, "end_s": self.end_s, **whose(self.entries)}


def whose(entries: list[Entry]) -> dict[str, str | datetime.date | None]:
    """The one surgeon and date that these rows give."""
    found = {}
    for name in ("surgeon", "date"):
        values = {name_key(str(value)): value for entry in reversed(entries) if (value := getattr(entry, name))}
        if len(values) > 1:
            raise InputError(f"one segment has more than one {name}: {', '.join(map(str, values.values()))}")
        found[name] = next(iter(values.values()), None)
    return found


def spans_of(operation: Operation, footage: Footage) -> list[Span]:
    """A segment that reaches the end of its file goes on into the next, unless that file's marks begin later."""
    spans: list[Span] = []
    seen: set[tuple[float | None, float | None]] = set()
    is_open = False
    for video, part, limit_s in zip(operation.videos, footage.parts, footage.limits_s, strict=True):
        entries = [entry for entry in operation.entries if entry.video == video and not entry.skip]
        by_times: dict[tuple[float | None, float | None], list[Entry]] = {}
        for entry in [entry for entry in entries if entry.is_marked] or (entries if is_open else []):
            by_times.setdefault((entry.start_s, entry.end_s), []).append(entry)
        if any(start_s and end_s for start_s, end_s in seen & by_times.keys()):
            raise InputError("two files have the same start and end; give each row the times within its own file")
        seen |= by_times.keys()
        is_open = False
        for (start_s, end_s), rows in sorted(by_times.items(), key=lambda item: item[0][0] or 0):
            span = Span(part.offset_s + (start_s or 0), limit_s if end_s is None else part.offset_s + end_s, rows)
            is_open = end_s is None
            last = spans[-1] if spans and not start_s and spans[-1].entries[-1].video != video else None
            if last and abs(last.end_s - part.offset_s) <= LATE_END_S:
                last.end_s = min(last.end_s, part.offset_s)
                if len({name_key(entry.surgeon) for entry in last.entries + rows if entry.surgeon}) <= 1:
                    last.end_s, last.entries = span.end_s, last.entries + rows
                    continue
            spans.append(span)
    return spans
