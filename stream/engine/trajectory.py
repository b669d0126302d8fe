"""From a track to the working tip's smooth path through the eye."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .track import Track

MIN_LIFE_S = 0.3
OUTLIER_MM = 0.5
# A longer gap within an identity is still bridged, but counts as lost time.
BLINK_S = 0.11
# A tip counts as in the eye only this far inside the limbus. Nearer, it is dim in the wound, and a shaft that enters
# there can pass for a tip.
WOUND_MM = 1.0
CAPSULE_RADIUS_MM = 4.0
# An identity that shares the eye this long with one that ranks higher is a second instrument.
HELPER_OVERLAP_S = 2.0
WORKING_SPREAD_MM = 1.0


@dataclass(frozen=True)
class Stretch:
    """Samples of the working tip at a fixed rate, x + iy in mm from the limbus's centre."""

    identity: int
    times_s: np.ndarray
    places_mm: np.ndarray
    seen: np.ndarray  # false where a straight line bridges a gap

    def part(self, samples: np.ndarray) -> "Stretch":
        return Stretch(self.identity, self.times_s[samples], self.places_mm[samples], self.seen[samples])


def working_stretches(track: Track, limbus_mm: float, cutoff_hz: float, rate_hz: float) -> list[Stretch]:
    """In order of time. Of tips seen together, the working one ranks highest."""
    candidates = []
    for identity, times_s, places_mm, confidences in track.sightings(limbus_mm):
        if times_s[-1] - times_s[0] < MIN_LIFE_S:
            continue
        whole = _resampled(identity, times_s, places_mm, cutoff_hz, rate_hz)
        in_eye = whole.part(np.abs(whole.places_mm) <= limbus_mm / 2 - WOUND_MM)
        if len(in_eye.times_s):
            candidates.append((_rank(in_eye.places_mm, confidences), in_eye))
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


def _resampled(identity: int, times_s: np.ndarray, places_mm: np.ndarray, cutoff_hz: float, rate_hz: float) -> Stretch:
    grid_s = np.arange(math.ceil(times_s[0] * rate_hz), math.floor(times_s[-1] * rate_hz) + 1) / rate_hz
    kept = _inliers(places_mm)
    times_s, places_mm = times_s[kept], places_mm[kept]
    gaps_s = np.diff(times_s)[np.searchsorted(times_s[1:-1], grid_s)]
    smooth = low_pass(np.interp(grid_s, times_s, places_mm), cutoff_hz / rate_hz)
    return Stretch(identity, grid_s, smooth, gaps_s <= BLINK_S)


def velocities_mm_s(stretches: list[Stretch]) -> np.ndarray:
    """(steps, 2). Gaps are left out, not crossed."""
    steps = [np.diff(stretch.places_mm) / np.diff(stretch.times_s) for stretch in stretches]
    velocities = np.concatenate([np.empty(0, complex), *steps])
    return np.column_stack([np.real(velocities), np.imag(velocities)]).astype(np.float32)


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


def low_pass(places: np.ndarray, cycles_per_sample: float) -> np.ndarray:
    """A Gaussian that halves the power at this frequency, with no delay and no ringing."""
    sigma = math.sqrt(math.log(2)) / (2 * math.pi * cycles_per_sample)
    reach = math.ceil(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(places, reach, mode="reflect", reflect_type="odd"), kernel / kernel.sum(), "valid")
