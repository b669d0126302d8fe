"""Opens a case folder, finished or not."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, FiniteFloat

from ..bundle import Networks
from ..engine import summary
from ..engine.marks import Marks
from ..engine.summary import Segment, summarise
from ..errors import InputError
from ..files.walking import list_files, warn_of_unreadable
from ..versioned import read_json, read_record, read_versioned
from .earlier_scores import with_notice
from .missing_footage import withhold_if_cut
from .record import (
    COMPLETE,
    CUT_OFF,
    CUT_SHORT,
    DROPS,
    FORMAT_VERSION,
    FRAMES,
    HEADER,
    MARKS,
    SUMMARY,
    Case,
    FrameCounts,
    Header,
    ModelRecord,
)
from .tables import count_rows, read_clips, read_track, track_end_s


class _SummarySegment(BaseModel):
    kind: str
    start_s: FiniteFloat
    end_s: FiniteFloat
    surgeon: str | None = None
    date: str | None = None
    measures: dict[str, FiniteFloat | str | None]
    skill: dict[str, FiniteFloat | None] | None
    withheld: str | None


class _Summary(BaseModel):
    """What the summaries of all releases have in common."""

    id: str
    source: str
    model: ModelRecord
    ended: str
    frames: dict[str, int]
    segments: list[_SummarySegment]


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Whatever is wrong with the folder's files becomes one error that names it."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{folder}: not a whole case: {error}") from None


def open_case(folder: str | Path) -> Case:
    """A stored case. One that was cut off is summarised from what it had stored, without a skill score."""
    folder = Path(folder)
    return read_case(folder, read_header(folder))


def read_case(folder: Path, header: Header) -> Case:
    """As `open_case`, for a caller that has already read the header."""
    with reading(folder):
        if not (folder / SUMMARY).exists():
            return summarise_folder(folder, header, read_marks(folder), summary.CUT_OFF)
        case: Any = read_json(folder / SUMMARY)
        read_record(folder / SUMMARY, _Summary, case)
        unmarked = {"marked": False, "surgeon": None, "date": None}  # as every segment of format 1 is
        return case | {
            "folder": str(folder),
            "model": case["model"] | {"notice": header.model.notice},
            "segments": [segment | unmarked | segment for segment in case["segments"]],
        }


def summarise_folder(
    folder: Path,
    header: Header,
    marks: Marks,
    networks: Networks | str,
    known: Sequence[Segment] = (),
    end_s: float | None = None,
    ended: str = COMPLETE,
) -> Case:
    """Every stored number comes through here, from the files, so live, replay and batch cannot differ.

    `end_s` is given where the case went on beyond its stored frames.
    """
    analysed, dropped = count_rows(folder / FRAMES), count_rows(folder / DROPS)
    end_s, track = end_s or track_end_s(folder), partial(read_track, folder)
    case = bare_case(folder, header, FrameCounts(captured=analysed + dropped, analysed=analysed, dropped=dropped))
    if end_s is not None:
        # Where only a file was cut short, the segments that this touches are known, and are withheld below.
        how = {"is_live": not header.parts, "is_complete": ended in (COMPLETE, CUT_SHORT)}
        segments = summarise(track, read_clips(folder), marks, end_s, header.measures, networks, known, **how)
        case["segments"] = [withhold_if_cut(segment, header.parts) for segment in segments]
    return case


def bare_case(folder: Path | None, header: Header, frames: FrameCounts) -> Case:
    return Case(
        id=header.id,
        source=header.source,
        folder=folder and str(folder),
        model=header.model.model_dump(),
        provider=header.provider,
        ended=CUT_OFF,
        fps=None,
        frames=frames,
        latency_ms=None,
        segments=[],
    )


def read_header(folder: Path) -> Header:
    with reading(folder):
        return with_notice(read_versioned(folder / HEADER, Header, FORMAT_VERSION), folder)


def read_marks(folder: Path) -> Marks:
    return read_record(folder / MARKS, Marks) if (folder / MARKS).exists() else Marks()


def check_whole(case: Case) -> None:
    """Refuse a case whose track is no longer the one that was summarised, as after a copy that broke off."""
    folder = Path(case["folder"] or "")
    with reading(folder):
        if (rows := count_rows(folder / FRAMES)) < case["frames"]["analysed"]:
            raise InputError(f"{folder / FRAMES}: damaged; it holds {rows} of {case['frames']['analysed']} frames")


def is_case(path: Path) -> bool:
    return os.path.isfile(path / HEADER)  # noqa: PTH113, as Path.is_file raises for a folder that is not ours


def find_cases(paths: Iterable[Path]) -> list[Path]:
    """Case folders as they are named, and those anywhere below any other folder."""
    found = []
    for path in paths:
        below = [path] if is_case(path) else _cases_below(path)
        if not below:
            raise InputError(f"{path}: not a case or a folder of cases, as `rhexis analyze` and the monitor make")
        found += below
    return list({folder.resolve(): folder for folder in found}.values())


def _cases_below(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    listing = list_files(folder)
    warn_of_unreadable(listing)
    return sorted(path.parent for path in listing.files if path.name == HEADER)
