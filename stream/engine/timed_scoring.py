"""The score of `duration`, `motion` or `combined`, in all of which a segment's duration counts.

To these methods, half a capsulorhexis looks like an expert's. So they score only a segment that is known to be whole.
"""

from statistics import fmean

import numpy as np

from ...configs import MeasureSettings
from ..bundle import Networks
from ..bundle.manifest import SkillModels, TimedModel
from .measures import MAX_MISSING_FRACTION, Measures, measure, missing_s
from .scoring import NETWORK_KEYS, Clip, Scored, Skill, uncalibrated_scores
from .track import Track

# A segment may be this many times shorter than the shortest rated video, or longer than the longest.
DURATION_MARGIN = 2.0
MIN_SHARE_WITH_EYE = 0.5

NOT_ENDED = "the duration counts in this model's score, so it comes when the capsulorhexis has ended"
NO_EYE = "no eye was found for most of the time, so this may not be a capsulorhexis"
FRAMES_MISSING = "the picture is missing for too much of the time to trust the duration"


def is_timed(skill: Skill | None) -> bool:
    return skill is not None and not skill.keys() <= set(NETWORK_KEYS)


def why_unlike_rated(models: SkillModels, duration_s: float) -> str | None:
    """A slip of the pedal must not pass for the quickest expert of all."""
    if models.rated_durations_s is None:
        return None
    shortest_s, longest_s = models.rated_durations_s
    if shortest_s / DURATION_MARGIN <= duration_s <= longest_s * DURATION_MARGIN:
        return None
    return (
        f"it lasts {duration_s:.1f} s, and the model learnt from videos of {shortest_s:.0f} to {longest_s:.0f} s;"
        " check its marks"
    )


def score_timed(
    networks: Networks,
    track: Track,
    clips: list[Clip],
    span_s: tuple[float, float],
    measures: Measures,
    settings: MeasureSettings,
) -> Scored:
    """`track`, `clips` and `measures` are those of the span, for a bundle that has a timed model."""
    models = networks.bundle.manifest.skill
    assert models and models.timed
    timed = models.timed
    if settings.cutoff_hz != models.cutoff_hz:
        # The regression must get the measures as it learnt them, whatever this site shows.
        measures = measure(track, *span_s, settings.model_copy(update={"cutoff_hz": models.cutoff_hz}))
    if reason := _why_unscored(timed, track, span_s, measures):
        return None, reason

    scores = [timed.regression.score(measures)]
    if timed.method == "combined":
        members, reason = uncalibrated_scores(networks, track, clips, None, settings.limbus_mm)
        if members is None or reason:
            return None, reason
        scores += [score for score in members.values() if score is not None]
    skill: Skill = dict.fromkeys(NETWORK_KEYS)
    skill[timed.method] = models.calibrated(timed.method, fmean(scores))
    return skill, None


def _why_unscored(timed: TimedModel, track: Track, span_s: tuple[float, float], measures: Measures) -> str | None:
    if measures["withheld"] and timed.method != "duration":
        return measures["withheld"]
    start_s, end_s = span_s
    if not len(track.rows) or missing_s(track.times_s, start_s, end_s) > MAX_MISSING_FRACTION * (end_s - start_s):
        return FRAMES_MISSING
    if timed.needs_eye and np.isfinite(track.column("limbus_x")).mean() < MIN_SHARE_WITH_EYE:
        return NO_EYE
    return None
