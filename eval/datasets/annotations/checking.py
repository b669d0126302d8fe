"""Finds the labels that would teach a wrong tip, or an instrument as background."""

from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from ....stream import InputError
from ....stream.engine.geometry import as_xy
from .meaning import MIN_ELLIPSE_POINTS, role
from .merging import merged
from .shapes import Annotated, box_of
from .truth import Listed

# An outline is round if it fills this share of the circle around it. A square fills 0.64.
ROUND_FILL = 0.7
# A box is that of an outline if the two extents share this much of their union.
SAME_EXTENT = 0.5
EXTENT_MARGIN_PX = 2


def usable_pictures(pictures: list[Annotated], listed: dict[Path, Listed]) -> tuple[list[Annotated], list[str]]:
    """One entry for each picture that can be learnt from, and notes that account for all the others."""
    labelled, disputed, repeated = merged([picture for picture in pictures if picture.boxes or not picture.is_blank])
    # An export lists a picture whether or not anyone has looked at it.
    blank = {picture.image for picture in pictures} - {picture.image for picture in labelled + disputed}
    # The limbus may be in one file and the instruments in another, which lists a frame that has none as blank.
    searched_for_points = {picture.image for picture in pictures if picture.has_points}
    searched_for_outlines = {picture.image for picture in pictures if picture.has_instruments}
    for picture in labelled:
        if not _knows_instruments(picture):
            picture.has_points = picture.image in searched_for_points
            picture.has_instruments = picture.image in searched_for_outlines

    unlisted = [picture for picture in labelled if picture.image not in listed]
    _check_no_eye_is_an_instrument(unlisted)
    boxed = {one.image for one in unlisted if one.is_blank or (_only_boxed(one) and not _has_tip_point(one))}
    # A file of nothing but boxes is no reason to refuse the others.
    has_other_labels = any(map(_knows_instruments, labelled))
    _check_marks_instruments([one for one in unlisted if not (one.is_blank and has_other_labels)])
    usable = [picture for picture in labelled if picture.image not in boxed]

    notes = [f"Pictures passed over for having no label at all: {len(blank)}."] if blank else []
    notes += counted("Frames passed over, as a box or a line does not say where a tip is", sorted(boxed))
    notes += counted("Frames passed over, as two files or jobs label them differently", [one.image for one in disputed])
    notes += counted("Frames in which something is marked twice, and counts once", [one.image for one in repeated])
    if names := sorted({name or "no name" for picture in usable for name, _ in picture.boxes}):
        notes.append(f"Boxes and lines are not used: {', '.join(names)}.")
    return usable, notes


def counted(what: str, paths: list[Path]) -> list[str]:
    """A note with the number of these paths and an example, if there are any."""
    return [f"{what}: {len(paths)}, such as {paths[0]}."] if paths else []


def note_what_was_marked(export: list[Annotated]) -> None:
    """Sets `has_points` and `has_instruments` by each surgery's labels, or else by those of the whole export."""
    with_points = {one.surgery for one in export if _has_tip_point(one)}
    with_outlines = {one.surgery for one in export for name, _ in one.regions if role(name) == "instrument"}
    for picture in export:
        if picture.surgery in with_points or picture.surgery in with_outlines:
            picture.has_points = picture.surgery in with_points
            picture.has_instruments = picture.surgery in with_outlines
        else:
            picture.has_points = bool(with_points)
            picture.has_instruments = bool(with_outlines)


def _has_tip_point(picture: Annotated) -> bool:
    return any(role(name) == "instrument" for points in picture.objects for name in points)


def _knows_instruments(picture: Annotated) -> bool:
    return picture.has_points or picture.has_instruments or picture.class_mask is not None


def _check_marks_instruments(pictures: list[Annotated]) -> None:
    """Or every instrument in these pictures would be learnt as no instrument."""
    blind = [one for one in pictures if not _knows_instruments(one)]
    if not blind:
        return
    message = f"{blind[0].image}: its label file marks no tip and no instrument in any picture"
    if boxed := sorted({name or "an unnamed shape" for one in blind for name in _only_boxed(one)}):
        message += f". It has only boxes or lines for {', '.join(boxed)}, and those do not say where a tip is"
    raise InputError(f"{message}; mark each tip with a point, or outline each instrument")


def _check_no_eye_is_an_instrument(pictures: list[Annotated]) -> None:
    """Any unknown name is taken for an instrument's, so a limbus under a code or another word would get a tip."""
    looks_like_eye: dict[str, list[bool]] = defaultdict(list)
    example: dict[str, Annotated] = {}
    for picture in pictures:
        # Where there are points, the tips do not come from the outlines, and the pictures need not be of an eye.
        shapes = [
            (name, _is_round(polygons))
            for name, polygons in picture.regions
            if role(name) == "instrument" and (name.isdecimal() or not picture.has_points)
        ]
        tips = Counter(name for points in picture.objects for name in points if name and role(name) == "instrument")
        shapes += [(name, count >= MIN_ELLIPSE_POINTS) for name, count in tips.items()]
        for name, is_eye in shapes:
            looks_like_eye[name].append(is_eye)
            if is_eye:
                example.setdefault(name, picture)
    for name, picture in example.items():
        # Where no shape has a name, the eye's are mixed in with the instruments'.
        if np.mean(looks_like_eye[name]) > (0.5 if name else 0.2):
            shape = f"`{name}`" if name else "a shape without a name"
            remedy = "name it limbus or pupil, or background to have it ignored"
            if name.isdecimal():
                remedy += ". If that is the id of an option in VIA, give the saved project, which holds its name"
            raise InputError(f"{picture.image}: {shape} is drawn like an eye, but would be an instrument; {remedy}")


def _only_boxed(picture: Annotated) -> list[str]:
    """The names of the instruments that have a box, a line or an ellipse, but no outline."""
    ellipses = [
        (name, box_of(one.x - one.long / 2, one.y - one.long / 2, one.long, one.long))
        for name, one in picture.ellipses
        if role(name) == "instrument"
    ]
    outlines = [np.concatenate(polygons) for name, polygons in picture.regions if role(name) == "instrument"]
    return [
        name
        for name, corners in picture.boxes + ellipses
        if role(name) == "instrument" and len(corners) and not any(_same_extent(corners, one) for one in outlines)
    ]


def _is_round(polygons: list[np.ndarray]) -> bool:
    corners = as_xy(max(polygons, key=len)).astype(np.float32)
    _, radius = cv2.minEnclosingCircle(corners)
    return cv2.contourArea(corners) > ROUND_FILL * np.pi * radius**2


def _same_extent(one: np.ndarray, other: np.ndarray) -> bool:
    starts = np.array([as_xy(places).min(axis=0) for places in (one, other)]) - EXTENT_MARGIN_PX
    ends = np.array([as_xy(places).max(axis=0) for places in (one, other)]) + EXTENT_MARGIN_PX
    shared = (ends.min(axis=0) - starts.max(axis=0)).clip(0).prod()
    return shared >= SAME_EXTENT * ((ends - starts).prod(axis=1).sum() - shared)
