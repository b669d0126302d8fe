"""JSON of the VGG Image Annotator, a whole project or its exported regions."""

from pathlib import Path
from typing import Any

from .shapes import Annotated, ellipse_of, locate, points_of


def _entries(content: dict[str, Any]) -> list[Any]:
    return list(content.get("_via_img_metadata", content).values())


def is_via(content: dict[str, Any]) -> bool:
    entries = _entries(content)
    return bool(entries) and all(isinstance(entry, dict) and "regions" in entry for entry in entries)


def read_via(path: Path, content: dict[str, Any]) -> list[Annotated]:
    pictures = []
    for entry in _entries(content):
        picture, regions = locate(path, entry["filename"]), entry["regions"]
        # Version 1 numbers the regions in an object.
        for region in regions.values() if isinstance(regions, dict) else regions:
            shape, name = region["shape_attributes"], _name(region.get("region_attributes", {}))
            match shape["name"]:
                case "point":
                    picture.objects.append({name: points_of([shape["cx"], shape["cy"]])[0]})
                case "polygon":
                    corners = list(zip(shape["all_points_x"], shape["all_points_y"], strict=True))
                    picture.regions.append((name, [points_of(corners)]))
                case "circle":
                    picture.ellipses.append((name, ellipse_of(shape["cx"], shape["cy"], shape["r"], shape["r"])))
                case "ellipse":
                    ellipse = ellipse_of(shape["cx"], shape["cy"], shape["rx"], shape["ry"], shape.get("theta", 0))
                    picture.ellipses.append((name, ellipse))
                case other if other not in ("rect", "polyline"):
                    raise ValueError(f"{picture.image.name}: {other!r} is none of VIA's shapes")
        pictures.append(picture)
    return pictures


def _name(attributes: dict[str, Any]) -> str:
    """The first attribute that is filled in: text, or the first ticked box."""
    for value in attributes.values():
        ticked = [key for key, on in value.items() if on] if isinstance(value, dict) else [value]
        if ticked and str(ticked[0]).strip():
            return str(ticked[0]).strip()
    return ""
