"""A manifest's operations, and whether the files that share a `case` can be parts of one."""

import datetime
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ...stream.engine.marks import caseless, name_key
from .headings import words_of
from .sheet import quoted
from .table import Table

# How the `case` begins of files that a person has joined on the marking page.
JOINED_PREFIX = "case-"


@dataclass(frozen=True)
class Entry:
    index: int  # of its row in the sheet
    video: Path
    start_s: float | None  # both count from this video's start
    end_s: float | None
    surgeon: str | None
    date: datetime.date | None
    skip: bool
    cells: dict[str, str]

    @property
    def is_marked(self) -> bool:
        return self.start_s is not None or self.end_s is not None


@dataclass
class Operation:
    """The rows that share a `case`, or else a video. Its videos are one timeline, in the order of their rows."""

    case: str | None
    videos: list[Path]
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_skipped(self) -> bool:
        return bool(self.entries) and all(entry.skip for entry in self.entries)


def check_cases(table: Table, operations: list[Operation]) -> None:
    """Many tables have a `case` column that means something else, such as the case's number on that day."""
    hidden_files = _hidden_files(table)
    identities = _identity_columns(table)
    for operation in operations:
        if not operation.case or operation.is_skipped:
            continue
        rows = [entry.index for entry in operation.entries]
        case = quoted([operation.case])
        if hidden_files[name_key(operation.case)] - {entry.cells["video"] for entry in operation.entries}:
            table.fault(rows, f"a file of the case {case} is in a hidden row; show all of its rows, or none")
        elif len(operation.videos) > 1 and (reason := _why_apart(table, operation, identities)):
            table.fault(
                rows,
                f"files that share the case {case} are joined as parts of one operation, but {reason}."
                " If they are separate operations, give `--column case=` with no heading",
            )


def _hidden_files(table: Table) -> defaultdict[str, set[str]]:
    """The videos that hidden rows name, by their case."""
    files = defaultdict[str, set[str]](set)
    for index in table.sheet.grid.hidden_rows:
        if table.sheet.heading < index < len(table.sheet.rows):
            cells = table.sheet.cells(index)
            files[name_key(cells.get("case"))].add(cells["video"])
    return files


def _identity_columns(table: Table) -> list[int]:
    """The places of the columns that say whose eye it was."""
    pattern = r"(patient|pt)( (id|name|no|number))?|mrn|eye|laterality"
    headings = enumerate(table.sheet.headings)
    return [place for place, heading in headings if re.fullmatch(pattern, " ".join(words_of(heading)))]


def _why_apart(table: Table, operation: Operation, identities: list[int]) -> str | None:
    entries = [entry for entry in operation.entries if not entry.skip]
    if len(dates := sorted({entry.date for entry in entries if entry.date})) > 1:
        return f"their dates differ ({dates[0]} and {dates[-1]})"
    for place in identities:
        if len({name_key(table.sheet.text(entry.index, place)) for entry in entries} - {""}) > 1:
            return f"they differ in {quoted([table.sheet.headings[place]])}"

    # What follows is only unlikely, so the word of a person who joined them counts for more.
    case = operation.case or ""
    if (
        "case" in table.choices.settled
        or re.fullmatch(f"{JOINED_PREFIX}[0-9a-f]{{8}}", case)
        or _crosses_files(entries)
    ):
        return None
    confirmation = f'(--column "case={table.heading("case")}" says that they are one)'
    surgeons = defaultdict[Path, set[str]](set)
    for entry in entries:
        if entry.surgeon:
            surgeons[entry.video].add(name_key(entry.surgeon))
    if any(first.isdisjoint(second) for first, second in pairwise(surgeons.values())):
        return f"their surgeons differ {confirmation}"
    if _is_a_description(case, operation.videos):
        return f"that reads as a description, and the files are not named as parts {confirmation}"
    return None


def _crosses_files(entries: list[Entry]) -> bool:
    """Whether the marks say that a segment goes on from one file into the next."""
    for before, after in pairwise(entries):
        runs_out = before.start_s is not None and before.end_s is None
        runs_in = after.end_s is not None and not after.start_s
        if before.video != after.video and (runs_out or runs_in):
            return True
    return False


def _is_a_description(case: str, videos: list[Path]) -> bool:
    """Words without a number, which are not in the files' paths. A recorder's parts differ only in their numbers."""
    if len(case) < 4 or re.search(r"\d", case):
        return False
    if all(caseless(case) in caseless(f"{video.parent.name}/{video.name}") for video in videos):
        return False
    return len({re.sub(r"[\d\W_]", "", video.stem) for video in videos}) > 1
