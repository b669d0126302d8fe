"""A manifest as a study needs it: one sample for each rated segment, with every fault found beforehand."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...configs import PictureSettings
from ...stream import InputError
from ...stream.case.batch import WORKERS
from ...stream.case.footage import Footage
from ...stream.case.job import checked_marks
from ...stream.engine.marks import Mark, clock, name_key, tidy_name
from .columns import RATED, places_of
from .manifest import operations_of, read_name
from .marked_tips import MarkedTips, read_marked_tips
from .operations import Entry, Operation
from .ratings import Agreement, Ratings, agreement, classes_of, read_rating
from .sheet import BLANKS, give_notices
from .table import Table
from .timeline import spans_of, whose

# For each of a row's ratings: the item, the rater's own column if they have one, and the value.
_Said = list[tuple[str, str, float]]


@dataclass(frozen=True)
class Sample:
    name: str
    rows: tuple[int, ...]  # their indices in the sheet
    footage: Footage
    content: str  # a digest of the whole of its files
    start_s: float
    end_s: float
    is_marked: bool
    surgeon: str | None
    fold: str | None
    tips: MarkedTips | None
    ratings: Ratings
    labels: dict[str, int]

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def surgeon_key(self) -> str:
        return name_key(self.surgeon)


@dataclass(frozen=True)
class Cohort:
    manifest: Path
    samples: list[Sample]
    agreements: list[Agreement]
    skipped: int

    @property
    def names_surgeons(self) -> bool:
        return bool(self.samples[0].surgeon)


def read_cohort(
    path: Path,
    columns: Sequence[str],
    picture: PictureSettings,
    track: Callable[[list], Iterable] = iter,
    encoding: str | None = None,
) -> Cohort:
    """`track` may show progress through the videos."""
    table = Table(path, columns, encoding)
    operations = [operation for operation in operations_of(table) if not operation.is_skipped]
    if not set(RATED) & set(table.sheet.columns):
        raise InputError(
            f"{path}: no column is named skill, cf, rf or rating; give yours with --column, such as cf=HEADING"
        )
    said = {index: _read_ratings(table, index) for index in table.rows.keys() - table.skipped}

    with ThreadPoolExecutor(WORKERS) as pool:
        pending = [pool.submit(_samples_of, one, table, said, picture) for one in operations]
        samples = [sample for future in track(pending) for sample in future.result()]
    samples.sort(key=lambda sample: sample.rows)
    _check_together(table, samples)
    table.refuse_faults()
    give_notices(path, table.sheet)
    if not samples:
        raise InputError(f"{path}: it lists no video")
    ratings = [sample.ratings for sample in samples]
    labelled = [replace(sample, labels=labels) for sample, labels in zip(samples, classes_of(ratings), strict=True)]
    return Cohort(path, labelled, [one for item in RATED if (one := agreement(item, ratings))], len(table.skipped))


def unrated_sample(video: Path, picture: PictureSettings) -> Sample:
    """A whole video that no manifest lists. It shares a cache's entries with one that is."""
    footage = Footage.of([video], picture)
    return Sample(video.name, (), footage, _digest(video), 0.0, footage.length_s(), False, None, None, None, {}, {})


def _read_ratings(table: Table, index: int) -> _Said:
    said = []
    for item in RATED:
        for place in places_of(table.sheet, item):
            column = table.sheet.columns[place]
            if (value := table.cell(index, column, partial(read_rating, item))) is not None:
                said.append((item, column, value))
    return said


def _samples_of(operation: Operation, table: Table, said: dict[int, _Said], picture: PictureSettings) -> list[Sample]:
    entries = [entry for entry in operation.entries if not entry.skip]
    rows = [entry.index for entry in entries]
    try:
        footage = Footage.of(operation.videos, picture)
        length_s, spans = footage.length_s(), spans_of(operation, footage)
        content = "".join(map(_digest, operation.videos))
        marks = checked_marks(operation.videos[0].name, [span.as_mark() for span in spans], length_s).segments
        segments = [(mark, span.entries) for mark, span in zip(marks, spans, strict=True)]
        segments = segments or [(Mark.model_validate({"start_s": 0, "end_s": length_s, **whose(entries)}), entries)]
        for mark, _ in segments:
            footage.check_whole(mark.start_s, mark.end_s or length_s)
    except (InputError, OSError) as error:
        table.fault(rows, error)
        return []

    faulty = {index for index in rows if index in table.faulty_rows}
    placed = {entry.index for _, own in segments for entry in own}
    if stray := [index for index in rows if said[index] and index not in placed | faulty]:
        table.fault(stray, "it is rated but has no start or end, while other rows of its video have")
    samples = []
    for mark, own in segments:
        name = operation.case or own[0].cells["video"]
        sample = Sample(
            name=f"{name} from {clock(mark.start_s)}" if len(segments) > 1 else name,
            rows=tuple(entry.index for entry in own),
            footage=footage,
            content=content,
            start_s=mark.start_s,
            end_s=mark.end_s or length_s,
            is_marked=bool(spans),
            surgeon=mark.surgeon,
            fold=_only(table, own, "fold", tidy_name),
            tips=_marked_tips(table, own, len(operation.videos)),
            ratings=_gathered(table, own, said),
            labels={},
        )
        if not (any(sample.ratings.values()) or faulty.intersection(sample.rows) or stray):
            table.fault(sample.rows, "it has no rating; give one, or put yes under `skip`")
        samples.append(sample)
    return samples


def _digest(video: Path) -> str:
    with video.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _only(table: Table, entries: list[Entry], name: str, read: Callable[[str], str | None] = str) -> str | None:
    values = {text for entry in entries if (text := table.cell(entry.index, name, read))}
    if len(values) > 1:
        table.fault((entry.index for entry in entries), f"one segment has more than one `{name}`")
    return min(values, default=None)


def _marked_tips(table: Table, entries: list[Entry], videos: int) -> MarkedTips | None:
    if not (name := _only(table, entries, "tips")):
        return None
    index = next(entry.index for entry in entries if entry.cells.get("tips") == name)
    if videos > 1:
        table.fault([index], "marked tips are for a segment of one file, and its case has several")
    return table.cell(index, "tips", lambda text: read_marked_tips(table.files.find(text)))


def _gathered(table: Table, entries: list[Entry], said: dict[int, _Said]) -> Ratings:
    """A segment that crosses files repeats a rater's word for each of them; within one file, that is a slip."""
    rows, words = defaultdict(list), defaultdict(dict)
    for entry in entries:
        rater = name_key(table.cell(entry.index, "rater", read_name))
        rows[rater, entry.video] += [entry.index] * bool(said[entry.index])
        for item, column, value in said[entry.index]:
            words[rater, item, column][entry.index] = value
    twice = [indices for indices in rows.values() if len(indices) > 1]
    for indices in twice:
        table.fault(indices, "the same video is rated twice; remove the duplicate, or name each row's `rater`")
    ratings = defaultdict(list)
    for (_, item, _), values in words.items():
        if len(set(values.values())) > 1 and not twice:
            table.fault(values, f"one rater gives one segment more than one `{item}`")
        ratings[item].append(min(values.values()))
    return dict(ratings)


def _check_together(table: Table, samples: list[Sample]) -> None:
    for name in ("surgeon", "fold", "tips"):
        blank = [one for one in samples if all(table.rows[at].get(name, "") in BLANKS for at in one.rows)]
        for sample in blank if len(blank) < len(samples) else ():
            table.fault(sample.rows, f"`{name}` is blank, while other rows have it")
    marked = [(sample, sample.tips.names) for sample in samples if sample.tips]
    for sample, names in marked:
        if names != marked[0][1]:
            table.fault(sample.rows, f"its tips are not the same points as those of {marked[0][0].name}")
    by_content = defaultdict[str, list[Sample]](list)
    for sample in samples:
        for other in by_content[sample.content]:
            if other.start_s < sample.end_s and sample.start_s < other.end_s:
                table.fault(other.rows + sample.rows, f"{sample.name} is a duplicate of {other.name}")
                break
        by_content[sample.content].append(sample)
