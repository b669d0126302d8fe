"""Footage that is not what it seems: what is wrong with a span, and which of its numbers that spoils."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .cuts import cut_times_s, dissolve_times_s, is_broken_between
from .marks import clock
from .repeats import Span, cards, freezes, picture_interval_s, runs_of
from .track import Track

MIN_FRAME_RATE = 12
# While the picture is missing, the tip cannot even be known to have left the eye.
MAX_MISSING_FRACTION = 0.05
# After a longer break in the picture, nothing tells whether the surgery goes on where it left off.
MAX_BREAK_S = 1.0
# Where the picture fades, the tip may be lost this long before the eye is.
FADE_S = 0.2
MIN_STEREO_MATCH = 0.65
# An eye is real if it is seen in this share of the frames, or for this long without a break.
MIN_EYE_SHARE = 0.2
MIN_STEADY_EYE_S = 2.0
# The eye's width over its height. Real eyes give about 1.05, and 16:9 stored as 4:3 gives three quarters of that.
MIN_EYE_ASPECT, MAX_EYE_ASPECT = 0.86, 1.22


class Spoils(IntEnum):
    """Each also spoils what those before it do."""

    NOTHING = 0
    SCORES = 1
    MOTION = 2
    DECENTRATION = 3
    DURATION = 4


@dataclass(frozen=True)
class Inspection:
    track: Track  # without the frames of a freeze, which count as missing
    spoils: Spoils = Spoils.NOTHING
    flaw: str | None = None  # the cause and the remedy, if anything is spoiled


def inspect_footage(track: Track, limbus_mm: float, span_s: float | None = None) -> Inspection:
    """The worst flaw of this track. One that was stored without its frames' appearance is taken as it is.

    `span_s` is the length of the whole span, where the track holds only its latest frames.
    """
    if not track.frame_interval_s or np.isnan(track.column("brightness")).all():
        return Inspection(track)
    two_views = _why_stereo(track)
    if not _shows_an_eye(track):
        return Inspection(track, Spoils.DECENTRATION if two_views else Spoils.NOTHING, two_views)

    distortion = two_views or _why_not_round(track)
    interval_s = picture_interval_s(track, limbus_mm)
    # One frame's leeway in twelve, since 12 pictures do not fall evenly on 25 or 30 frames.
    is_jerky = interval_s > 1 / (MIN_FRAME_RATE - 1)
    # Where pictures are that few, each looks like a freeze and the next like a cut.
    frozen = [] if is_jerky else freezes(track, limbus_mm)
    moving = _without(track, frozen)
    edit = _why_interrupted(track, frozen, span_s or float(np.ptp(track.times_s)), limbus_mm)
    if not edit and not is_jerky and moving.frame_interval_s:
        edit = _why_cut(moving, limbus_mm)

    if edit:
        return Inspection(moving, Spoils.DURATION, edit)
    if distortion:
        return Inspection(moving, Spoils.DECENTRATION, distortion)
    if is_jerky and track.frame_interval_s <= 1 / MIN_FRAME_RATE:
        flaw = (
            f"frames are repeated, and about {1 / interval_s:.0f} different pictures a second is too few to follow"
            f" a tip ({MIN_FRAME_RATE} needed); use the original recording, or record at a higher rate"
        )
        return Inspection(moving, Spoils.MOTION, flaw)
    if frozen:
        return Inspection(moving, Spoils.SCORES, _frozen_flaw(frozen))
    return Inspection(track)


def _shows_an_eye(track: Track) -> bool:
    """Most checks rest on the eye. On a bench model, the tracker finds a false one now and then, but only briefly."""
    has_eye = ~np.isnan(track.column("limbus_x"))
    longest_s = track.frame_interval_s * max((end - first for first, end in runs_of(has_eye)), default=0)
    return bool(has_eye.mean() >= MIN_EYE_SHARE or longest_s >= MIN_STEADY_EYE_S)


def _why_stereo(track: Track) -> str | None:
    for column, layout, setting in (
        ("match_across", "side by side", "side-by-side"),
        ("match_down", "one above the other", "top-bottom"),
    ):
        if _median(track.column(column)) >= MIN_STEREO_MATCH:
            return (
                f"the picture holds two views {layout}, as 3D video does; under [picture] in the site's settings,"
                f' set stereo = "{setting}", or "half-{setting}" if each view looks squeezed'
            )
    return None


def _why_not_round(track: Track) -> str | None:
    """A lid can flatten the limbus and an instrument the pupil, but a stretched picture does the same to both."""
    aspect = _median(np.sqrt(_aspects(track, "limbus") * _aspects(track, "pupil")))
    if aspect < MIN_EYE_ASPECT or aspect > MAX_EYE_ASPECT:
        how = "squeezed" if aspect < 1 else "stretched"
        example = "1.333 for 16:9 stored as 4:3" if aspect < 1 else "0.75 for 4:3 stored as 16:9"
        return (
            f"the eye is not round but {aspect:.2f} times as wide as it is high, so the picture seems {how},"
            " unless the eye is turned far aside;"
            f" under [picture] in the site's settings, set pixel_aspect, such as {example}"
        )
    return None


def _aspects(track: Track, part: str) -> np.ndarray:
    """The width over the height of this part's outline in each frame."""
    long, short, angle_rad = (track.column(f"{part}_{field}") for field in ("long", "short", "angle_rad"))
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return np.hypot(long * cos, short * sin) / np.hypot(long * sin, short * cos)


def _median(values: np.ndarray) -> float:
    """Of those that are known; NaN if none is."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


def _why_interrupted(track: Track, frozen: list[Span], span_s: float, limbus_mm: float) -> str | None:
    """Cards and freezes may take up as much of the time as missing frames may, unless a card hides a cut."""
    blank = cards(track)
    blank_s = sum(span.length_s for span in blank)
    frozen_s = sum(span.length_s for span in frozen)
    if blank_s + frozen_s > MAX_MISSING_FRACTION * span_s:
        return _card_flaw(blank) if blank_s > frozen_s else _frozen_flaw(frozen)
    for span in blank:
        is_inside = track.times_s[0] < span.start_s and span.end_s <= track.times_s[-1]
        is_broken = is_broken_between(track, span.start_s - FADE_S, span.end_s + FADE_S, limbus_mm)
        if is_inside and (is_broken or span.length_s > MAX_BREAK_S):
            return _card_flaw(blank)
    return None


def _why_cut(track: Track, limbus_mm: float) -> str | None:
    times_s = sorted([*cut_times_s(track, limbus_mm), *dissolve_times_s(track, limbus_mm)])
    if not times_s:
        return None
    where = _listed([f"at {clock(time_s)}" for time_s in times_s])
    return (
        f"the video seems to be cut {where}, so some of the surgery is missing;"
        " use the unedited recording, or mark a segment without a cut"
    )


def _card_flaw(spans: list[Span]) -> str:
    return (
        f"a title card or a blank picture takes the eye's place {_listed_spans(spans)};"
        " mark a segment without it, or use the unedited recording"
    )


def _frozen_flaw(spans: list[Span]) -> str:
    return f"the picture is frozen {_listed_spans(spans)}; mark a segment without the freeze, or use another recording"


def _listed_spans(spans: list[Span]) -> str:
    return _listed([f"from {clock(span.start_s)} to {clock(span.end_s)}" for span in spans])


def _listed(places: list[str]) -> str:
    if len(places) > 3:
        return f"{places[0]} and in {len(places) - 1} more places"
    return " and ".join(places)


def _without(track: Track, spans: list[Span]) -> Track:
    if not spans:
        return track
    is_kept = np.ones(len(track.rows), bool)
    for span in spans:
        first, last = np.searchsorted(track.times_s, span)
        is_kept[first + 1 : last] = False
    return Track(track.rows[is_kept])
