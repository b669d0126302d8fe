"""Pictures that stay for more than a frame: repeats that pad a low rate, freezes, and title cards."""

from typing import NamedTuple

import numpy as np

from .smoothing import highest_nearby
from .track import Track

# Lossy encoding blurs the difference between a repeat and a new picture, unless something moves by this many levels.
CLEAR_CHANGE = 12.0
# A repeat changes by less than this share of the most that any frame nearby does.
REPEAT_SHARE, REPEAT_REACH_S = 0.5, 0.1
MIN_CLEAR_PICTURES = 6
MOVING_MM = 0.15
# A frame is missing where the next comes more than this many usual intervals later.
DROP_INTERVALS = 1.75

# An encoder leaves a picture that does not change nearly as it is, but for a flicker around each key frame.
STILL_CHANGE, STILL_MEAN_CHANGE, STILL_BRIGHTNESS_CHANGE = 1.5, 0.03, 0.1
MIN_STILL_S, MAX_FLICKER_S = 0.09, 0.13
MIN_FREEZE_S = 0.4
# It also leaves a scene at rest as it is. But a scene comes to rest gently: this long before and after, the eye and the
# tips are within these distances of where they rest.
SETTLING_S = 0.1, 0.2
SETTLED_EYE_MM, SETTLED_TIP_MM = 0.05, 0.2
MAX_REST_S = 10.0
# Nor does its change from frame to frame fall at once from this much to this little.
MOVING_CHANGE, FLICKER_CHANGE = 8.0, 2.0

# Glare can white the picture out for a moment, but not black it out.
MIN_CARD_S, MIN_DARK_S = 0.4, 0.1
# A blank picture has under this share of the eye's detail, and a dark one under this share of its brightness.
BLANK_DETAIL, DARK_BRIGHTNESS = 0.15, 0.3
# A card that moves is known by the change to or from it, in grey levels over the whole picture.
CARD_MEAN_CHANGE = 20.0


class Span(NamedTuple):
    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def picture_interval_s(track: Track, limbus_mm: float) -> float:
    """The usual time from one picture to the next that differs from it, judged where something plainly moves."""
    # After dropped frames the change is large, and the frames beside it would pass for repeats.
    follows_a_drop = np.diff(track.times_s, prepend=track.times_s[0]) > DROP_INTERVALS * track.frame_interval_s
    change = np.where(follows_a_drop, 0, track.changes("change"))
    reach = max(1, round(REPEAT_REACH_S / track.frame_interval_s))
    new = np.flatnonzero(change > REPEAT_SHARE * highest_nearby(change, reach))
    gaps_s = np.diff(track.times_s[new])
    # The shorter of the gaps on either side, so that a movement from rest does not count the rest.
    intervals_s = np.minimum(gaps_s[:-1], gaps_s[1:])
    # A key frame changes the picture too, but moves nothing.
    is_moving = (change >= CLEAR_CHANGE) & (_moves_mm(track, reach, limbus_mm) >= MOVING_MM)
    drops_so_far = follows_a_drop.cumsum()[new]
    is_unbroken = drops_so_far[:-2] == drops_so_far[2:]
    clear_s = intervals_s[is_moving[new[1:-1]] & is_unbroken]
    return float(np.median(clear_s)) if len(clear_s) >= MIN_CLEAR_PICTURES else track.frame_interval_s


def _moves_mm(track: Track, reach: int, limbus_mm: float) -> np.ndarray:
    """For each frame, the farthest that the eye or a tip moves from `reach` frames before it to as many after."""
    courses = [(tip.times_s, tip.places_mm) for tip in track.sightings(limbus_mm)]
    courses.append((track.times_s, track.eye_places_mm(limbus_mm)))
    moves_mm = np.zeros(len(track.rows))
    for times_s, places_mm in courses:
        padded_mm = np.pad(places_mm, reach, mode="edge")
        frames = np.searchsorted(track.times_s, times_s)
        moves_mm[frames] = np.fmax(moves_mm[frames], np.abs(padded_mm[2 * reach :] - padded_mm[: -2 * reach]))
    return moves_mm


def freezes(track: Track, limbus_mm: float) -> list[Span]:
    """Where a picture of the eye is held."""
    is_held = _is_still(track) & ~np.isnan(track.column("limbus_x"))
    held: list[Span] = []
    for first, last in runs_of(is_held):
        # The picture first showed in the frame before the first that repeats it.
        span = _span(track, first - 1, last)
        if span.length_s < MIN_STILL_S + track.frame_interval_s:
            continue
        if held and span.start_s - held[-1].end_s <= MAX_FLICKER_S:
            span = Span(held.pop().start_s, span.end_s)
        held.append(span)
    return [span for span in held if span.length_s >= MIN_FREEZE_S and not _is_rest(track, span, limbus_mm)]


def cards(track: Track) -> list[Span]:
    """Where the picture is dark, or has no eye and is not the microscope's. The track must have an eye somewhere."""
    has_eye = ~np.isnan(track.column("limbus_x"))
    detail = track.column("coarse_detail")
    brightness = track.column("brightness")
    is_dark = brightness < DARK_BRIGHTNESS * np.median(brightness[has_eye])
    is_lifeless = is_dark | _is_still(track) | (detail < BLANK_DETAIL * np.median(detail[has_eye]))
    mean_change = track.changes("mean_change") + _brightness_changes(track)
    found = []
    for first, last in runs_of(is_dark | ~has_eye):
        span = _span(track, first, last)
        if span.length_s < (MIN_DARK_S if is_dark[first:last].any() else MIN_CARD_S):
            continue
        at_edges = max(mean_change[first], mean_change[last] if last < len(mean_change) else 0)
        is_cut_in = at_edges >= max(CARD_MEAN_CHANGE, 4 * np.median(mean_change[first:last]))
        if is_cut_in or is_lifeless[first:last].mean() >= 1 / 3:
            found.append(span)
    return found


def _is_still(track: Track) -> np.ndarray:
    is_still = (track.column("change") < STILL_CHANGE) & (track.column("mean_change") < STILL_MEAN_CHANGE)
    is_still &= _brightness_changes(track) < STILL_BRIGHTNESS_CHANGE
    is_still[0] = False  # Its change is from a frame outside the track.
    return is_still


def _brightness_changes(track: Track) -> np.ndarray:
    brightness = track.column("brightness")
    return np.abs(np.diff(brightness, prepend=brightness[0]))


def _is_rest(track: Track, span: Span, limbus_mm: float) -> bool:
    if span.length_s > MAX_REST_S:
        return False
    near_s, far_s = SETTLING_S
    if _stops_dead(track.between(span.start_s - 2 * far_s, span.start_s + near_s).changes("change")):
        return False
    resting = track.between(*span)
    for side in (
        track.between(span.start_s - far_s, span.start_s - near_s),
        track.between(span.end_s + near_s, span.end_s + far_s),
    ):
        eye_shift_mm = abs(_mean(side.eye_places_mm(limbus_mm)) - _mean(resting.eye_places_mm(limbus_mm)))
        if eye_shift_mm > SETTLED_EYE_MM:
            return False
        resting_tips_mm = {one.identity: one.places_mm.mean() for one in resting.sightings(limbus_mm)}
        for tip in side.sightings(limbus_mm):
            if abs(tip.places_mm.mean() - resting_tips_mm.get(tip.identity, np.nan)) > SETTLED_TIP_MM:
                return False
    return True


def _stops_dead(change: np.ndarray) -> bool:
    """Whether three frames that plainly move are followed by nothing but flicker."""
    moving = np.flatnonzero(change > FLICKER_CHANGE)
    return len(moving) >= 3 and bool((change[moving[-1] - 2 : moving[-1] + 1] >= MOVING_CHANGE).all())


def _mean(places: np.ndarray) -> complex:
    """Of those that are known; NaN if none is."""
    known = places[~np.isnan(places)]
    return complex(known.mean()) if len(known) else complex(np.nan)


def runs_of(flags: np.ndarray) -> list[list[int]]:
    """Each run of true flags, as its first index and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def _span(track: Track, first: int, last: int) -> Span:
    """From this frame to before that one, which may lie beyond the track."""
    times_s = track.times_s
    end_s = times_s[last] if last < len(times_s) else times_s[-1] + track.frame_interval_s
    return Span(float(times_s[first]), float(end_s))
