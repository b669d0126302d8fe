"""A case's debrief: one page, its numbers as CSV, and an overlay video. None of them names the case's source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from rich.progress import Progress

from ...configs import PictureSettings
from ...stream import InputError
from ...stream.case.footage import Footage
from ...stream.case.reader import read_header
from ...stream.case.record import COMPLETE, CUT_OFF, CUT_SHORT, STOPPED
from ...stream.case.remarking import scored_case
from ...stream.display.score_labels import gives_probabilities, validation_note
from ...stream.engine.summary import LONGEST_SEGMENT_S
from ...stream.files import writing_outputs
from ..archive.sheet import table_bytes
from .attempts import COLUMNS, Attempt, attempts_of
from .comparing import compare, earlier_than, peers
from .course import Course
from .overlay import write_overlay
from .pages import page_bytes, page_path
from .plots import over_time
from .stills import PATH_COLOURS, moment_picture, path_picture

TRACK_COLUMNS = "segment", "time_s", "x_mm", "y_mm", "speed_mm_s"
# Any other ending is an error's text, which names the file.
_ENDINGS = {
    COMPLETE: None,
    STOPPED: None,
    CUT_OFF: "This case was cut off, as by a crash or a power cut.",
    CUT_SHORT: "A video file of this case is cut short, as by a copy that broke off. Copy it and analyse it again.",
}


class Written(TypedDict):
    id: str
    report: str
    measures: str
    track: str
    overlay: str | None
    pictures: bool


@dataclass(frozen=True)
class Debrief:
    out: Path
    reference: Sequence[Attempt]
    videos: Sequence[Path]  # where the source is now, if it has moved
    site: PictureSettings
    model: str | None
    pictures: bool
    overlay: bool

    def write(self, folder: Path, history: Sequence[Attempt], progress: Progress) -> Written:
        case, header = scored_case(folder, self.model), read_header(folder)
        if not case["segments"]:
            raise InputError(f"{folder}: no frame of this case was analysed")
        footage = Footage.of_case(folder, header, self.videos, self.site) if self.pictures else None
        attempts = attempts_of(case, header, folder)
        # An unmarked operation is no capsulorhexis, and its path would be a scribble.
        short = [one for one in attempts if one.segment["marked"] or one.segment["end_s"] <= LONGEST_SEGMENT_S]
        courses = {attempt: Course.of(folder, attempt) for attempt in short}

        page = page_path(self.out, f"case-{header.id}")
        measures, track, video = (page.with_name(page.stem + end) for end in ("-measures.csv", "-track.csv", ".mp4"))
        files = [page, measures, track, video] if footage and self.overlay else [page, measures, track]
        has_video = False
        with writing_outputs(*files) as paths:
            drafts = dict(zip(files, paths, strict=True))
            content = page_bytes(
                "report.html",
                case_id=header.id,
                model=header.model,
                settings=header.measures,
                frames=case["frames"],
                ending=_ENDINGS.get(case["ended"], "This case ended early, with an error."),
                validation=validation_note(header.model),
                gives_probabilities=gives_probabilities(header.model),
                has_pictures=footage is not None,
                colours=PATH_COLOURS[::8],
                sections=[self._section(attempt, courses.get(attempt), footage, history) for attempt in attempts],
            )
            drafts[page].write_bytes(content)
            drafts[measures].write_bytes(table_bytes([attempt.record for attempt in attempts], COLUMNS))
            track_rows = [row for course in courses.values() for row in _track_rows(course, attempts)]
            drafts[track].write_bytes(table_bytes(track_rows, TRACK_COLUMNS))
            if footage and video in drafts:
                total_s = sum(one.segment["end_s"] - one.segment["start_s"] for one in short)
                task = progress.add_task("overlay video", total=total_s)
                has_video = write_overlay(
                    drafts[video], list(courses.values()), footage, lambda s: progress.update(task, completed=s)
                )
        return Written(
            id=header.id,
            report=str(page),
            measures=str(measures),
            track=str(track),
            overlay=str(video) if has_video else None,
            pictures=footage is not None,
        )

    def _section(
        self, attempt: Attempt, course: Course | None, footage: Footage | None, history: Sequence[Attempt]
    ) -> dict[str, Any]:
        # Against whole ones, a part of a capsulorhexis would look quick and short.
        is_whole = not (attempt.doubt or attempt.is_shared)
        earlier, reference = (earlier_than(attempt, history), peers(attempt, self.reference)) if is_whole else ([], [])
        moments = course.moments if course else []
        return {
            "attempt": attempt,
            "is_whole": is_whole,
            "comparisons": compare(attempt, earlier, reference),
            "earlier": earlier,
            "reference": reference,
            "by_other_methods": sum(other.method != attempt.method for other in [*earlier, *reference]),
            "undated": sum(not one.segment["date"] for one in [attempt, *earlier]) if earlier else 0,
            "path": course and path_picture(course, footage),
            "plot": over_time(course) if course and course.is_measured else None,
            "has_clips": bool(course and course.clips),
            "moments": [(one, course and footage and moment_picture(course, footage, one.time_s)) for one in moments],
        }


def _track_rows(course: Course, attempts: list[Attempt]) -> list[dict[str, Any]]:
    times_s, places_mm, speeds = course.samples
    table = np.column_stack([times_s, np.real(places_mm), np.imag(places_mm), speeds])[~np.isnan(speeds)]
    number = attempts.index(course.attempt) + 1
    return [dict(zip(TRACK_COLUMNS, [number, *row], strict=True)) for row in table.round(3).tolist()]
