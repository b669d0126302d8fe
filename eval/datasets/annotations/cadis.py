"""CaDIS: VideoNN/Images beside VideoNN/Labels, whose PNGs hold one class id a pixel."""

import re
from pathlib import Path

import numpy as np

from ....stream import InputError
from ....stream.video import read_image
from .masks import Masks
from .shapes import CADIS_TERMS, OWN_TERMS, Annotated

PUPIL, HAND, IRIS = 0, 2, 4
CLASSES = 36
# Each instrument's class, with its handle's. Class 31 is ink and 35 the iris hooks, which stay put.
HANDLES = {7: 32, 9: 22, 10: 20, 12: 28, 13: 21, 14: 24, 15: 18, 16: 23}
INSTRUMENTS = [*range(7, 31), 32, 33, 34]
FORCEPS = {11, 19, 26, 33}
WITHOUT_TIP = {*HANDLES.values(), 30, 34}  # handles, the Mendez ring and cotton


def read_cadis(labels: Path) -> list[Annotated]:
    video = labels.parent
    number = re.fullmatch(r"Video(\d\d)", video.name)
    surgery, terms = (f"cadis-{number[1]}", CADIS_TERMS) if number else (video.name, OWN_TERMS)
    images = {image.stem: image for image in (video / "Images").iterdir()}
    return [
        Annotated(images.get(mask.stem, video / "Images" / mask.name), surgery, terms, class_mask=mask)
        for mask in sorted(labels.glob("[!.]*.png"))
    ]


def cadis_masks(path: Path) -> Masks:
    colours = read_image(path).rgb
    classes = colours[..., 0]
    present = np.flatnonzero(np.bincount(classes.ravel())).tolist()
    if present[-1] >= CLASSES or (colours[..., 1] != classes).any():
        raise InputError(f"{path}: expected one channel of CaDIS's class ids, 0 to {CLASSES - 1}")
    instruments = np.isin(classes, INSTRUMENTS, kind="table")
    tipped = [
        ((classes == number) | (classes == HANDLES.get(number, number)), number in FORCEPS)
        for number in present
        if number in INSTRUMENTS and number not in WITHOUT_TIP
    ]
    eye = (classes == PUPIL) | (classes == IRIS)
    return Masks(eye, classes == PUPIL, instruments, tipped, instruments | (classes == HAND))
