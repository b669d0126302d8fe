"""From a track to the working tip's smooth path through the eye."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .track import Track

MIN_LIFE_S = 0.3
OUTLIER_MM = 0.5
# The incision lies at the limbus: a tip still counts as in the eye this far beyond it.
WOUND_MARGIN_MM = 1.0
# An identity that shares the eye this long with one that ranks higher is a second instrument.
HELPER_OVERLAP_S = 2.0


@dataclass(frozen=True)
class Stretch:
    """Unbroken samples of the working tip at a fixed rate, x + iy in mm from the limbus's centre."""

    identity: int
    times_s: np.ndarray
    places_mm: np.ndarray


def working_stretches(track: Track, limbus_mm: float, cutoff_hz: float, rate_hz: float) -> list[Stretch]:
    """In order of time. Of tips seen together, the working one ranges most widely inside the eye."""
    candidates = []
    for identity, times_s, places_mm, confidences in track.sightings(limbus_mm):
        if times_s[-1] - times_s[0] < MIN_LIFE_S:
            continue
        kept = _inliers(places_mm)
        ticks = np.arange(math.ceil(times_s[0] * rate_hz), math.floor(times_s[-1] * rate_hz) + 1)
        smooth = _low_pass(np.interp(ticks / rate_hz, times_s[kept], places_mm[kept]), cutoff_hz / rate_hz)
        inside = np.abs(smooth) <= limbus_mm / 2 + WOUND_MARGIN_MM
        if inside.any():
            # The constant lets confidence decide between tips that are all still.
            rank = (smooth[inside].std() + 0.2) * confidences.mean()
            candidates.append((rank, identity, ticks[inside], smooth[inside]))
    if not candidates:
        return []

    first_tick = math.floor(track.times_s[0] * rate_hz)
    taken = np.zeros(math.ceil(track.times_s[-1] * rate_hz) - first_tick + 1, bool)
    stretches = []
    for _, identity, ticks, places_mm in sorted(candidates, key=lambda candidate: -candidate[0]):
        free = ~taken[ticks - first_tick]
        # A second instrument must not fill the working one's gaps: lost time would then read as stillness.
        if np.count_nonzero(~free) > min(len(ticks) / 2, HELPER_OVERLAP_S * rate_hz):
            continue
        taken[ticks - first_tick] = True
        breaks = np.flatnonzero(np.diff(ticks[free]) > 1) + 1
        pieces = zip(np.split(ticks[free], breaks), np.split(places_mm[free], breaks), strict=True)
        stretches += [Stretch(identity, piece / rate_hz, places) for piece, places in pieces if len(piece) > 1]
    return sorted(stretches, key=lambda stretch: stretch.times_s[0])


def velocities_mm_s(stretches: list[Stretch]) -> np.ndarray:
    """(steps, 2). Gaps are left out, not crossed."""
    steps = [np.diff(stretch.places_mm) / np.diff(stretch.times_s) for stretch in stretches]
    velocities = np.concatenate([np.empty(0, complex), *steps])
    return np.column_stack([np.real(velocities), np.imag(velocities)]).astype(np.float32)


def _inliers(places: np.ndarray) -> np.ndarray:
    """Which places lie near the median of their five neighbours. The first and the last always do."""
    around = sliding_window_view(np.pad(places, 2, mode="edge"), 5)
    return np.abs(places - np.median(np.real(around), 1) - 1j * np.median(np.imag(around), 1)) <= OUTLIER_MM


def _low_pass(places: np.ndarray, cycles_per_sample: float) -> np.ndarray:
    """A Gaussian that halves the power at this frequency, with no delay and no ringing."""
    sigma = math.sqrt(math.log(2)) / (2 * math.pi * cycles_per_sample)
    reach = math.ceil(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(places, reach, mode="reflect"), kernel / kernel.sum(), "valid")
