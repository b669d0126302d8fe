"""COCO JSON: keypoints and polygons."""

from pathlib import Path
from typing import Any

import numpy as np

from .shapes import Annotated, locate, points_of


def is_coco(content: dict[str, Any]) -> bool:
    return {"images", "annotations"} <= content.keys()


def read_coco(path: Path, content: dict[str, Any]) -> list[Annotated]:
    categories = {category["id"]: category for category in content["categories"]}
    pictures = {
        image["id"]: locate(path, image["file_name"], (int(image["width"]), int(image["height"])))
        for image in content["images"]
    }
    for annotation in content["annotations"]:
        if annotation["image_id"] not in pictures or annotation["category_id"] not in categories:
            raise ValueError(f"annotation {annotation.get('id')} refers to an image or a category that is not listed")
        picture, category = pictures[annotation["image_id"]], categories[annotation["category_id"]]
        if keypoints := annotation.get("keypoints"):
            triples = np.reshape(keypoints, (-1, 3))
            names = category.get("keypoints") or [category["name"]]
            if len(names) != len(triples):
                raise ValueError(f"annotation {annotation.get('id')} has {len(triples)} keypoints for {names}")
            places = points_of(triples[:, :2]).tolist()
            # Visibility 0 stands for a point that was not labelled.
            if points := {name: at for name, at, seen in zip(names, places, triples[:, 2], strict=True) if seen}:
                picture.objects.append(points)
        if polygons := annotation.get("segmentation"):
            if isinstance(polygons, dict):
                raise ValueError(f"annotation {annotation.get('id')} is a run-length mask; export polygons")
            picture.regions.append((category["name"], [points_of(polygon) for polygon in polygons]))
    return list(pictures.values())
