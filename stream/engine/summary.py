"""A case's segments: a pure function of its stored track, clip scores and marks."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from ...configs import MeasureSettings
from ..bundle import Networks
from .marks import Mark, Marks
from .measures import Measures, measure
from .scoring import Clip, Skill, clips_within, score_skill
from .track import Track

LONGEST_SEGMENT_S = 300
CAPSULORHEXIS, WHOLE_RECORDING, UNFINISHED = "capsulorhexis", "whole recording", "unfinished"
_UNSCORED = {
    WHOLE_RECORDING: f"longer than {LONGEST_SEGMENT_S // 60} minutes and unmarked, so more than a capsulorhexis",
    UNFINISHED: "its end was never marked",
}
CUT_OFF = "the case was cut off before it was scored"


class Segment(TypedDict):
    kind: str
    marked: bool
    start_s: float
    end_s: float
    surgeon: str | None
    date: str | None
    measures: Measures
    skill: Skill | None
    withheld: str | None


def summarise(
    read_track: Callable[[float, float], Track],
    clips: list[Clip],
    marks: Marks,
    case_end_s: float,
    settings: MeasureSettings,
    networks: Networks | str,
    known: Sequence[Segment] = (),
) -> list[Segment]:
    """`networks` may instead be why there are none to score with. A span that is `known` keeps its numbers."""
    unmarked = Mark(start_s=0, surgeon=marks.surgeon, date=marks.date)
    limits_s = [*(mark.start_s for mark in marks.segments[1:]), case_end_s]
    segments = []
    for mark, limit_s in zip(marks.segments or [unmarked], limits_s, strict=True):
        start_s, end_s = mark.start_s, mark.end_s or max(limit_s, mark.start_s)
        if mark is unmarked:
            kind = WHOLE_RECORDING if end_s > LONGEST_SEGMENT_S else CAPSULORHEXIS
        else:
            kind = CAPSULORHEXIS if mark.end_s else UNFINISHED
        span = kind, round(start_s, 3), round(end_s, 3)
        if same := next((old for old in known if (old["kind"], old["start_s"], old["end_s"]) == span), None):
            measures, skill, withheld = same["measures"], same["skill"], same["withheld"]
        else:
            track = read_track(start_s, end_s)
            measures = measure(track, start_s, end_s, settings)
            if kind in _UNSCORED or isinstance(networks, str):
                skill, withheld = None, _UNSCORED.get(kind, str(networks))
            else:
                inside = clips_within(clips, start_s, end_s)
                skill, withheld = score_skill(networks, track, inside, measures["withheld"], settings.limbus_mm)
        segments.append(
            Segment(
                kind=kind,
                marked=mark is not unmarked,
                start_s=span[1],
                end_s=span[2],
                surgeon=mark.surgeon,
                date=mark.date and mark.date.isoformat(),
                measures=measures,
                skill=skill,
                withheld=withheld,
            )
        )
    return segments
