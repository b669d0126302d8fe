"""Which methods are tried for a bundle, and which of them it gets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ....stream import InputError
from ..folds import SURGEON
from ..methods import COMBINED
from ..statistics.permutation import LEVEL, superiority_p
from ..study import Result

SIMPLEST_FIRST = "duration", "motion", "keypoints", "attention", COMBINED
VIDEO_NETWORKS = "attention", "tip-attention", "no-attention"


class Choice(NamedTuple):
    method: str
    why: str


def candidates_for(method: str | None) -> list[str]:
    """The methods that could get into the bundle. A video network comes with the TCN beside it."""
    if method is None:
        return list(SIMPLEST_FIRST)
    if method in VIDEO_NETWORKS:
        return [method, "keypoints"]
    if method in SIMPLEST_FIRST:
        return [method]
    names = ", ".join(dict.fromkeys([*SIMPLEST_FIRST, *VIDEO_NETWORKS]))
    raise InputError(f"--method {method}: a bundle can hold one of {names}")


def simplest_unbeaten(eligible: Sequence[str], results: Mapping[str, Result]) -> Choice:
    """Of `eligible`, which are in order of simplicity, the first that none of the others clearly beats."""
    if len(eligible) == 1:
        return Choice(eligible[0], "no other qualifies")
    defeats = []
    for method in eligible:
        better = [rival for rival in eligible if rival != method and _clearly_beats(results[rival], results[method])]
        if not better:
            return Choice(method, "; ".join([*defeats, f"{method} is the simplest that no other clearly beats"]))
        defeats.append(f"{better[0]} clearly beats {method}")
    # Methods that score different videos are compared on different ones, and so can beat each other in a ring.
    return Choice(eligible[0], f"{eligible[0]} is the simplest, and none is clearly the best")


def _clearly_beats(rival: Result, result: Result) -> bool:
    """Where no surgeon was held out, the model is unproven in any case, and videos are all that can be compared."""
    question = result.question
    if question.folds.kind == SURGEON:
        return rival.clearly_beats(result)
    videos = np.arange(len(question.samples)).astype(str)
    return superiority_p(question.labels, videos, rival.held_out, result.held_out) <= LEVEL
