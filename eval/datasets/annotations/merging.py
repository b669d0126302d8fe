"""One entry for each picture and one shape for each thing in it, however often they were labelled."""

import filecmp
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ....stream import InputError
from ....stream.engine.geometry import as_xy, scaling
from .meaning import has_jaws, role
from .shapes import CATARACT_1K_TERMS, Annotated

# Two shapes are of the same thing if they lie within this share of the picture's longer side: about 0.4 mm.
SAME_PLACE_SHARE = 0.015
SAME_PLACE_PX = 3  # where the file states no size


class Merged(NamedTuple):
    pictures: list[Annotated]
    disputed: list[Annotated]  # labelled twice, and differently
    repeated: list[Annotated]  # those of `pictures` in which something was marked twice, and now counts once


def merged(pictures: list[Annotated]) -> Merged:
    """An export may keep its points in one file and its polygons in another, and CVAT's jobs overlap."""
    _join_jobs(pictures)
    by_image: dict[Path, Annotated] = {}
    disputed, repeated = set[Path](), set[Path]()
    # An entry of nothing but boxes comes last, and does not decide where a frame's tips come from.
    for picture in sorted(pictures, key=lambda one: one.is_blank):
        if _drop_repeats(picture):
            repeated.add(picture.image)
        first = by_image.setdefault(picture.image, picture)
        if first is picture:
            continue
        if picture.from_job_export:
            repeated.add(picture.image)
        if not _absorb(first, picture):
            disputed.add(picture.image)
    disputed |= {picture.image for picture in _crowded_overlaps(list(by_image.values()))}
    agreed = [picture for image, picture in by_image.items() if image not in disputed]
    return Merged(
        agreed,
        [picture for image, picture in by_image.items() if image in disputed],
        [picture for picture in agreed if picture.image in repeated],
    )


def _join_jobs(pictures: list[Annotated]) -> None:
    """Jobs that were exported one by one each have a copy of the frames that they share, and are one surgery."""
    seen: dict[tuple[str, int], list[Annotated]] = defaultdict(list)
    earlier_job: dict[str, str] = {}

    def first_job(surgery: str) -> str:
        while surgery in earlier_job:
            surgery = earlier_job[surgery]
        return surgery

    from_jobs = [picture for picture in pictures if picture.from_job_export]
    for picture in from_jobs:
        if not picture.image.is_file():
            continue
        alike = seen[picture.image.name, picture.image.stat().st_size]
        twin = next((one for one in alike if filecmp.cmp(one.image, picture.image, shallow=False)), None)
        if twin is None:
            alike.append(picture)
            continue
        picture.image = twin.image
        if first_job(picture.surgery) != first_job(twin.surgery):
            earlier_job[first_job(picture.surgery)] = first_job(twin.surgery)
    for picture in from_jobs:
        picture.surgery = first_job(picture.surgery)


def _drop_repeats(picture: Annotated) -> bool:
    """Keeps the first of each instrument's marks, and says whether there were others."""
    near = _same_place_px(picture)

    def is_repeated_object(points: dict[str, complex], earlier: dict[str, complex]) -> bool:
        # Unnamed points are told apart by their order, and the two jaws of closed forceps do coincide.
        if not any(name and role(name) == "instrument" for name in points):
            return False
        return _same_points(points, earlier, near)

    def is_repeated_region(region: tuple[str, list[np.ndarray]], earlier: tuple[str, list[np.ndarray]]) -> bool:
        name, polygons = region
        return name == earlier[0] and _gives_own_tip(name) and _same_outline(polygons, earlier[1], near)

    shapes = len(picture.objects) + len(picture.regions)
    fullest_first = sorted(picture.objects, key=len, reverse=True)
    kept = {id(points) for points in _without_repeats(fullest_first, is_repeated_object)}
    picture.objects = [points for points in picture.objects if id(points) in kept]
    picture.regions = _without_repeats(picture.regions, is_repeated_region)
    return len(picture.objects) + len(picture.regions) < shapes


def _without_repeats[Shape](shapes: list[Shape], repeats: Callable[[Shape, Shape], bool]) -> list[Shape]:
    kept: list[Shape] = []
    for shape in shapes:
        if not any(repeats(shape, earlier) for earlier in kept):
            kept.append(shape)
    return kept


def _absorb(first: Annotated, other: Annotated) -> bool:
    """Adds what only `other` has to `first`, and says whether the two agree on the rest."""
    if first.size_wh and other.size_wh and first.size_wh != other.size_wh:
        other.transform(scaling(first.size_wh[0] / other.size_wh[0], first.size_wh[1] / other.size_wh[1]))
    first.size_wh = first.size_wh or other.size_wh
    near = _same_place_px(first)
    agree = not (first.objects and other.objects) or _same_objects(first.objects, other.objects, near)
    if not agree and not other.from_job_export:
        raise InputError(f"{other.image}: is labelled twice, with different points; give one label file")
    first.objects = first.objects or other.objects

    agree &= _absorb_regions(first, other, near)
    drawn = {role(name) for name, _ in first.ellipses}
    first.ellipses += [(name, ellipse) for name, ellipse in other.ellipses if role(name) not in drawn]
    first.boxes += other.boxes
    first.has_points |= other.has_points and not other.is_blank
    first.has_instruments |= other.has_instruments
    return agree


def _absorb_regions(first: Annotated, other: Annotated, near: float) -> bool:
    roles = {role(name) for name, _ in first.regions}
    instruments = [(name, polygons) for name, polygons in first.regions if role(name) == "instrument"]
    names = {name.casefold() for name, _ in instruments}
    agree = True
    for name, polygons in other.regions:
        is_known = name.casefold() in names
        # Cataract-1K's two files of a frame are exports of the same drawing.
        if is_known and first.terms == CATARACT_1K_TERMS:
            continue
        if role(name) not in roles:
            first.regions.append((name, polygons))
        elif role(name) == "instrument" and not any(_same_outline(polygons, known, near) for _, known in instruments):
            agree &= not is_known
            first.regions.append((name, polygons))
    return agree


def _crowded_overlaps(pictures: list[Annotated]) -> list[Annotated]:
    """The frames in two jobs that have more of some instrument than any frame of their surgery that is in one job.

    There, two people have marked the same instrument too far apart for either mark to be trusted.
    """
    overlapping = {picture.surgery for picture in pictures if picture.in_two_jobs}
    most: dict[str, Counter[str]] = defaultdict(Counter)
    for picture in pictures:
        if picture.surgery in overlapping and not picture.in_two_jobs:
            most[picture.surgery] |= _instrument_counts(picture)
    return [
        picture
        for picture in pictures
        if picture.in_two_jobs
        and any(count > max(1, most[picture.surgery][name]) for name, count in _instrument_counts(picture).items())
    ]


def _instrument_counts(picture: Annotated) -> Counter[str]:
    points = Counter(name for one in picture.objects for name in one if role(name) == "instrument")
    return points | Counter(name for name, _ in picture.regions if _gives_own_tip(name))


def _gives_own_tip(name: str) -> bool:
    """The regions of forceps are joined into one instrument, so it does no harm if one of them is there twice."""
    return role(name) == "instrument" and not has_jaws(name)


def _same_place_px(picture: Annotated) -> float:
    return SAME_PLACE_SHARE * max(picture.size_wh) if picture.size_wh else SAME_PLACE_PX


def _same_points(one: dict[str, complex], other: dict[str, complex], near: float) -> bool:
    """One of two skeletons may leave out points that the other has."""
    fewer, more = sorted((one, other), key=len)
    return all(name in more and abs(at - more[name]) <= near for name, at in fewer.items())


def _same_objects(one: list[dict[str, complex]], other: list[dict[str, complex]], near: float) -> bool:
    return len(one) == len(other) and all(
        any(_same_points(points, twin, near) for twin in twins)
        for objects, twins in ((one, other), (other, one))
        for points in objects
    )


def _same_outline(one: list[np.ndarray], other: list[np.ndarray], near: float) -> bool:
    return _lies_along(one, other, near) and _lies_along(other, one, near)


def _lies_along(polygons: list[np.ndarray], outline: list[np.ndarray], near: float) -> bool:
    contours = [as_xy(polygon).astype(np.float32) for polygon in outline]
    return all(
        any(cv2.pointPolygonTest(contour, (corner.real, corner.imag), True) >= -near for contour in contours)
        for corner in np.concatenate(polygons).tolist()
    )
