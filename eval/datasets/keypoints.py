"""Pictures with named keypoints, and the paper's augmentations of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...stream import InputError
from ...stream.engine.geometry import chained, mapped_places
from ...stream.engine.letterbox import letterbox, to_source
from ...stream.video import read_image
from ..phantom.instruments import affine
from .annotations.meaning import check_same_shape
from .annotations.shapes import Annotated
from .tip_batches import cell_places, heatmap
from .views import placed

MAX_SHIFT, MAX_ZOOM, MAX_TURN_RAD, MAX_LIGHT = 0.1, 0.15, 0.35, 0.25


@dataclass(frozen=True)
class Posed:
    picture: np.ndarray  # letterboxed
    size_wh: tuple[int, int]  # of the picture that was labelled
    places: np.ndarray  # x + iy of each name in that picture; NaN where it is out of sight


def places_of(picture: Annotated, names: Sequence[str]) -> np.ndarray | None:
    """Points without names are taken in order, so a frame that has too few or too many of them gives None."""
    points = [(name.casefold(), at) for one in picture.objects for name, at in one.items()]
    if not any(name for name, _ in points):
        return np.array([at for _, at in points]) if len(points) == len(names) else None
    named = [[at for name, at in points if name == wanted.casefold()] for wanted in names]
    if twice := [name for name, places in zip(names, named, strict=True) if len(places) > 1]:
        raise InputError(f"{picture.image}: has more than one point named {twice[0]}")
    return np.array([places[0] if places else np.nan for places in named], complex)


def read_posed(picture: Annotated, places: np.ndarray, size_wh: tuple[int, int]) -> Posed:
    frame = read_image(picture.image)
    labelled_wh = picture.size_wh or frame.size_wh
    check_same_shape(picture.image, frame.size_wh, labelled_wh)
    return Posed(letterbox(frame, size_wh), labelled_wh, places)


def mirrored_order(names: Sequence[str]) -> list[int] | None:
    """Which name each takes in a mirror. With several names and no left and right among them, nobody can tell."""
    other = {"left": "right", "right": "left"}
    plain = [name.casefold() for name in names]
    mirrored = [re.sub("left|right", lambda side: other[side[0]], name) for name in plain]
    if set(mirrored) != set(plain) or (mirrored == plain and len(names) > 1):
        return None
    return [plain.index(name) for name in mirrored]


def augmented(posed: Posed, mirror: list[int] | None, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A picture under a flip, shift, zoom, turn, brightness and contrast, with each name's heatmap."""
    height, width = posed.picture.shape[:2]
    flips = mirror is not None and rng.random() < 0.5
    factor = (1 + rng.uniform(-MAX_ZOOM, MAX_ZOOM)) * np.exp(1j * rng.uniform(-MAX_TURN_RAD, MAX_TURN_RAD))
    middle, (across, down) = complex(width - 1, height - 1) / 2, rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2)
    linear = affine(factor, 0j)[:, :2] @ np.diag([-1 if flips else 1, 1])
    matrix = placed(linear, middle, middle + complex(across * width, down * height))
    contrast, brightness = rng.uniform(-MAX_LIGHT, MAX_LIGHT, 2)
    lit = cv2.addWeighted(posed.picture, 1 + contrast, posed.picture, 0, 128 * (brightness - contrast))

    places = posed.places[mirror] if flips else posed.places
    from_source = chained(matrix, cv2.invertAffineTransform(to_source(posed.size_wh, (width, height))))
    cells = cell_places((width, height))
    maps = np.nan_to_num([heatmap(cells, place) for place in mapped_places(places, from_source)]).astype(np.float32)
    return cv2.warpAffine(lit, matrix, (width, height)), maps
