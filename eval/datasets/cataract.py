"""Real frames of CaDIS and Cataract-1K, listed with their tips and eye in a truth.jsonl."""

import json
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...stream import InputError
from ...stream.engine.geometry import Ellipse
from ...stream.video import read_image
from .still import Still

TERMS = {
    "cadis": "CaDIS (Grammatikopoulou et al.): reported as research only",
    "cataract1k": "Cataract-1K (Ghamsarian et al.): CC BY 4.0",
}
CADIS_PUPIL, CADIS_IRIS = 0, 4
# Class 31 is ink and 35 the iris hooks, which stay put and have no tip in the labels.
CADIS_INSTRUMENTS = [*range(7, 31), 32, 33, 34]

Masks = tuple[np.ndarray, np.ndarray, np.ndarray]


def read_cataract(folder: Path, leave_out: Collection[str] = ()) -> Iterator[Still]:
    """Every labelled frame, but for those of the surgeries left out."""
    index = folder / "truth.jsonl"
    try:
        rows = [json.loads(line) for line in index.read_text("utf-8-sig").splitlines() if line.strip()]
        surgeries = {row["surgery"] for row in rows}
        if unknown := set(leave_out) - surgeries:
            raise LookupError(f"no surgery {', '.join(sorted(unknown))} among {', '.join(sorted(surgeries))}")
        yield from (_still(folder, row) for row in rows if row["surgery"] not in leave_out)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{index}: a frame's labels lack {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{index}: {error}") from None


def _still(folder: Path, row: dict[str, Any]) -> Still:
    image = folder / row["image"]
    rgb = read_image(image).rgb
    is_cadis = row["surgery"].startswith("cadis")
    eye, pupil, instruments = _cadis_masks(image) if is_cadis else _cataract1k_masks(image, rgb.shape[:2])
    return Still(
        rgb,
        instruments.astype(np.uint8) * 255,
        np.array([complex(tip["x"], tip["y"]) for tip in row["tips"]], complex),
        _oriented(row["limbus"], eye, instruments),
        row["pupil"] and _oriented(row["pupil"], pupil, instruments),
        row["surgery"],
        row["doubt"] is not None,
    )


def _cadis_masks(image: Path) -> Masks:
    classes = read_image(image.parents[1] / "Labels" / f"{image.stem}.png").rgb[..., 0]
    return np.isin(classes, [CADIS_PUPIL, CADIS_IRIS]), classes == CADIS_PUPIL, np.isin(classes, CADIS_INSTRUMENTS)


@lru_cache(maxsize=1)
def _read_coco(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())


def _cataract1k_masks(image: Path, shape: tuple[int, ...]) -> Masks:
    coco = _read_coco(image.parents[1] / "annotations" / "instances.json")
    image_id = {entry["file_name"]: entry["id"] for entry in coco["images"]}[image.name]
    # The set has stray classes named cornea1 and pupil1.
    names = {category["id"]: category["name"].lower().rstrip("1") for category in coco["categories"]}
    eye, pupil, lens, instruments = np.zeros((4, *shape), np.uint8)
    for annotation in coco["annotations"]:
        if annotation["image_id"] == image_id:
            mask = {"cornea": eye, "pupil": pupil, "lens": lens}.get(names[annotation["category_id"]], instruments)
            for polygon in annotation["segmentation"]:
                cv2.fillPoly(mask, [np.reshape(polygon, (-1, 2)).round().astype(np.int32)], (1,))
    return eye > 0, pupil > 0, instruments > 0


def _oriented(axes: dict[str, float], mask: np.ndarray, hidden: np.ndarray) -> Ellipse:
    """The index gives an ellipse no angle: take the one that agrees best with the visible part of the mask."""
    y, x = np.nonzero(~hidden[::6, ::6])
    inside = mask[::6, ::6][y, x]
    angles = np.linspace(0, np.pi, 18, endpoint=False).tolist()
    candidates = [Ellipse(axes["x"], axes["y"], axes["long"], axes["short"], angle) for angle in angles]
    return max(candidates, key=lambda ellipse: np.count_nonzero((ellipse.depth(6 * x, 6 * y) > 0) == inside))
