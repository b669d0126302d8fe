"""JSON of the VGG Image Annotator, a whole project or its exported regions."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .folders import FolderIndex
from .locating import PictureFinder
from .meaning import role
from .shapes import Annotated, box_of, ellipse_of, points_of


def _entries(content: dict[str, Any]) -> list[Any]:
    return list(content.get("_via_img_metadata", content).values())


def is_via(content: dict[str, Any]) -> bool:
    entries = _entries(content)
    return bool(entries) and all(isinstance(entry, dict) and "regions" in entry for entry in entries)


def read_via(path: Path, content: dict[str, Any], index: FolderIndex) -> list[Annotated]:
    entries = _entries(content)
    folder = content.get("_via_settings", {}).get("core", {}).get("default_filepath")
    names = [f"{folder}/{entry['filename']}" if folder else entry["filename"] for entry in entries]
    finder = PictureFinder(path, index, names)
    options = _option_names(_attributes(path, content))
    pictures = []
    for name, entry in zip(names, entries, strict=True):
        pictures.append(finder.annotated(name))
        for region in _regions(entry):
            _add(pictures[-1], region["shape_attributes"], _name(region.get("region_attributes", {}), options))
    return pictures


def _regions(entry: dict[str, Any]) -> list[Any]:
    """Version 1 numbers the regions in an object."""
    regions = entry["regions"]
    return list(regions.values()) if isinstance(regions, dict) else regions


def _add(picture: Annotated, shape: dict[str, Any], name: str) -> None:
    match shape["name"]:
        case "point":
            picture.objects.append({name: points_of([shape["cx"], shape["cy"]])[0]})
        case "polygon" | "polyline" as kind:
            corners = points_of(list(zip(shape["all_points_x"], shape["all_points_y"], strict=True)))
            if kind == "polygon":
                picture.add_polygons(name, [corners])
            else:
                picture.boxes.append((name, corners))
        case "circle":
            picture.ellipses.append((name, ellipse_of(shape["cx"], shape["cy"], shape["r"], shape["r"])))
        case "ellipse":
            ellipse = ellipse_of(shape["cx"], shape["cy"], shape["rx"], shape["ry"], shape.get("theta", 0))
            picture.ellipses.append((name, ellipse))
        case "rect":
            picture.boxes.append((name, box_of(shape["x"], shape["y"], shape["width"], shape["height"])))
        case other:
            raise ValueError(f"{picture.image.name}: {other!r} is none of VIA's shapes")


def _attributes(path: Path, content: dict[str, Any]) -> dict[str, Any]:
    """How the regions' attributes are defined. Exported regions leave that to a project or attributes file."""
    if "_via_attributes" in content:
        return content["_via_attributes"].get("region", {})
    names = {_name(one.get("region_attributes", {}), {}) for entry in _entries(content) for one in _regions(entry)}
    if all(_is_word(name) and not name[-1].isdecimal() for name in names if name):
        return {}
    definitions = []
    for sibling in sorted(path.parent.glob("[!.]*.json")):
        # A file that cannot be read is reported when its own turn comes.
        with suppress(OSError, ValueError, AttributeError, KeyError, TypeError):
            other = json.loads(sibling.read_bytes())
            definitions.append(other.get("_via_attributes", other)["region"])
    is_agreed = bool(definitions) and all(one == definitions[0] for one in definitions)
    return definitions[0] if is_agreed else {}


def _option_names(attributes: dict[str, Any]) -> dict[str, dict[str, str]]:
    """For each attribute whose options' ids are mere codes, the description that each id stands for."""
    names = {}
    for attribute, definition in attributes.items():
        # The options of this type are described by pictures.
        if definition.get("type") == "image":
            continue
        described = {key: str(text).strip() or key for key, text in definition.get("options", {}).items()}
        ids_name_the_eye = any(role(key) != "instrument" for key in described)
        texts_name_the_eye = any(role(text) != "instrument" for text in described.values())
        if not ids_name_the_eye and (texts_name_the_eye or not all(map(_is_word, described))):
            names[attribute] = described
    return names


def _is_word(name: str) -> bool:
    return re.search(r"[^\W\d_]{3}", name) is not None


def _name(attributes: dict[str, Any], options: dict[str, dict[str, str]]) -> str:
    """The first attribute that is filled in: text, the chosen option, or the first ticked box."""
    for attribute, value in attributes.items():
        ticked = [key for key, on in value.items() if on] if isinstance(value, dict) else [value]
        if ticked and ticked[0] is not None and (name := str(ticked[0]).strip()):
            return options.get(attribute, {}).get(name, name)
    return ""
