"""The measures of a span of time, and when they cannot be given."""

from itertools import pairwise
from typing import TypedDict

import numpy as np

from ...configs import MeasureSettings
from .identities import MAX_GAP_S, MAX_REACH
from .track import Track
from .trajectory import Stretch, working_stretches

RATE_HZ = 60.0
STEP_MM, BRISK_S = 0.12, 0.4
# A tip that vanishes and returns this near the limbus has left the eye; elsewhere it was lost.
RIM_MM = 2.0
MIN_FRAME_RATE = 12


class Measures(TypedDict):
    duration_s: float
    path_length_mm: float | None
    mean_speed_mm_s: float | None
    tracked_fraction: float
    withheld: str | None


def measured_stretches(track: Track, settings: MeasureSettings) -> list[Stretch]:
    return working_stretches(track, settings.limbus_mm, settings.cutoff_hz, RATE_HZ)


def steps_mm(stretch: Stretch) -> np.ndarray:
    """The path that each sample adds: none, or a step of at least STEP_MM, so that jitter in one place is no path.

    A brisk step counts with its curve, which keeps the turns; a slow one may be mostly jitter, and counts straight.
    """
    places = stretch.places_mm.tolist()
    curve_mm = np.abs(np.diff(places, prepend=places[0])).cumsum()
    steps, anchor = np.zeros(len(places)), 0
    for index, place in enumerate(places):
        if (straight_mm := abs(place - places[anchor])) >= STEP_MM:
            is_brisk = index - anchor <= BRISK_S * RATE_HZ
            steps[index] = curve_mm[index] - curve_mm[anchor] if is_brisk else straight_mm
            anchor = index
    return steps


def tracked_s(stretches: list[Stretch]) -> float:
    return float(sum(np.diff(stretch.times_s) @ stretch.seen[1:] for stretch in stretches))


def why_unmeasured(track: Track, tracked_fraction: float, settings: MeasureSettings) -> str | None:
    if track.frame_interval_s > 1 / MIN_FRAME_RATE:
        return f"{1 / track.frame_interval_s:.1f} frames a second is too few to follow a tip ({MIN_FRAME_RATE} needed)"
    if tracked_fraction >= settings.min_tracked_fraction and tracked_fraction > 0:
        return None
    if np.isnan(track.column("limbus_x")).all():
        return "no eye was found"
    return f"a working tip was tracked {tracked_fraction:.0%} of the time ({settings.min_tracked_fraction:.0%} needed)"


def measure(track: Track, start_s: float, end_s: float, settings: MeasureSettings) -> Measures:
    """`track` holds the frames of this span."""
    stretches = measured_stretches(track, settings)
    seen_s, followed_s = tracked_s(stretches), float(sum(np.ptp(stretch.times_s) for stretch in stretches))
    lost_s = followed_s - seen_s + _lost_between_s(stretches, start_s, end_s, settings.limbus_mm)
    fraction = seen_s / (end_s - start_s) if seen_s else 0.0
    withheld = why_unmeasured(track, fraction, settings)
    if not withheld and (lost := lost_s / (seen_s + lost_s)) > settings.max_lost_fraction:
        withheld = f"the tip was lost {lost:.0%} of its time in the eye (at most {settings.max_lost_fraction:.0%})"
    path_mm = float(sum(steps_mm(stretch).sum() for stretch in stretches)) + _handovers_mm(
        stretches, settings.limbus_mm
    )
    return Measures(
        duration_s=round(end_s - start_s, 3),
        path_length_mm=None if withheld else round(path_mm, 2),
        mean_speed_mm_s=None if withheld else round(path_mm / followed_s, 3),
        tracked_fraction=round(fraction, 4),
        withheld=withheld,
    )


def _handovers_mm(stretches: list[Stretch], limbus_mm: float) -> float:
    """Where one identity takes over from another, as soon and as near as one could have gone on, it is the same tip."""
    steps = ((b.times_s[0] - a.times_s[-1], abs(b.places_mm[0] - a.places_mm[-1])) for a, b in pairwise(stretches))
    return float(sum(mm for gap_s, mm in steps if gap_s <= MAX_GAP_S and STEP_MM <= mm <= MAX_REACH * limbus_mm))


def _lost_between_s(stretches: list[Stretch], start_s: float, end_s: float, limbus_mm: float) -> float:
    ends = [(stretch.times_s[end], abs(stretch.places_mm[end])) for stretch in stretches for end in (0, -1)]
    gaps = np.reshape([(start_s, limbus_mm), *ends, (end_s, limbus_mm)], (-1, 2, 2))
    times_s, radii_mm = gaps[..., 0], gaps[..., 1]
    return float(np.diff(times_s)[radii_mm.min(1) < limbus_mm / 2 - RIM_MM].sum())
