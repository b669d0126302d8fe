"""An operation's new marks as manifest rows, which keep all else that its old rows said."""

from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from ...stream import InputError
from ...stream.case.footage import Footage
from ...stream.case.job import checked_marks
from ...stream.engine.marks import name_key
from .operations import Entry, Operation
from .shelf import Marking, RatedMark, Rating
from .timeline import spans_of

ITEMS = "cf", "rf"
_RATING = TypeAdapter(Rating)

Cells = dict[str, Any]
# A row to write: the one that it is a changed copy of, and the changes.
Row = tuple[Entry | None, Cells]


def ratings_by(rater: str, entries: list[Entry]) -> dict[str, float]:
    ratings = {}
    for entry in entries:
        for item in ITEMS if _rater(entry) == name_key(rater) else ():
            with suppress(ValueError):  # A cell that is no rating is not shown, and stays unless one is given.
                ratings[item] = _RATING.validate_python(entry.cells.get(item, "").replace(",", "."))
    return ratings


def marked_rows(operation: Operation, footage: Footage, names: list[str], marking: Marking, rater: str) -> list[Row]:
    """`names` are its videos' as the manifest has them. Each gets at least one row, or the timeline would shift."""
    segments = [] if marking.skip else sorted(marking.segments, key=lambda segment: segment.start_s)
    if any(segment.end_s is None for segment in segments):
        raise InputError("a segment has no end")
    checked_marks(names[0], [segment.as_mark() for segment in segments], footage.length_s())
    old: dict[int | None, list[Entry]] = dict(enumerate(span.entries for span in spans_of(operation, footage)))
    claimed = [old.pop(segment.origin, None) for segment in segments]
    # A segment that was removed and marked anew is still the one that others rated.
    pasts = [entries or old.pop(next(iter(old), None), []) for entries in claimed]

    rows: list[Row] = []
    for video, name, part, limit_s in zip(operation.videos, names, footage.parts, footage.limits_s, strict=True):
        own, before = [entry for entry in operation.entries if entry.video == video], len(rows)
        unmarked = [entry for entry in own if not entry.is_marked]
        general: Cells = {"video": name, "case": operation.case, "skip": "yes" if marking.skip else None}
        for segment, past in zip(segments, pasts, strict=True):
            if segment.start_s < limit_s and (end_s := segment.end_s or 0) > part.offset_s:
                cells = general | {"surgeon": segment.surgeon, "date": segment.date}
                cells["start"] = max(segment.start_s - part.offset_s, 0.0)
                cells["end"] = end_s - part.offset_s if end_s <= limit_s else None
                elsewhere = [entry for entry in past if entry.video == past[0].video]
                inherited = [entry for entry in past if entry in own] or unmarked or elsewhere
                rows += _rated(inherited, cells, segment, rater)
                unmarked = [] if inherited is unmarked else unmarked
        if len(rows) == before:
            cleared = general | dict.fromkeys(("start", "end", "surgeon", "date"))
            kept = {_rater(entry): entry for entry in reversed(own)}.values()
            rows += (
                [(entry, general) for entry in unmarked] or [(entry, cleared) for entry in kept] or [(None, general)]
            )
    return rows


def _rated(inherited: list[Entry], cells: Cells, segment: RatedMark, rater: str) -> list[Row]:
    """A row for each rater. This one takes over a row that is nobody's."""
    shown = ratings_by(rater, inherited)
    ratings = {item: value for item in ITEMS if (value := getattr(segment, item)) or item in shown}
    own = [entry for entry in inherited if _rater(entry) == name_key(rater)]
    own = own or [entry for entry in inherited if not any(map(entry.cells.get, ("rater", *ITEMS)))]
    rated = cells | ratings | ({"rater": rater} if ratings else {})
    rows: list[Row] = [(entry, rated if entry in own else cells) for entry in inherited]
    return rows if own or (inherited and not ratings) else [*rows, (None, rated)]


def _rater(entry: Entry) -> str:
    return name_key(entry.cells.get("rater"))
