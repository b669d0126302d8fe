"""How the working tip moved: its movements, pauses, smoothness and extent."""

import cv2
import numpy as np

from .geometry import as_xy
from .smoothing import low_pass
from .trajectory import Stretch

RATE_HZ = 60.0
STEP_MM, BRISK_S = 0.12, 0.8
# Deliberate movements are slower than this. What is faster is correction, wobble and the detector's noise.
STROKE_HZ, COURSE_HZ = 1.5, 0.5
IDLE_MM_S = 0.5
# A movement's speed rises by this much from the last lull, and falls by as much to the next.
MOVEMENT_RISE_MM_S = 1.0
MIN_SMOOTHNESS_PATH_MM = 5.0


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


def _below(stretch: Stretch, cutoff_hz: float) -> np.ndarray:
    return low_pass(stretch.places_mm, cutoff_hz / RATE_HZ, "odd")


def speeds_mm_s(stretch: Stretch) -> np.ndarray:
    return np.abs(np.diff(_below(stretch, STROKE_HZ))) * RATE_HZ


def movements(stretch: Stretch) -> int:
    """Peaks of speed. The tip is taken to be at rest before the stretch."""
    count, rising, extreme = 0, False, 0.0
    for speed in speeds_mm_s(stretch).tolist():
        if (speed > extreme) == rising:
            extreme = speed
        elif abs(speed - extreme) >= MOVEMENT_RISE_MM_S:
            rising, extreme = not rising, speed
            count += rising
    return count


def idle_s(stretch: Stretch) -> float:
    """Time that was only bridged is not known to be idle."""
    return float(np.count_nonzero((speeds_mm_s(stretch) < IDLE_MM_S) & stretch.seen[1:]) / RATE_HZ)


def smoothness(stretches: list[Stretch], path_mm: float) -> float | None:
    """The share of the path that is left once all but its slow course is smoothed away."""
    course_mm = sum(np.abs(np.diff(_below(stretch, COURSE_HZ))).sum() for stretch in stretches)
    return min(1.0, float(course_mm / path_mm)) if path_mm >= MIN_SMOOTHNESS_PATH_MM else None


def area_mm2(stretches: list[Stretch]) -> float:
    """Of the convex hull."""
    places = np.concatenate([_below(stretch, STROKE_HZ) for stretch in stretches])
    return cv2.contourArea(cv2.convexHull(as_xy(places).astype(np.float32)))
