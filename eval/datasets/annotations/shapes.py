"""What every label format comes down to: a picture, and named shapes on it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ....stream.engine.geometry import Ellipse, as_xy, mapped_places

OWN_TERMS = "Labels supplied by the user"
CADIS_TERMS = "CaDIS (Grammatikopoulou et al.): reported as research only"
CATARACT_1K_TERMS = "Cataract-1K (Ghamsarian et al.): CC BY 4.0"
MAX_SIDE_PX = 16384
# The share of its enclosing rectangle that a box fills: all, or less where rounding moved a turned one's corners.
UPRIGHT_BOX_FILL, TURNED_BOX_FILL = 0.999, 0.95
# A turned rectangle that is this many times as long as it is wide follows a shaft, and ends at its tip.
SLENDER = 5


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
    # The corners of boxes and lines, which say that something is there, but not where its tip is.
    boxes: list[tuple[str, np.ndarray]] = field(default_factory=list)
    class_mask: Path | None = None  # in CaDIS's class ids
    # What the file's author looked for. Only then does a missing shape mean that nothing is there.
    has_points: bool = False
    has_instruments: bool = False
    no_eye: bool = False
    subset: str = ""  # of the export, such as Train or valid
    # CVAT cuts a video into jobs, and by default each shares five frames with the next.
    from_job_export: bool = False
    in_two_jobs: bool = False

    @property
    def is_blank(self) -> bool:
        return not (self.objects or self.regions or self.ellipses or self.class_mask or self.no_eye)

    def add_polygons(self, name: str, polygons: list[np.ndarray]) -> None:
        """Adds one object's outline. Many tools write a box as a polygon, so that is told by its shape."""
        outline = []
        for polygon in polygons:
            if not len(polygon):
                continue
            if _is_box(polygon):
                self.boxes.append((name, polygon))
            else:
                outline.append(polygon)
        if outline:
            self.regions.append((name, outline))

    def transform(self, matrix: np.ndarray) -> None:
        """Moves every shape by a 2x3 affine map."""
        self.objects = [
            dict(zip(points, mapped_places(np.array([*points.values()]), matrix).tolist(), strict=True))
            for points in self.objects
        ]
        self.regions = [(name, [mapped_places(one, matrix) for one in polygons]) for name, polygons in self.regions]
        self.ellipses = [(name, ellipse.mapped(matrix)) for name, ellipse in self.ellipses]
        self.boxes = [(name, mapped_places(corners, matrix)) for name, corners in self.boxes]


def _is_box(polygon: np.ndarray) -> bool:
    # A closed box repeats its first corner.
    if len(polygon) > 5:
        return False
    corners = as_xy(polygon).astype(np.float32)
    area = cv2.contourArea(corners)
    if len(polygon) < 3 or area >= UPRIGHT_BOX_FILL * np.ptp(corners, axis=0).prod():
        return True
    width, length = sorted(cv2.minAreaRect(corners)[1])
    return area >= TURNED_BOX_FILL * width * length and length < SLENDER * width


def ellipse_of(x: float, y: float, across: float, down: float, angle_rad: float = 0.0) -> Ellipse:
    """From a centre and two radii, as drawing tools store it."""
    x, y, across, down, angle_rad = _numbers([x, y, across, down, angle_rad]).tolist()
    if min(across, down) <= 0:
        raise ValueError(f"an ellipse at ({x:g}, {y:g}) has no size")
    return Ellipse(x, y, 2 * max(across, down), 2 * min(across, down), angle_rad + np.pi / 2 * (down > across))


def box_of(left: Any, top: Any, width: Any, height: Any) -> np.ndarray:
    """Two opposite corners."""
    return points_of([left, top, width, height]).cumsum()


def points_of(coordinates: object) -> np.ndarray:
    """x, y, x, y... or pairs of them."""
    numbers = _numbers(coordinates)
    if numbers.size % 2:
        raise ValueError("a shape's coordinates are not pairs of x and y")
    return numbers.reshape(-1, 2) @ np.array([1, 1j])


def size_of(width: Any, height: Any) -> tuple[int, int] | None:
    """A picture's stated size. A tool that could not open the picture writes none, or 0."""
    size_wh = int(float(width or 0)), int(float(height or 0))
    if max(size_wh) > MAX_SIDE_PX:
        raise ValueError(f"a picture is said to be {width}x{height}, but no side may be over {MAX_SIDE_PX} px")
    return size_wh if min(size_wh) > 0 else None


def _numbers(values: object) -> np.ndarray:
    numbers = np.asarray(values, float)
    if not np.isfinite(numbers).all():
        raise ValueError("a shape's coordinates are not all numbers")
    if np.abs(numbers).max(initial=0) > 10 * MAX_SIDE_PX:
        raise ValueError(f"a shape's coordinate of {np.abs(numbers).max():g} lies far outside any picture")
    return numbers
