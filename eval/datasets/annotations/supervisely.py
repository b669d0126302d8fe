"""Supervisely JSON: a dataset's `ann` folder holds one file for each picture in `img`."""

import json
from pathlib import Path
from typing import Any

from .folders import FolderIndex
from .locating import PictureFinder
from .painted import supervisely_outlines
from .shapes import Annotated, points_of, size_of

META = "meta.json"


def is_supervisely(content: dict[str, Any]) -> bool:
    """A video's file has the same two keys, but keeps its shapes under `frames`."""
    return {"size", "objects"} <= content.keys() and "frames" not in content


def is_supervisely_extra(path: Path) -> bool:
    """Whether it is one of the files without labels that a project's download holds."""
    return path.name in (META, "key_id_map.json") or path.parent.name in ("meta", "img_info")


def read_supervisely(path: Path, content: dict[str, Any], index: FolderIndex) -> list[Annotated]:
    dataset = path.parent.parent if path.parent.name.casefold() == "ann" else path.parent
    size_wh = size_of(content["size"]["width"], content["size"]["height"])
    picture = PictureFinder(path, index, [path.stem]).annotated(path.stem, size_wh, surgery=dataset.name)
    for shape in content["objects"]:
        name = str(shape["classTitle"] or "")
        match shape.get("geometryType") or _earlier_geometry_type(shape):
            case "point":
                picture.objects += [{name: at} for at in points_of(shape["points"]["exterior"]).tolist()]
            case "graph":
                if points := _graph(shape, path):
                    picture.objects.append(points)
            case "polygon":
                picture.add_polygons(name, [points_of(shape["points"]["exterior"])])
            case "bitmap" | "alpha_mask":
                if outlines := supervisely_outlines(shape["bitmap"]):
                    picture.regions.append((name, outlines))
            case "rectangle" | "line" | "polyline":
                picture.boxes.append((name, points_of(shape["points"]["exterior"])))
            case other:
                raise ValueError(f"{name} is drawn as {other!r}, which is not read; convert it to a polygon")
    return [picture]


def _earlier_geometry_type(shape: dict[str, Any]) -> str:
    """Early exports name no type. Their rectangles are two corners, which as a polygon count as a box."""
    if shape.get("bitmap"):
        return "bitmap"
    if "nodes" in shape:
        return "graph"
    return "point" if len(shape["points"]["exterior"]) == 1 else "polygon"


def _graph(shape: dict[str, Any], path: Path) -> dict[str, complex]:
    """A skeleton's points. They go by ids, whose names are in the project's meta.json."""
    meta = next((folder / META for folder in path.parents if (folder / META).is_file()), None)
    classes = json.loads(meta.read_bytes()).get("classes", []) if meta else []
    template = next((one.get("geometry_config", {}) for one in classes if one["title"] == shape["classTitle"]), {})
    names = {key: str(node.get("label") or "") for key, node in template.get("nodes", {}).items()}
    return {
        names.get(key) or str(key): complex(points_of(node["loc"])[0])
        for key, node in shape["nodes"].items()
        if not node.get("disabled")
    }
