"""COCO JSON: keypoints, polygons and run-length masks."""

from pathlib import Path
from typing import Any

import numpy as np

from .folders import FolderIndex
from .locating import PictureFinder
from .painted import coco_outlines
from .shapes import Annotated, box_of, points_of, size_of


def is_coco(content: dict[str, Any]) -> bool:
    return {"images", "annotations"} <= content.keys()


def read_coco(path: Path, content: dict[str, Any], index: FolderIndex) -> list[Annotated]:
    categories = _by_id(content["categories"], "name")
    images = _by_id(content["images"], "file_name")
    finder = PictureFinder(path, index, (image["file_name"] for image in images.values()))
    pictures = {
        key: finder.annotated(image["file_name"], size_of(image.get("width"), image.get("height")))
        for key, image in images.items()
    }
    for annotation in content["annotations"]:
        picture = pictures.get(_key(annotation["image_id"]))
        category = categories.get(_key(annotation["category_id"]))
        if picture is None or category is None:
            raise ValueError(f"annotation {annotation.get('id')} refers to an image or a category that is not listed")
        _add(picture, annotation, category)
    return list(pictures.values())


def _key(identifier: object) -> str:
    """Converters write one id as 1, 1.0 and "1"."""
    return str(int(identifier) if isinstance(identifier, float) and identifier.is_integer() else identifier)


def _by_id(entries: list[dict[str, Any]], name_field: str) -> dict[str, dict[str, Any]]:
    by_id: dict[str, dict[str, Any]] = {}
    for entry in entries:
        first = by_id.setdefault(_key(entry["id"]), entry)
        if first[name_field] != entry[name_field]:
            raise ValueError(
                f"{first[name_field]} and {entry[name_field]} both have the id {entry['id']}, as happens when"
                " label files are joined; give the files that it was joined from"
            )
    return by_id


def _add(picture: Annotated, annotation: dict[str, Any], category: dict[str, Any]) -> None:
    name = str(category["name"])
    if keypoints := annotation.get("keypoints"):
        names = [str(one) for one in category.get("keypoints") or [name]]
        if np.size(keypoints) != 3 * len(names):
            raise ValueError(f"annotation {annotation.get('id')} lacks an x, a y and a visibility for each of {names}")
        triples = np.asarray(keypoints, float).reshape(-1, 3)
        # Visibility 0 stands for a point that was not labelled.
        seen = triples[:, 2] != 0
        seen_names = [one for one, is_seen in zip(names, seen, strict=True) if is_seen]
        if seen_names:
            picture.objects.append(dict(zip(seen_names, points_of(triples[seen, :2]).tolist(), strict=True)))

    segmentation = annotation.get("segmentation") or []
    if isinstance(segmentation, dict):
        if outlines := coco_outlines(segmentation):
            picture.regions.append((name, outlines))
    elif polygons := _polygons(segmentation):
        picture.add_polygons(name, polygons)
    elif not keypoints and annotation.get("bbox"):
        picture.boxes.append((name, box_of(*annotation["bbox"][:4])))


def _polygons(segmentation: list[Any]) -> list[np.ndarray]:
    """Some tools leave out the list around a single polygon, or write it as a list of pairs."""
    if all(not isinstance(part, list) or np.shape(part) == (2,) for part in segmentation):
        segmentation = [segmentation]
    return [points_of(polygon) for polygon in segmentation if polygon]
