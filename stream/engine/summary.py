"""A case's segments: a pure function of its stored track and clip scores."""

from typing import TypedDict

from ...configs import MeasureSettings
from ..bundle import Networks
from .measures import Measures, measure
from .scoring import Clip, Skill, score_skill
from .track import Track

LONGEST_SEGMENT_S = 300


class Segment(TypedDict):
    kind: str
    start_s: float
    end_s: float
    measures: Measures
    skill: Skill | None
    withheld: str | None


def summarise(track: Track, clips: list[Clip], settings: MeasureSettings, networks: Networks | None) -> list[Segment]:
    """`networks` is None for a case that is read after a crash."""
    if not len(track.rows):
        return []
    start_s, end_s = 0.0, float(track.times_s[-1]) + track.frame_interval_s
    measures = measure(track, start_s, end_s, settings)
    is_long = end_s - start_s > LONGEST_SEGMENT_S
    if is_long:
        skill, withheld = None, f"longer than {LONGEST_SEGMENT_S // 60} minutes, so more than a capsulorhexis"
    elif networks is None:
        skill, withheld = None, "the case was cut off before it was scored"
    else:
        skill, withheld = score_skill(networks, track, clips, measures["withheld"], settings.limbus_mm)
    kind = "whole recording" if is_long else "capsulorhexis"
    return [
        Segment(kind=kind, start_s=start_s, end_s=round(end_s, 3), measures=measures, skill=skill, withheld=withheld)
    ]
