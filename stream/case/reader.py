"""Opens a case folder, finished or not."""

import csv
import json
from pathlib import Path

import numpy as np

from ..bundle import Networks
from ..engine.scoring import Clip
from ..engine.summary import summarise
from ..engine.track import COLUMNS, Track
from ..errors import InputError
from ..versioned import read_versioned
from .record import CLIPS, DROPS, FORMAT_VERSION, FRAMES, HEADER, SUMMARY, Case, FrameCounts, Header


def open_case(folder: str | Path) -> Case:
    """A stored case. One that was cut off is summarised from what it had stored, without a skill score."""
    folder = Path(folder)
    try:
        _read_header(folder)
        if (folder / SUMMARY).exists():
            return json.loads((folder / SUMMARY).read_bytes()) | {"folder": str(folder)}
        return summarise_folder(folder, None)
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{folder}: not a whole case: {error}") from None


def summarise_folder(folder: Path, networks: Networks | None) -> Case:
    """Every stored number comes through here, from the files, so live, replay and batch cannot differ."""
    header, track = _read_header(folder), read_track(folder)
    analysed, dropped = len(track.rows), len(_whole_lines(folder / DROPS))
    return Case(
        id=header.id,
        source=header.source,
        folder=str(folder),
        model=header.model.model_dump(),
        provider=header.provider,
        ended="cut off",
        fps=None,
        frames=FrameCounts(captured=analysed + dropped, analysed=analysed, dropped=dropped),
        latency_ms=None,
        segments=summarise(track, read_clips(folder), header.measures, networks),
    )


def read_track(folder: Path) -> Track:
    lines = _whole_lines(folder / FRAMES)
    rows = np.loadtxt(lines, delimiter=",", usecols=range(len(COLUMNS)), ndmin=2) if lines else np.empty(0)
    return Track(rows.reshape(-1, len(COLUMNS)))


def read_clips(folder: Path) -> list[Clip]:
    return [
        Clip(float(start_s), float(end_s), float(expert) if expert else None, withheld or None)
        for start_s, end_s, expert, withheld, _ in csv.reader(_whole_lines(folder / CLIPS))
    ]


def _read_header(folder: Path) -> Header:
    return read_versioned(folder / HEADER, Header, FORMAT_VERSION)


def _whole_lines(table: Path) -> list[str]:
    """The rows after the heading, less one that a crash left unfinished."""
    return table.read_text("utf-8-sig").split("\n")[1:-1]
