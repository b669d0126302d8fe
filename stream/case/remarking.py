"""Moves a stored case's marks, and works its numbers out again from the stored track."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..bundle import Networks, open_bundle
from ..engine import summary
from ..engine.marks import Marks
from ..errors import InputError
from ..files import locked, replacing
from .job import checked_marks
from .provenance import made_by
from .reader import check_whole, open_case, read_header, read_marks, reading, summarise_folder
from .record import MARKS, SUMMARY, Case, Header
from .tables import track_end_s
from .writer import portable, record_bytes

NO_BUNDLE = "the bundle that analysed this case is not at hand; name it with --model"


def mark_case(folder: str | Path, segments: Sequence[dict[str, Any]], model: str | Path | None = None) -> Case:
    """Replace a finished case's segments, each given as `start_s` and `end_s`, with `surgeon` and `date` if known."""
    folder = Path(folder)
    with _changing(folder) as (old, end_s):
        return _store(folder, checked_marks(str(folder), segments, end_s, surgeon=old.surgeon, date=old.date), model)


def change_marks(folder: Path, changes: dict[str, Any], number: int | None, model: str | None) -> Case:
    """Of one segment, by its number from 1, which a case with only one does not need. The rest stays."""
    with _changing(folder) as (old, end_s):
        whose, segments = {"surgeon": old.surgeon, "date": old.date}, [dict(mark) for mark in old.segments]
        if not segments and not changes.keys() & {"start_s", "end_s"}:
            return _store(folder, checked_marks(str(folder), [], end_s, **whose | changes), model)
        segments = segments or [{"start_s": 0, "end_s": end_s, **whose}]
        if (number is None and len(segments) > 1) or (number or 1) > len(segments):
            raise InputError(f"{folder}: say which segment with --segment, from 1 to {len(segments)}")
        segments[(number or 1) - 1] |= changes
        return _store(folder, checked_marks(str(folder), segments, end_s, **whose), model)


@contextmanager
def _changing(folder: Path) -> Iterator[tuple[Marks, float]]:
    """The case's marks and how far they may reach, while no other command can change them."""
    read_header(folder)  # Refuses a folder that is no case, before a lock is put in it.
    with locked(folder / MARKS):
        yield read_marks(folder), markable_s(folder)


def markable_s(folder: Path) -> float:
    """How far its marks may reach. One that was made while the source was away must stay editable."""
    read_header(folder)
    with reading(folder):
        marked_s = (mark.end_s or mark.start_s + 1e-3 for mark in read_marks(folder).segments)
        return max([track_end_s(folder) or 0, *marked_s])


def _store(folder: Path, marks: Marks, model: str | Path | None) -> Case:
    case = scored_case(folder, model, marks)
    with replacing(folder / MARKS, folder / SUMMARY, private=True) as (marks_draft, summary_draft):
        marks_draft.write_bytes(record_bytes(marks.model_dump()))
        # One without a summary may still be running, and must not be frozen as it stands now.
        if (folder / SUMMARY).exists():
            summary_draft.write_bytes(record_bytes(portable(case)))
    return case


def scored_case(folder: Path, model: str | Path | None = None, marks: Marks | None = None) -> Case:
    """The case with these marks, or its own. Segments that have their numbers keep them."""
    case, header = open_case(folder), read_header(folder)
    check_whole(case)
    known = [segment for segment in case["segments"] if segment["withheld"] not in (summary.CUT_OFF, NO_BUNDLE)]
    if marks is None and len(known) == len(case["segments"]):
        return case
    with reading(folder):
        networks = _networks(header, model)
        again = summarise_folder(folder, header, marks or read_marks(folder), networks, known, ended=case["ended"])
    case["segments"] = again["segments"]
    return case


def _networks(header: Header, model: str | Path | None) -> Networks | str:
    """Only the very bundle that scored the clips may score the tip's motion beside them."""
    try:
        bundle = open_bundle(model or header.bundle or header.model.name)
    except InputError:
        if model:
            raise
        return NO_BUNDLE
    if made_by(header, bundle):
        return Networks(bundle, "cpu")
    if model:
        raise InputError(f"{model}: not the bundle that analysed this case ({header.model.fingerprint})")
    return NO_BUNDLE
