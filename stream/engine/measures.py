"""The measures of a span of time, and when they cannot be given."""

from itertools import pairwise
from typing import TypedDict

import numpy as np

from ...configs import MeasureSettings
from . import motion
from .flaws import MAX_MISSING_FRACTION, MIN_FRAME_RATE, Spoils, inspect_footage
from .identities import MAX_GAP_S, MAX_REACH
from .motion import RATE_HZ, steps_mm
from .smoothing import sharp_low_pass
from .track import Track
from .trajectory import Stretch, working_stretches

# A tip that vanishes and returns this near the limbus has left the eye; elsewhere it was lost.
RIM_MM, COASTING_S = 2.0, 0.3
MIN_AWAY_S, MIN_LAST_AWAY_S = 0.5, 0.1


class Measures(TypedDict):
    duration_s: float | None
    path_length_mm: float | None
    mean_speed_mm_s: float | None
    movements: int | None
    idle_s: float | None
    smoothness: float | None
    exits: int | None
    reentries: int | None
    area_mm2: float | None
    decentration_mm: float | None
    tracked_fraction: float
    withheld: str | None


def measured_stretches(track: Track, settings: MeasureSettings) -> list[Stretch]:
    return working_stretches(track, settings.limbus_mm, settings.cutoff_hz, RATE_HZ, sharp_low_pass)


def tracked_s(stretches: list[Stretch]) -> float:
    return float(sum(np.diff(stretch.times_s) @ stretch.seen[1:] for stretch in stretches))


def missing_s(times_s: np.ndarray, start_s: float, end_s: float) -> float:
    """The time in gaps between frames that are too long to follow a tip across."""
    gaps_s = np.diff(np.concatenate([[start_s], times_s, [end_s]]))
    return float(gaps_s[gaps_s > MAX_GAP_S].sum())


def why_unmeasured(
    track: Track, tracked_fraction: float, missing_fraction: float, settings: MeasureSettings
) -> str | None:
    if track.frame_interval_s > 1 / MIN_FRAME_RATE:
        return f"{1 / track.frame_interval_s:.1f} frames a second is too few to follow a tip ({MIN_FRAME_RATE} needed)"
    if missing_fraction > MAX_MISSING_FRACTION:
        return f"no frame was analysed for {missing_fraction:.0%} of the time (at most {MAX_MISSING_FRACTION:.0%})"
    if tracked_fraction >= settings.min_tracked_fraction and tracked_fraction > 0:
        return None
    if np.isnan(track.column("limbus_x")).all():
        return "no eye was found"
    needed = settings.min_tracked_fraction
    return f"a working tip was tracked steadily {tracked_fraction:.0%} of the time ({needed:.0%} needed)"


def measure(track: Track, start_s: float, end_s: float, settings: MeasureSettings) -> Measures:
    """`track` holds the frames of this span."""
    has_outage = missing_s(track.times_s, start_s, end_s) > MAX_MISSING_FRACTION * (end_s - start_s)
    inspection = inspect_footage(track, settings.limbus_mm)
    track = inspection.track
    stretches = measured_stretches(track, settings)
    seen_s, followed_s = tracked_s(stretches), float(sum(np.ptp(stretch.times_s) for stretch in stretches))
    gaps_s, is_away = _gaps(stretches, start_s, end_s, settings.limbus_mm)
    lost_s = followed_s - seen_s + float(gaps_s[~is_away].sum())
    fraction = seen_s / (end_s - start_s) if seen_s else 0.0
    missing = missing_s(track.times_s, start_s, end_s) / (end_s - start_s) if end_s > start_s else 0.0
    withheld = why_unmeasured(track, fraction, missing, settings)
    if inspection.spoils >= Spoils.MOTION:
        # A source that comes back from an outage can jump, and the outage is then what needs mending.
        withheld = f"{withheld}; besides, {inspection.flaw}" if has_outage else inspection.flaw
    if not withheld and (lost := lost_s / (seen_s + lost_s)) > settings.max_lost_fraction:
        withheld = f"the tip was lost {lost:.0%} of its time in the eye (at most {settings.max_lost_fraction:.0%})"
    has_centre = inspection.spoils < Spoils.DECENTRATION and 1 - missing >= settings.min_tracked_fraction
    measures = Measures(
        duration_s=round(end_s - start_s, 3) if inspection.spoils < Spoils.DURATION else None,
        path_length_mm=None,
        mean_speed_mm_s=None,
        movements=None,
        idle_s=None,
        smoothness=None,
        exits=None,
        reentries=None,
        area_mm2=None,
        decentration_mm=decentration_mm(track, settings) if has_centre else None,
        tracked_fraction=round(fraction, 4),
        withheld=withheld,
    )
    if withheld:
        return measures

    runs = _joined(stretches, settings.limbus_mm)
    path_mm = float(sum(steps_mm(run).sum() for run in runs))
    reentries = int(np.count_nonzero((is_away & (gaps_s >= MIN_AWAY_S))[1:-1]))
    smoothness = motion.smoothness(runs, path_mm)
    measures.update(
        path_length_mm=round(path_mm, 2),
        mean_speed_mm_s=round(path_mm / sum(float(np.ptp(run.times_s)) for run in runs), 3),
        movements=sum(map(motion.movements, runs)),
        idle_s=round(sum(map(motion.idle_s, runs)), 2),
        smoothness=None if smoothness is None else round(smoothness, 3),
        exits=reentries + bool(is_away[-1] and gaps_s[-1] >= MIN_LAST_AWAY_S + track.frame_interval_s),
        reentries=reentries,
        area_mm2=round(motion.area_mm2(runs), 2),
    )
    return measures


def _joined(stretches: list[Stretch], limbus_mm: float) -> list[Stretch]:
    """Where one identity takes over from another, as soon and as near as one could have gone on, it is the same tip."""
    breaks = [
        index
        for index, (a, b) in enumerate(pairwise(stretches), 1)
        if b.times_s[0] - a.times_s[-1] > MAX_GAP_S or abs(b.places_mm[0] - a.places_mm[-1]) > MAX_REACH * limbus_mm
    ]
    runs = []
    for parts in (stretches[first:last] for first, last in pairwise([0, *breaks, len(stretches)])):
        ticks = np.rint(np.concatenate([part.times_s for part in parts]) * RATE_HZ).astype(int)
        grid = np.arange(ticks[0], ticks[-1] + 1)
        places_mm = np.interp(grid, ticks, np.concatenate([part.places_mm for part in parts]))
        seen = np.isin(grid, ticks[np.concatenate([part.seen for part in parts])])
        runs.append(Stretch(parts[0].identity, grid / RATE_HZ, places_mm, seen))
    return runs


def _gaps(stretches: list[Stretch], start_s: float, end_s: float, limbus_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The seconds before, between and after the stretches, and whether the tip was out of the eye in each."""
    ends = [(stretch.times_s[end], _outermost_mm(stretch, end)) for stretch in stretches for end in (0, -1)]
    gaps = np.reshape([(start_s, limbus_mm), *ends, (end_s, limbus_mm)], (-1, 2, 2))
    times_s, radii_mm = gaps[..., 0], gaps[..., 1]
    return np.diff(times_s)[:, 0], radii_mm.min(1) >= limbus_mm / 2 - RIM_MM


def _outermost_mm(stretch: Stretch, end: int) -> float:
    """How far from the centre the tip was at this end, or was about to be: a quick one is lost before the rim."""
    places = stretch.places_mm[:: end or 1]
    behind = places[: round(COASTING_S * RATE_HZ)][-1]
    return max(abs(places[0]), abs(2 * places[0] - behind))


def decentration_mm(track: Track, settings: MeasureSettings) -> float | None:
    """The mean distance of the limbus's centre from the picture's."""
    distances_mm = track.off_centre_mm(settings.limbus_mm)
    seen = ~np.isnan(distances_mm)
    if not seen.any() or seen.mean() < settings.min_tracked_fraction:
        return None
    return round(float(distances_mm[seen].mean()), 3)
