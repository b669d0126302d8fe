"""A case's segments: a pure function of its stored track, clip scores and marks."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from ...configs import MeasureSettings
from ..bundle import Networks
from .flaws import inspect_footage
from .marks import Mark, Marks
from .measures import Measures, measure
from .scoring import Clip, Scored, Skill, clips_within, score_skill
from .timed_scoring import is_timed, score_timed, why_unlike_rated
from .track import Track

LONGEST_SEGMENT_S = 300
# Segments this near each other are parts of one capsulorhexis, as when a teacher takes over.
SHARED_WITHIN_S = 60
# An end that nobody gave is the video's own, which lies this near the last frame's.
SAME_END_S = 0.1
CAPSULORHEXIS, WHOLE_RECORDING, UNFINISHED = "capsulorhexis", "whole recording", "unfinished"
_UNSCORED = {
    WHOLE_RECORDING: f"longer than {LONGEST_SEGMENT_S // 60} minutes and unmarked, so more than a capsulorhexis",
    UNFINISHED: "its end was never marked",
}
CUT_OFF = "the case was cut off before it was scored"
# Why a timed model's score is withheld. These go by more than the segment's own frames, and can change while it stays.
SHARED = "it is one part of a capsulorhexis, and this model needs the duration of a whole one"
UNMARKED = "this model needs the duration of the capsulorhexis itself; mark its start and end"
BROKEN_OFF = "the video or its analysis broke off here, so the duration is not known"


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
    *,
    is_live: bool = False,
    is_complete: bool = True,
) -> list[Segment]:
    """`networks` may instead be why there are none to score with. A span that is `known` keeps its numbers."""
    known = [old for old in known if old["withheld"] not in (SHARED, UNMARKED, BROKEN_OFF)]
    unmarked = Mark(start_s=0, surgeon=marks.surgeon, date=marks.date)
    limits_s = [*(mark.start_s for mark in marks.segments[1:]), case_end_s]
    segments: list[Segment] = []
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
            if is_live:
                # Its clock is the real one, so the duration holds whatever became of the picture.
                measures["duration_s"] = round(end_s - start_s, 3)
            if kind in _UNSCORED or isinstance(networks, str):
                skill, withheld = None, _UNSCORED.get(kind, str(networks))
            elif networks.bundle.manifest.skill and (flaw := inspect_footage(track, settings.limbus_mm).flaw):
                skill, withheld = None, flaw
            else:
                inside = clips_within(clips, start_s, end_s)
                skill, withheld = _score(networks, track, inside, (start_s, end_s), measures, settings)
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

    for segment in (one for one in segments if is_timed(one["skill"])):
        if is_shared(segment, segments):
            segment.update(skill=None, withheld=SHARED)
        elif not (is_live or is_complete) and segment["end_s"] >= case_end_s - SAME_END_S:
            segment.update(skill=None, withheld=BROKEN_OFF)
        elif not segment["marked"] and (is_live or not _stands_for_a_capsulorhexis(segment, networks)):
            segment.update(skill=None, withheld=UNMARKED)
    return segments


def is_shared(segment: Segment, segments: Sequence[Segment]) -> bool:
    """Whether it is only one part of a capsulorhexis, among these segments of its case."""
    others = (other for other in segments if other is not segment)
    gaps_s = (max(other["start_s"] - segment["end_s"], segment["start_s"] - other["end_s"]) for other in others)
    return any(gap_s < SHARED_WITHIN_S for gap_s in gaps_s)


def _score(
    networks: Networks,
    track: Track,
    clips: list[Clip],
    span_s: tuple[float, float],
    measures: Measures,
    settings: MeasureSettings,
) -> Scored:
    models = networks.bundle.manifest.skill
    if models and measures["duration_s"] is None:
        return None, measures["withheld"]
    if models and (unlike := why_unlike_rated(models, span_s[1] - span_s[0])):
        return None, unlike
    if models and models.timed:
        return score_timed(networks, track, clips, span_s, measures, settings)
    return score_skill(networks, track, clips, measures["withheld"], settings.limbus_mm)


def _stands_for_a_capsulorhexis(whole_file: Segment, networks: Networks | str) -> bool:
    """Only where the model learnt from such files, and this one has a tip at work in it if they had."""
    models = None if isinstance(networks, str) else networks.bundle.manifest.skill
    if not (models and models.timed) or models.timed.needs_marks:
        return False
    return not (models.needs_tips and whole_file["measures"]["withheld"])
