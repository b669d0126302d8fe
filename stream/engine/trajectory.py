"""From a track to the working tip's smooth path through the eye."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .geometry import as_xy
from .smoothing import gaussian, low_pass, sharp_low_pass
from .track import Sighting, Track

MIN_LIFE_S = 0.3
OUTLIER_MM = 0.5
# A longer gap within an identity is still bridged, but counts as lost time.
BLINK_S = 0.11
# Where a tip stays faint or jumps about, only its slow course is believed, and the time counts as lost.
MIN_CONFIDENCE, DOUBT_SPAN_S, DOUBTFUL_HZ = 0.4, 0.4, 1.0
# Between these, that course takes over by degrees.
USUAL_JITTER_MM, MAX_JITTER_MM = 0.085, 0.15
# A tip counts as in the eye only this far inside the limbus. Nearer, it is dim in the wound, and a shaft that enters
# there can pass for a tip.
WOUND_MM = 1.0
CAPSULE_RADIUS_MM = 4.0
# An identity that shares the eye this long with one that ranks higher is a second instrument.
HELPER_OVERLAP_S = 2.0
WORKING_SPREAD_MM = 1.0

Smoothing = Callable[[np.ndarray, float], np.ndarray]


@dataclass(frozen=True)
class Stretch:
    """Samples of the working tip at a fixed rate, x + iy in mm from the limbus's centre."""

    identity: int
    times_s: np.ndarray
    places_mm: np.ndarray
    seen: np.ndarray  # false where a straight line bridges a gap, or the tip is in doubt

    def part(self, samples: np.ndarray) -> Stretch:
        return Stretch(self.identity, self.times_s[samples], self.places_mm[samples], self.seen[samples])


def working_stretches(
    track: Track, limbus_mm: float, cutoff_hz: float, rate_hz: float, smoothing: Smoothing = low_pass
) -> list[Stretch]:
    """In order of time. Of tips seen together, the working one ranks highest."""
    candidates = []
    for sighting in track.sightings(limbus_mm):
        if np.ptp(sighting.times_s) < MIN_LIFE_S:
            continue
        whole = evenly_sampled(sighting, cutoff_hz, rate_hz, smoothing)
        in_eye = whole.part(np.abs(whole.places_mm) <= limbus_mm / 2 - WOUND_MM)
        if len(in_eye.times_s):
            candidates.append((_rank(in_eye.places_mm, sighting.confidences), in_eye))
    if not candidates:
        return []

    first_tick = math.floor(track.times_s[0] * rate_hz)
    taken = np.zeros(math.ceil(track.times_s[-1] * rate_hz) - first_tick + 1, bool)
    stretches = []
    for _, candidate in sorted(candidates, key=lambda ranked: -ranked[0]):
        ticks = np.rint(candidate.times_s * rate_hz).astype(int) - first_tick
        free = np.flatnonzero(~taken[ticks])
        is_helper = len(ticks) - len(free) > min(len(ticks) / 2, HELPER_OVERLAP_S * rate_hz)
        for piece in np.split(free, np.flatnonzero(np.diff(ticks[free]) > 1) + 1):
            # A second instrument at rest must not fill the working one's gaps: lost time would read as stillness.
            if len(piece) > 1 and (not is_helper or candidate.places_mm[piece].std() > WORKING_SPREAD_MM):
                taken[ticks[piece]] = True
                stretches.append(candidate.part(piece))
    return sorted(stretches, key=lambda stretch: stretch.times_s[0])


def evenly_sampled(sighting: Sighting, cutoff_hz: float, rate_hz: float, smoothing: Smoothing) -> Stretch:
    identity, times_s, places_mm, confidences = sighting
    grid_s = np.arange(math.ceil(times_s[0] * rate_hz), math.floor(times_s[-1] * rate_hz) + 1) / rate_hz

    def lately(values: np.ndarray) -> np.ndarray:
        return gaussian(np.interp(grid_s, times_s, values), DOUBT_SPAN_S * rate_hz)

    jitter_mm = np.sqrt(lately(np.minimum(_misfits_mm(times_s, places_mm), OUTLIER_MM) ** 2))
    doubtful = (jitter_mm > MAX_JITTER_MM) | (lately(confidences) < MIN_CONFIDENCE)
    kept = _inliers(places_mm)
    times_s, even = times_s[kept], np.interp(grid_s, times_s[kept], places_mm[kept])
    gaps_s = np.diff(times_s)[np.searchsorted(times_s[1:-1], grid_s)]
    smooth = smoothing(even, cutoff_hz / rate_hz)
    doubt = np.maximum(doubtful, np.interp(jitter_mm, [USUAL_JITTER_MM, MAX_JITTER_MM], [0, 1]))
    smooth += gaussian(doubt, DOUBT_SPAN_S * rate_hz / 2) * (sharp_low_pass(even, DOUBTFUL_HZ / rate_hz) - smooth)
    return Stretch(identity, grid_s, smooth, (gaps_s <= BLINK_S) & ~doubtful)


def _misfits_mm(times_s: np.ndarray, places_mm: np.ndarray) -> np.ndarray:
    """Each place's likely error, from how far it lies off the line between its neighbours.

    Frames are taken in pairs, since what differs between a frame and its mirrored neighbour is smoothed away.
    """
    pair_s, pair_mm = (times_s[1:] + times_s[:-1]) / 2, (places_mm[1:] + places_mm[:-1]) / 2
    shares = (pair_s[1:-1] - pair_s[:-2]) / (pair_s[2:] - pair_s[:-2])
    misfits_mm = 2 * np.abs(pair_mm[1:-1] - pair_mm[:-2] - shares * (pair_mm[2:] - pair_mm[:-2]))
    return np.interp(times_s, pair_s[1:-1], misfits_mm) if len(misfits_mm) else np.zeros(len(times_s))


def velocities_mm_s(stretches: list[Stretch]) -> np.ndarray:
    """(steps, 2). Gaps are left out, not crossed."""
    steps = [np.diff(stretch.places_mm) / np.diff(stretch.times_s) for stretch in stretches]
    velocities = np.concatenate([np.empty(0, complex), *steps])
    return as_xy(velocities).astype(np.float32)


def _rank(places_mm: np.ndarray, confidences: np.ndarray) -> float:
    """The working tip is seen with confidence, lies over the capsule, and ranges over it.

    Range alone would not do: a doubtful peak wanders more than a real tip at rest.
    """
    over_capsule = np.mean(np.abs(places_mm) < CAPSULE_RADIUS_MM)
    return float(confidences.mean() ** 3 * (0.25 + over_capsule) * (1 + places_mm.var()))


def _inliers(places: np.ndarray) -> np.ndarray:
    """Which places lie near the median of their five neighbours. The first and the last always do."""
    around = sliding_window_view(np.pad(places, 2, mode="edge"), 5)
    return np.abs(places - np.median(np.real(around), 1) - 1j * np.median(np.imag(around), 1)) <= OUTLIER_MM
