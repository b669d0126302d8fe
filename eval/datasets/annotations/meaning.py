"""What a labelled picture's shapes mean to the tracker, going by their names."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from ....stream import InputError
from ....stream.engine.geometry import Ellipse, as_xy, scaling
from ....stream.engine.outline import fit_ellipse
from ....stream.video import read_image
from ..still import Still
from .cadis import cadis_masks
from .masks import Masks, ellipse_of_mask, tip_of_mask
from .shapes import Annotated

Role = Literal["limbus", "pupil", "ignored", "instrument"]
NO_INSTRUMENT = re.compile(
    r"(intraocular )?lens|iol|sclera|conjunctiva|skin|(eye)?lids?|hand|fingers?|(surgical )?tape|drape|background|glare"
    r"|(eye )?retractors?|speculum|marker|ink|iris hooks?|(capsulo)?rhexis|capsule|flap|incision|wound|bubbles?|blood"
)
MIN_ELLIPSE_POINTS = 5
MIN_LIMBUS_SHARE = 0.05  # of the picture's width


@dataclass(frozen=True)
class Silhouette:
    """An instrument's outline and tip, in limbus diameters from the eye's centre."""

    polygons: list[np.ndarray]
    tip: complex


@cache
def role(name: str) -> Role:
    # Digits go too: Cataract-1K has stray classes named cornea1 and pupil1.
    words = " ".join(re.findall(r"[^\W\d_]+", name.casefold()))
    if re.fullmatch(r"(limbus|cornea|iris|eye)( (centre|center|outline|edge))?", words):
        return "limbus"
    if re.fullmatch(r"pupil( (centre|center|outline|edge))?", words):
        return "pupil"
    return "ignored" if NO_INSTRUMENT.fullmatch(words) else "instrument"


def has_jaws(name: str) -> bool:
    return "forceps" in name.casefold()


def check_same_shape(image: Path, size_wh: tuple[int, int], labelled_wh: tuple[int, int]) -> None:
    """Labels can be scaled with their picture, but not follow a crop or a turn that nobody recorded."""
    if not is_same_shape(size_wh, labelled_wh):
        raise InputError(
            "{}: is {}x{}, but was labelled at {}x{}; give the picture that was labelled".format(
                image, *size_wh, *labelled_wh
            )
        )


def is_same_shape(one_wh: tuple[int, int], other_wh: tuple[int, int]) -> bool:
    return abs(other_wh[0] / other_wh[1] / (one_wh[0] / one_wh[1]) - 1) <= 0.02


def still_of(picture: Annotated) -> Still:
    rgb = read_image(picture.image).rgb
    height, width = rgb.shape[:2]
    if picture.class_mask:
        masks = cadis_masks(picture.class_mask)
    else:
        masks = _drawn_masks(picture, picture.size_wh or (width, height))
    labelled_height, labelled_width = masks.eye.shape
    check_same_shape(picture.image, (width, height), (labelled_width, labelled_height))
    limbus = _outline(picture, "limbus") or ellipse_of_mask(masks.eye, masks.hiding)
    pupil = _outline(picture, "pupil") or ellipse_of_mask(masks.pupil, masks.hiding)
    if limbus and not MIN_LIMBUS_SHARE <= limbus.long / labelled_width <= 1 / MIN_LIMBUS_SHARE:
        raise InputError(f"{picture.image}: a limbus of {limbus.long:.0f} px, in {labelled_width}, must be a slip")
    if picture.has_points:
        tips = [tip for points in picture.objects if (tip := _tip(picture, points)) is not None]
    else:
        eye = limbus or Ellipse(labelled_width / 2, labelled_height / 2, labelled_height, labelled_height, 0)
        tips = [tip for mask, jaws in masks.tipped if (tip := tip_of_mask(mask, jaws, eye)) is not None]
    instruments = cv2.resize(masks.instruments * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA)
    knows_masks = picture.has_instruments or picture.class_mask is not None
    still = Still(rgb, instruments, np.array(tips, complex), limbus, pupil, picture.surgery, knows_masks=knows_masks)
    return still.relabelled(scaling(width / labelled_width, height / labelled_height), rgb, instruments)


def silhouettes_of(picture: Annotated) -> list[Silhouette]:
    """Needs no picture, only its size."""
    outline = [polygon for name, polygons in picture.regions if role(name) == "limbus" for polygon in polygons]
    if not (picture.size_wh and outline and sum(map(len, outline)) >= MIN_ELLIPSE_POINTS):
        return []
    limbus = _through(np.concatenate(outline))
    centre, silhouettes = complex(limbus.x, limbus.y), []
    for polygons, jaws in _instruments(picture):
        if (tip := tip_of_mask(_filled(polygons, picture.size_wh), jaws, limbus)) is not None:
            scaled = [(polygon - centre) / limbus.long for polygon in polygons]
            silhouettes.append(Silhouette(scaled, (tip - centre) / limbus.long))
    return silhouettes


def _tip(picture: Annotated, points: dict[str, complex]) -> complex | None:
    """An object's only point, or the middle of those that are named as tips."""
    points = {name: at for name, at in points.items() if role(name) == "instrument"}
    if tips := [at for name, at in points.items() if re.search("tip|jaw", name.casefold())]:
        return sum(tips) / len(tips)
    if len(points) > 1:
        raise InputError(
            f"{picture.image}: which of {', '.join(points)} is the tip? Name it so, or train them all with --keypoints"
        )
    # A skeleton whose tip is out of sight may have just its other end labelled.
    return next((at for name, at in points.items() if not re.search("base|shaft|handle|entry", name.casefold())), None)


def _outline(picture: Annotated, part: Role) -> Ellipse | None:
    """An ellipse as drawn, or through points on its edge."""
    if drawn := [ellipse for name, ellipse in picture.ellipses if role(name) == part]:
        return drawn[0]
    edge = [at for points in picture.objects for name, at in points.items() if role(name) == part]
    return _through(np.array(edge)) if len(edge) >= MIN_ELLIPSE_POINTS else None


def _through(places: np.ndarray) -> Ellipse:
    return fit_ellipse(as_xy(places).astype(np.float32))


def _instruments(picture: Annotated) -> list[tuple[list[np.ndarray], bool]]:
    """Each one's polygons, and whether it has jaws. Forceps are often drawn as two regions, which are joined."""
    instruments: dict[str | int, list[np.ndarray]] = defaultdict(list)
    for index, (name, polygons) in enumerate(picture.regions):
        if role(name) == "instrument":
            instruments[name if has_jaws(name) else index] += polygons
    return [(polygons, isinstance(key, str)) for key, polygons in instruments.items()]


def _filled(polygons: list[np.ndarray], size_wh: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(size_wh[::-1], np.uint8)
    # One at a time, or their overlaps would be holes.
    for polygon in polygons:
        cv2.fillPoly(mask, [as_xy(polygon).round().astype(np.int32)], (1,))
    return mask.view(bool)


def _drawn_masks(picture: Annotated, size_wh: tuple[int, int]) -> Masks:
    eye, pupil, instruments = (
        _filled([polygon for name, polygons in picture.regions if role(name) == part for polygon in polygons], size_wh)
        for part in ("limbus", "pupil", "instrument")
    )
    tipped = [(_filled(polygons, size_wh), jaws) for polygons, jaws in _instruments(picture)]
    return Masks(eye | pupil if eye.any() else eye, pupil, instruments, tipped, instruments)
