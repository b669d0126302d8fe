"""A manifest's columns, under the headings that its author gave them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...stream import InputError
from .sheet import Sheet, plain_heading, read_sheet

COLUMNS = "video", "case", "start", "end", "surgeon", "date", "cf", "rf", "rater", "skip"
STUDY_COLUMNS = "skill", "rating", "fold", "tips"
RATED = "skill", "cf", "rf", "rating"
_NAMES = *COLUMNS, *STUDY_COLUMNS


def rater_column(name: str, number: int) -> str:
    """What a rating's column is called where each rater has one. No heading can have a tab in it."""
    return f"{name}\t{number + 1}" if number else name


def read_renamed(path: Path, columns: Sequence[str]) -> Sheet:
    """Each of `columns` is NAME=HEADING. A part of the heading will do, and none hides the column of that name."""
    pairs = [_pair(text) for text in columns]
    sheet = read_sheet(path, dict(pairs).get("video") or "video", "; give yours with --column video=HEADING")
    headings, taken = sheet.columns, Counter[str]()
    renamed: dict[int, str] = {}
    for name, wanted in (pair for pair in pairs if pair[1]):
        places = [at for at, heading in enumerate(headings) if heading == wanted]
        places = places or [at for at, heading in enumerate(headings) if wanted in heading]
        if len(places) != 1:
            among = ", ".join(f"`{headings[at]}`" for at in places or range(len(headings)) if headings[at])
            raise InputError(f"{path}: --column {name}={wanted} fits {'several' if places else 'none'} of {among}")
        if places[0] in renamed or (taken[name] and name not in RATED):
            raise InputError(f"--column {name}={wanted}: that name or heading has been given already")
        renamed[places[0]] = rater_column(name, taken[name])
        taken[name] += 1
    sheet.renamed = {at: "" for at, heading in enumerate(headings) if heading in dict(pairs)} | renamed
    return sheet


def _pair(text: str) -> tuple[str, str]:
    name, equals, heading = map(plain_heading, text.partition("="))
    if name not in _NAMES:
        heading, _, name = map(plain_heading, text.rpartition("="))
    if not equals or name not in _NAMES:
        raise InputError(f"--column {text}: expected NAME=HEADING, where NAME is one of {', '.join(_NAMES)}")
    return name, heading
