"""Painted masks as the labelling tools pack them, turned into outlines."""

import base64
import zlib
from typing import Any

import cv2
import numpy as np

from .shapes import points_of, size_of


def coco_outlines(mask: dict[str, Any]) -> list[np.ndarray]:
    """COCO's runs go down the columns of the whole picture."""
    if "size" not in mask:
        raise ValueError("a run-length mask does not state its size")
    height, width = mask["size"]
    runs = _unpacked(mask["counts"]) if isinstance(mask["counts"], str) else mask["counts"]
    return _outlines(_from_runs(runs, height, width).T, (0, 0))


def cvat_outlines(mask: dict[str, str]) -> list[np.ndarray]:
    """CVAT's runs go along the rows of the mask's own box."""
    runs = [int(run) for run in mask["rle"].split(",")]
    return _outlines(_from_runs(runs, mask["width"], mask["height"]), (mask["left"], mask["top"]))


def supervisely_outlines(bitmap: dict[str, Any]) -> list[np.ndarray]:
    """A PNG of the mask's own box, usually compressed once more, and transparent where nothing is painted."""
    packed = base64.b64decode(bitmap["data"])
    png = packed if packed.startswith(b"\x89PNG") else zlib.decompress(packed)
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED) if png else None
    if pixels is None:
        raise ValueError("a bitmap holds no picture")
    return _outlines(np.atleast_3d(pixels)[..., -1] > 0, bitmap["origin"])


def _unpacked(text: str) -> list[int]:
    """Each character holds five bits of a signed number, lowest first, and a sixth that says whether more follow.

    From the fourth on, a number is the change from the run before the last.
    """
    runs: list[int] = []
    number, bits = 0, 0
    for character in text:
        code = ord(character) - ord("0")
        number |= (code & 0b11111) << bits
        bits += 5
        if code & 0b100000:
            continue
        if code & 0b10000:
            number -= 1 << bits
        runs.append(number + runs[-2] if len(runs) > 2 else number)
        number, bits = 0, 0
    return runs


def _from_runs(runs: list[int], line_length: Any, lines: Any) -> np.ndarray:
    """The runs are empty and painted in turn."""
    size = size_of(line_length, lines)
    if size is None or sum(runs) != size[0] * size[1] or min(runs) < 0:
        raise ValueError("a run-length mask does not fill its stated size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(size[::-1])


def _outlines(mask: np.ndarray, origin_xy: object) -> list[np.ndarray]:
    (origin,) = points_of(origin_xy)
    contours, _ = cv2.findContours(np.ascontiguousarray(mask, np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [points_of(contour) + origin for contour in contours]
