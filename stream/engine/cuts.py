"""Cuts and dissolves. The picture must show one and the track must break there, since either alone can mislead."""

import numpy as np

from .identities import MAX_GAP_S
from .smoothing import highest_nearby
from .track import Sighting, Track
from .trajectory import MIN_LIFE_S, WOUND_MM

# Whatever has mass takes several frames to move. A cut changes one frame by more than this many times any other within
# this reach. One frame that a recorder skipped only doubles the change.
CUT_RATIO, CUT_REACH_S = 2.3, 0.15
# In grey levels. Between these, it may be a key frame of heavily compressed video, unless the eye leaps as well.
MIN_CUT_CHANGE, MAX_KEY_FRAME_CHANGE = 20.0, 40.0
# A jerk of the eye is as sudden as a cut, but smears the picture, which keeps under this share of its fine detail.
SMEARED_DETAIL = 0.75
# A knock changes neither the size of the eye nor the detail by more than this share.
MAX_STEADY_CHANGE = 0.12
# A leap is the gap between the courses of this long before and after. It must also exceed the scatter about them.
COURSE_S, MIN_LEAP_MM, LEAP_OVER_SCATTER = 0.22, 0.2, 2.0
# A hand can jerk a tip this far in one frame, but that changes the whole picture by less than this many grey levels.
MAX_JERK_MM, MAX_JERK_MEAN_CHANGE = 1.0, 2.5

# Halfway through a dissolve, two pictures of half the contrast leave 0.71 of the detail, fine and coarse alike.
# Blur takes more of the fine, and glare or a dimmed lamp changes the brightness.
DISSOLVE_HALVES_S = 0.1, 0.2, 0.4, 0.7, 1.2
MIN_DETAIL_LEFT, MAX_DETAIL_LEFT = 0.5, 0.77
MIN_FINE_SHARE, MAX_BRIGHTNESS_ERROR = 0.85, 0.05

# A tip that is lost is expected back this near, and within this time.
SAME_PLACE_MM, CONTEXT_S = 1.0, 1.0
MIN_STEADY_CONFIDENCE = 0.5
# Another eye has a pupil of another size, for the size of its limbus.
MAX_PUPIL_CHANGE = 0.08


def cut_times_s(track: Track, limbus_mm: float) -> list[float]:
    times_s = track.times_s
    interval_s = track.frame_interval_s
    gaps_s = np.diff(times_s, prepend=times_s[0])
    # Across frames that were dropped, more change is to be expected.
    frames_apart = np.maximum(1, gaps_s / interval_s)
    reach = max(1, round(CUT_REACH_S / interval_s))
    is_sudden = np.zeros(len(times_s), bool)
    for name in ("change", "mean_change"):
        change = track.changes(name)
        is_sudden |= change / frames_apart > CUT_RATIO * highest_nearby(change / frames_apart, reach, with_own=False)
    is_sudden &= (track.changes("change") >= MIN_CUT_CHANGE) & (gaps_s <= MAX_GAP_S)
    # So near an end, a cut spoils nothing, and cannot be told from the start of a quick movement.
    is_sudden &= (times_s[0] + COURSE_S < times_s) & (times_s < times_s[-1] - COURSE_S)
    return [float(times_s[at]) for at in np.flatnonzero(is_sudden) if _is_cut(track, int(at), limbus_mm)]


def dissolve_times_s(track: Track, limbus_mm: float) -> list[float]:
    times_s = track.times_s
    found: list[float] = []
    coarse_shares = [_share_left(track, "coarse_detail", half_s) for half_s in DISSOLVE_HALVES_S]
    is_shallow = np.fmin.reduce(coarse_shares) >= MIN_DETAIL_LEFT
    for half_s, coarse in zip(DISSOLVE_HALVES_S, coarse_shares, strict=True):
        is_mixed = is_shallow & (coarse <= MAX_DETAIL_LEFT)
        if not is_mixed.any():
            continue
        is_mixed &= _share_left(track, "fine_detail", half_s) >= MIN_FINE_SHARE * coarse
        is_mixed &= np.abs(_share_left(track, "brightness", half_s) - 1) <= MAX_BRIGHTNESS_ERROR
        # Only the bottom of a dip counts: partway into a blur, the fine detail has not yet fallen behind.
        reach = max(1, round(half_s / track.frame_interval_s))
        detail = track.column("coarse_detail")
        lowest_nearby = -highest_nearby(-detail, reach)
        is_mixed &= detail <= 1.05 * lowest_nearby
        for time_s in times_s[is_mixed].tolist():
            is_known = any(abs(time_s - other_s) <= CONTEXT_S for other_s in found)
            if not is_known and is_broken_between(track, time_s - half_s, time_s + half_s, limbus_mm):
                found.append(time_s)
    return found


def is_broken_between(track: Track, from_s: float, to_s: float, limbus_mm: float) -> bool:
    """Whether a tip jumps, vanishes or appears in mid-eye between these times, or another eye shows after them."""
    before = track.between(from_s - CONTEXT_S, from_s)
    after = track.between(to_s, to_s + CONTEXT_S)
    if abs(np.log(_pupil_share(after) / _pupil_share(before))) > MAX_PUPIL_CHANGE:
        return True
    if not len(before.rows) or not len(after.rows):
        return False
    sightings = track.between(from_s - CONTEXT_S, to_s + CONTEXT_S).sightings(limbus_mm)
    for tip in filter(_is_steady, sightings):
        if _jumps(tip, before.times_s[-1], after.times_s[0], limbus_mm):
            return True
        others = [other for other in sightings if other is not tip]
        first_s, last_s = tip.times_s[[0, -1]]
        if before.times_s[-1] < first_s <= after.times_s[0]:
            earlier_mm = [other.places_mm[other.times_s < first_s][-1:] for other in others]
            if _is_unexplained(tip.places_mm[0], earlier_mm, limbus_mm):
                return True
        if before.times_s[-1] <= last_s < after.times_s[0]:
            later_mm = [other.places_mm[other.times_s > last_s][:1] for other in others]
            if _is_unexplained(tip.places_mm[-1], later_mm, limbus_mm):
                return True
    return False


def _is_steady(tip: Sighting) -> bool:
    return bool(np.ptp(tip.times_s) >= MIN_LIFE_S and tip.confidences.mean() >= MIN_STEADY_CONFIDENCE)


def _jumps(tip: Sighting, from_s: float, to_s: float, limbus_mm: float) -> bool:
    """Whether its longest step lies in the eye between these times, and far exceeds the steps beside it."""
    steps_mm = np.abs(np.diff(tip.places_mm))
    at = int(steps_mm.argmax())
    is_between = tip.times_s[at + 1] > from_s and tip.times_s[at] < to_s
    beside_mm = np.pad(steps_mm, 1)[[at, at + 2]].max()
    is_long = steps_mm[at] > max(MAX_JERK_MM, CUT_RATIO * beside_mm)
    return bool(is_between and is_long and _is_in_eye(tip.places_mm[at], limbus_mm))


def _is_in_eye(place_mm: complex, limbus_mm: float) -> bool:
    return abs(place_mm) <= limbus_mm / 2 - WOUND_MM


def _is_unexplained(place_mm: complex, others_mm: list[np.ndarray], limbus_mm: float) -> bool:
    """A tip may come and go at the rim, or where another identity leaves off or takes over."""
    is_taken_over = any((np.abs(places_mm - place_mm) <= SAME_PLACE_MM).any() for places_mm in others_mm)
    return _is_in_eye(place_mm, limbus_mm) and not is_taken_over


def _is_cut(track: Track, at: int, limbus_mm: float) -> bool:
    """Whether this frame's sudden change is a cut. A knock or a step of the zoom moves no tip within the eye."""
    time_s = float(track.times_s[at])
    nearby = track.between(time_s - COURSE_S, time_s + COURSE_S)
    detail = nearby.column("fine_detail")
    if track.column("fine_detail")[at - 1 : at + 1].min() < SMEARED_DETAIL * min(detail[0], detail[-1]):
        return False
    eye_leap_mm = _leap_mm(nearby.times_s, nearby.eye_places_mm(limbus_mm), time_s)
    eye_leaps = eye_leap_mm is not None and eye_leap_mm >= MIN_LEAP_MM
    if not eye_leaps and track.column("change")[at] <= MAX_KEY_FRAME_CHANGE:
        return False
    if is_broken_between(track, time_s, time_s, limbus_mm):
        return True
    leaps_mm = [_leap_mm(tip.times_s, tip.places_mm, time_s) for tip in nearby.sightings(limbus_mm)]
    known_mm = [leap_mm for leap_mm in leaps_mm if leap_mm is not None]
    if eye_leaps and (not known_mm or _is_refocused(nearby)):
        return True
    is_local = track.column("mean_change")[at] < MAX_JERK_MEAN_CHANGE
    return max(known_mm, default=0) >= (MAX_JERK_MM if is_local else MIN_LEAP_MM)


def _is_refocused(track: Track) -> bool:
    """Whether the second half of these frames differs from the first in sharpness, at much the same zoom."""
    first_detail, last_detail = map(np.median, np.array_split(track.column("fine_detail"), 2))
    first_size, last_size = track.column("limbus_long")[[0, -1]]
    is_same_zoom = abs(last_size - first_size) <= MAX_STEADY_CHANGE * first_size
    return bool(is_same_zoom and abs(last_detail - first_detail) > MAX_STEADY_CHANGE * first_detail)


def _leap_mm(times_s: np.ndarray, places_mm: np.ndarray, time_s: float) -> float | None:
    """The gap between straight courses before and from this time; 0 if scatter explains it, and None if unknown."""
    is_seen = ~np.isnan(places_mm)
    sides = is_seen & (times_s < time_s), is_seen & (times_s >= time_s)
    if min(side.sum() for side in sides) < 3:
        return None
    between_s = (times_s[sides[0]][-1] + times_s[sides[1]][0]) / 2
    ends_mm, misfits_mm = [], []
    for side in sides:
        course = np.polyfit(times_s[side] - between_s, places_mm[side], 1)
        ends_mm.append(course[1])
        misfits_mm.append(places_mm[side] - np.polyval(course, times_s[side] - between_s))
    gap_mm = float(abs(ends_mm[1] - ends_mm[0]))
    return gap_mm if gap_mm >= LEAP_OVER_SCATTER * np.concatenate(misfits_mm).std() else 0.0


def _pupil_share(track: Track) -> float:
    """The pupil's size over the limbus's; NaN unless both were seen in most frames."""
    shares = track.column("pupil_long") / track.column("limbus_long")
    known = shares[~np.isnan(shares)]
    return float(np.median(known)) if len(known) > max(2, len(shares) / 2) else np.nan


def _share_left(track: Track, name: str, half_s: float) -> np.ndarray:
    """Each frame's value over the root mean square of those this long before and after; NaN near the track's ends."""
    times_s = track.times_s
    values = track.column(name)
    before = np.interp(times_s - half_s, times_s, values, left=np.nan)
    after = np.interp(times_s + half_s, times_s, values, right=np.nan)
    return values / np.maximum(np.sqrt((before**2 + after**2) / 2), 1e-6)
