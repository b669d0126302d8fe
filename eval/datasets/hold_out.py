"""Chooses the labelled frames to test on. A frame and its augmented copies are always on the same side."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ...stream import InputError
from ...stream.engine.marks import caseless
from .annotations.copies import is_from_roboflow, originals_of
from .annotations.locating import split_names
from .annotations.shapes import Annotated

HOLD_OUT_EVERY = 5
MIN_SURGERIES_TO_HOLD_ONE_OUT = 4


class HoldOut(NamedTuple):
    images: set[Path]
    groups: set[str]  # the surgeries or subsets that are held out whole
    description: str


def named_groups(pictures: list[Annotated], patterns: Collection[str]) -> set[str]:
    """The surgeries that `--leave-out` names or, where a name fits none, the subsets of an export."""
    surgeries = sorted({picture.surgery for picture in pictures})
    subsets = sorted({picture.subset for picture in pictures if picture.subset})
    named = {pattern: _matching(surgeries, pattern) or _matching(subsets, pattern) for pattern in patterns}
    if unknown := [pattern for pattern, names in named.items() if not names]:
        raise InputError(f"--leave-out: no surgery {', '.join(unknown)} among {', '.join(surgeries)}")
    return {name for names in named.values() for name in names}


def _matching(names: list[str], pattern: str) -> list[str]:
    exact = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
    return exact or [name for name in names if caseless(name) == caseless(pattern)]


def is_among(picture: Annotated, groups: set[str]) -> bool:
    return picture.surgery in groups or picture.subset in groups


def hold_out(pictures: list[Annotated], named: set[str], hold_some_out: bool) -> HoldOut:
    original = originals_of(picture.image for picture in pictures)
    if named or not hold_some_out:
        return _whole_groups(pictures, original, named)
    surgeries = sorted({picture.surgery for picture in pictures})
    if len(surgeries) >= MIN_SURGERIES_TO_HOLD_ONE_OUT:
        return _whole_groups(pictures, original, set(surgeries[::-HOLD_OUT_EVERY]))
    if subsets := _roboflow_test_subsets(pictures, original):
        return _whole_groups(pictures, original, subsets)
    originals = list(dict.fromkeys(original[picture.image] for picture in pictures))
    held = set(originals[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY])
    images = {picture.image for picture in pictures if original[picture.image] in held}
    return HoldOut(images, set(), "every fifth frame")


def _whole_groups(pictures: list[Annotated], original: dict[Path, str], groups: set[str]) -> HoldOut:
    held = [picture for picture in pictures if is_among(picture, groups)]
    originals = {(picture.surgery, original[picture.image]) for picture in held}
    images = {picture.image for picture in pictures if (picture.surgery, original[picture.image]) in originals}
    with_pictures = groups & {name for picture in held for name in (picture.surgery, picture.subset)}
    return HoldOut(images, groups, ", ".join(sorted(with_pictures)))


def _roboflow_test_subsets(pictures: list[Annotated], original: dict[Path, str]) -> set[str]:
    """Roboflow augments only `train`, so its other subsets are the fairer test, unless they share frames with it."""
    if not all(is_from_roboflow(picture.image) for picture in pictures):
        return set()
    subsets = {picture.subset for picture in pictures}
    for_testing = {subset for subset in subsets if {"valid", "test"}.intersection(split_names(subset))}
    tested = {original[picture.image] for picture in pictures if picture.subset in for_testing}
    trained = {original[picture.image] for picture in pictures if picture.subset not in for_testing}
    return for_testing if trained and trained.isdisjoint(tested) else set()
