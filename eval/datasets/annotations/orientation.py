"""Labels on photographs that an EXIF tag turns or mirrors.

Rhexis reads a picture upright, as browsers show it. Label Studio's shapes are upright too, but it states the size of
the stored pixels. Tools that ignore the tag state that same size, and draw on the stored pixels. No label file says
which it is, so the shapes themselves have to tell.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from ....stream.engine.geometry import as_xy
from ....stream.video import read_image
from .meaning import is_same_shape
from .shapes import Annotated

# For each value of the tag but 1, the matrix that takes a stored direction to the upright one.
TURNS = {
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, -1), (1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, 1), (-1, 0)),
}
PICTURES_TO_COMPARE = 8
COMPARED_SIDE_PX = 320
# How much stronger the picture's edges must be along the outlines on one reading than on the other.
CLEARLY_STRONGER = 1.3


@dataclass(frozen=True)
class Readings:
    """One picture's labels in upright pixels, if they were drawn upright and if they were drawn on the stored ones."""

    picture: Annotated
    drawn_upright: Annotated
    drawn_stored: Annotated
    stored_to_upright: np.ndarray


def set_upright(pictures: list[Annotated]) -> list[str]:
    """Puts the shapes of turned pictures into upright pixels, and returns notes on what was done."""
    groups: dict[tuple[str, int], list[Readings]] = defaultdict(list)
    for picture in pictures:
        if picture.class_mask is None and (tagged := _orientation(picture.image)):
            orientation, stored_wh = tagged
            if readings := _readings(picture, np.array(TURNS[orientation]), stored_wh):
                groups[picture.surgery, orientation].append(readings)

    images: dict[str, set[Path]] = defaultdict(set)
    for group in groups.values():
        is_stored = _were_drawn_on_stored_pixels(group)
        for readings in group:
            readings.picture.size_wh = readings.drawn_upright.size_wh
            if is_stored:
                readings.picture.transform(readings.stored_to_upright)
            images["before" if is_stored else "after"].add(readings.picture.image)
    return [
        f"Pictures turned by an EXIF tag, their labels taken as drawn {when} that: {len(some)}, such as {min(some)}."
        for when, some in images.items()
    ]


def _orientation(image: Path) -> tuple[int, tuple[int, int]] | None:
    """The tag and the stored size, if the tag turns the picture. Only the header is read."""
    try:
        with Image.open(image, formats=("JPEG", "PNG", "WEBP")) as opened:
            # Pillow would decode all of a PNG to look for a tag at its end.
            if opened.format == "PNG" and "exif" not in opened.info:
                return None
            orientation = opened.getexif().get(ExifTags.Base.Orientation)
            return (orientation, opened.size) if orientation in TURNS else None
    except Exception:
        # Pillow raises errors of many types for a damaged tag. A picture that is missing, or cannot be decoded,
        # is reported where it is needed.
        return None


def _readings(picture: Annotated, turn: np.ndarray, stored_wh: tuple[int, int]) -> Readings | None:
    """None if the stated size is not the stored one, which leaves no doubt."""
    width, height = picture.size_wh or stored_wh
    if not is_same_shape(stored_wh, (width, height)):
        return None
    upright_wh = (width, height) if turn[0, 0] else (height, width)
    stored_centre, upright_centre = (np.array([(width, height), upright_wh]) - 1) / 2
    drawn_stored = replace(picture, size_wh=upright_wh)
    stored_to_upright = np.column_stack([turn, upright_centre - turn @ stored_centre])
    drawn_stored.transform(stored_to_upright)
    return Readings(picture, replace(picture, size_wh=upright_wh), drawn_stored, stored_to_upright)


def _were_drawn_on_stored_pixels(group: list[Readings]) -> bool:
    """The right reading lays outlines along the picture's edges, and keeps shapes inside it."""
    outlined = [one for one in group if one.picture.regions or one.picture.ellipses][:PICTURES_TO_COMPARE]
    upright, stored = 0.0, 0.0
    for one in outlined:
        edges = _edges(one.picture.image)
        upright += _edge_strength(one.drawn_upright, edges)
        stored += _edge_strength(one.drawn_stored, edges)
    if max(upright, stored) > CLEARLY_STRONGER * min(upright, stored):
        return stored > upright
    outside_upright = sum(_places_outside(one.drawn_upright) for one in group)
    return outside_upright > sum(_places_outside(one.drawn_stored) for one in group)


def _edges(image: Path) -> np.ndarray:
    """How steeply the colours change at each pixel of a small copy."""
    frame = read_image(image)
    width, height = (max(1, round(side * COMPARED_SIDE_PX / max(frame.size_wh))) for side in frame.size_wh)
    smooth = cv2.GaussianBlur(frame.resized((width, height)).astype(np.float32), (0, 0), 2)
    return np.hypot(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)).sum(axis=2)


def _edge_strength(picture: Annotated, edges: np.ndarray) -> float:
    """The mean of `edges` along the picture's outlines."""
    assert picture.size_wh
    scale = edges.shape[1] / picture.size_wh[0]
    angles = np.linspace(0, 2 * np.pi, 60)
    outlines = [polygon for _, polygons in picture.regions for polygon in polygons]
    for _, (x, y, long, short, angle_rad) in picture.ellipses:
        around_centre = (long * np.cos(angles) + 1j * short * np.sin(angles)) / 2
        outlines.append(complex(x, y) + around_centre * np.exp(1j * angle_rad))
    drawn = np.zeros(edges.shape, np.uint8)
    cv2.polylines(drawn, [as_xy(outline * scale).round().astype(np.int32) for outline in outlines], True, (1,))
    return float(edges[drawn > 0].mean()) if drawn.any() else 0.0


def _places_outside(picture: Annotated) -> int:
    assert picture.size_wh
    points = np.array([at for one in picture.objects for at in one.values()], complex)
    places = as_xy(np.concatenate([points, *(polygon for _, polygons in picture.regions for polygon in polygons)]))
    return int(((places < -1) | (places > picture.size_wh)).any(axis=1).sum())
