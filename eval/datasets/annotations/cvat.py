"""CVAT XML, for images or for video: points, skeletons, polygons and ellipses."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from .shapes import Annotated, ellipse_of, locate, points_of


def read_cvat(path: Path, root: Element) -> list[Annotated]:
    pictures = []
    for image in root.findall("image"):
        pictures.append(locate(path, image.attrib["name"], (int(image.attrib["width"]), int(image.attrib["height"]))))
        for shape in image:
            _add(pictures[-1], shape, shape.attrib["label"])

    frames: dict[int, Annotated] = {}
    size = root.find(".//original_size")
    size_wh = None if size is None else (int(size.findtext("width", "")), int(size.findtext("height", "")))
    for track in root.findall("track"):
        for shape in track:
            if (frame := int(shape.attrib["frame"])) not in frames:
                named = [locate(path, f"frame_{frame:06d}.{suffix}", size_wh) for suffix in ("PNG", "png", "jpg")]
                frames[frame] = next((picture for picture in named if picture.image.exists()), named[0])
            _add(frames[frame], shape, track.attrib["label"])
    return pictures + [frames[frame] for frame in sorted(frames)]


def _add(picture: Annotated, shape: Element, label: str) -> None:
    if not _shown(shape):
        return
    match shape.tag:
        case "points":
            picture.objects += [{label: at} for at in _points(shape).tolist()]
        case "skeleton":
            if points := {part.attrib["label"]: _points(part)[0] for part in shape.findall("points") if _shown(part)}:
                picture.objects.append(points)
        case "polygon":
            picture.regions.append((label, [_points(shape)]))
        case "ellipse":
            x, y, across, down = (float(shape.attrib[name]) for name in ("cx", "cy", "rx", "ry"))
            picture.ellipses.append(
                (label, ellipse_of(x, y, across, down, math.radians(float(shape.get("rotation", 0)))))
            )
        case "mask":
            raise ValueError(f"{picture.image.name}: {label} is a painted mask; convert masks to polygons")


def _shown(shape: Element) -> bool:
    return shape.get("outside") != "1"


def _points(shape: Element) -> np.ndarray:
    return points_of([pair.split(",") for pair in shape.attrib["points"].split(";")])
