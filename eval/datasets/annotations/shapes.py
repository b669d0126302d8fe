"""What every label format comes down to: a picture, and named shapes on it."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from ....stream.engine.geometry import Ellipse

OWN_TERMS = "Labels supplied by the user"
CADIS_TERMS = "CaDIS (Grammatikopoulou et al.): reported as research only"
CATARACT_1K_TERMS = "Cataract-1K (Ghamsarian et al.): CC BY 4.0"
# Where exports keep their pictures. Such a folder's name says nothing of the surgery.
PICTURE_FOLDERS = ("", "img", "images", "Images", "images/default", "images/train", "images/Train", "frames")
GENERIC_NAME = re.compile(r"(img|images|frames|default|train|annotations|instances|person_keypoints|via|labels)(_\w+)?")


@dataclass
class Annotated:
    """Coordinates are complex, x + iy, in the picture's pixels."""

    image: Path
    surgery: str
    terms: str = OWN_TERMS
    size_wh: tuple[int, int] | None = None  # of the picture that was labelled, where the file says
    # Each object's points by name: one point, or a skeleton's several.
    objects: list[dict[str, complex]] = field(default_factory=list)
    regions: list[tuple[str, list[np.ndarray]]] = field(default_factory=list)  # a name and its polygons
    ellipses: list[tuple[str, Ellipse]] = field(default_factory=list)
    class_mask: Path | None = None  # in CaDIS's class ids
    # What the file's author looked for. Only then does a missing shape mean that nothing is there.
    has_points: bool = False
    has_instruments: bool = False
    no_eye: bool = False

    @property
    def is_blank(self) -> bool:
        return not (self.objects or self.regions or self.ellipses or self.class_mask or self.no_eye)


def locate(label_file: Path, name: str, size_wh: tuple[int, int] | None = None) -> Annotated:
    """The picture that a label file names, beside it or one folder up. Its path may not exist."""
    written = PureWindowsPath(name)
    bases = label_file.parent, label_file.parent.parent
    # By its whole path first: two surgeries' frames often share a name.
    names = [written.name] if written.anchor else [written.as_posix(), written.name]
    places = [base / folder / path for path in names for base in bases for folder in PICTURE_FOLDERS]
    image = next((place for place in places if place.is_file()), places[0])
    if case := re.fullmatch(r"case_(\d{4})", bases[1].name):
        return Annotated(image, f"cataract1k-{case[1]}", CATARACT_1K_TERMS, size_wh)
    candidates = image.parent.name, label_file.stem, bases[0].name, bases[1].name
    surgery = next((name for name in candidates if not GENERIC_NAME.fullmatch(name.lower())), label_file.stem)
    return Annotated(image, surgery, size_wh=size_wh)


def ellipse_of(x: float, y: float, across: float, down: float, angle_rad: float = 0.0) -> Ellipse:
    """From a centre and two radii, as drawing tools store it."""
    if min(across, down) <= 0:
        raise ValueError(f"an ellipse at ({x:g}, {y:g}) has no size")
    return Ellipse(x, y, 2 * max(across, down), 2 * min(across, down), angle_rad + np.pi / 2 * (down > across))


def points_of(coordinates: object) -> np.ndarray:
    """x, y, x, y... or pairs of them."""
    pairs = np.asarray(coordinates, float).reshape(-1, 2)
    if not np.isfinite(pairs).all():
        raise ValueError("a shape's coordinates are not all numbers")
    return pairs @ np.array([1, 1j])
