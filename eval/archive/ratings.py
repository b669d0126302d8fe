"""What raters said of a video, the classes that follow from it, and how well they agree."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np

from ...stream import InputError

CLASSES = {
    "skill": ("novice", "expert"),
    "cf": ("2/3", "4", "5"),
    "rf": ("2/3", "4", "5"),
    "rating": ("up to the median", "above the median"),
}
CONSENSUS = (
    "Each item is the median of its raters, and a level counts only once it is reached: 4.5 is a 4, and an even split"
    " between expert and novice is a novice. Where no skill is given, an expert has 5 on one of CF and RF and at"
    " least 4 on the other."
)
_LEVELS = {"novice": 0.0, "n": 0.0, "expert": 1.0, "e": 1.0}

# For each of skill, cf, rf and rating, one value from each rater who gave it.
Ratings = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Agreement:
    item: str
    videos: int  # with more than one rater
    alpha: float | None  # Krippendorff's, for an interval scale; None if nobody ever said anything else
    same: float  # the share of pairs of raters who gave the same


def read_rating(item: str, text: str) -> float:
    if item == "skill":
        if text.casefold() not in _LEVELS:
            raise InputError(f"expected expert or novice, got {text!r}; `skip` leaves a row out")
        return _LEVELS[text.casefold()]
    if not re.fullmatch(r"-?\d{1,9}([.,]\d+)?", text, re.ASCII):
        raise InputError(f"expected a number, got {text!r}")
    value = float(text.replace(",", "."))
    if item != "rating" and not 1 <= value <= 5:
        raise InputError(f"expected a rating from 1 to 5, got {text}")
    return value


def is_rating(item: str, text: str) -> bool:
    try:
        read_rating(item, text)
    except InputError:
        return False
    return True


def classes_of(videos: Sequence[Ratings]) -> list[dict[str, int]]:
    """Each video's place in CLASSES, for each target that it has been rated for."""
    agreed = [{item: median(values) for item, values in ratings.items() if values} for ratings in videos]
    middle = median([values["rating"] for values in agreed if "rating" in values] or [0])
    labels = []
    for values in agreed:
        items = {item: values[item] for item in ("cf", "rf") if item in values}
        label = {item: max(0, math.floor(value) - 3) for item, value in items.items()}
        if "skill" in values:
            label["skill"] = math.floor(values["skill"])
        elif len(items) == 2:
            label["skill"] = int(max(items.values()) >= 5 and min(items.values()) >= 4)
        if "rating" in values:
            label["rating"] = int(values["rating"] > middle)
        labels.append(label)
    return labels


def agreement(item: str, videos: Iterable[Ratings]) -> Agreement | None:
    if not (shared := [ratings[item] for ratings in videos if len(ratings.get(item, ())) > 1]):
        return None
    values = np.concatenate(shared)
    within = sum(len(one) * np.var(one, ddof=1) for one in shared) / len(values)
    alpha = float(1 - within / values.var(ddof=1)) if np.ptp(values) else None
    return Agreement(
        item, len(shared), alpha, float(np.mean([a == b for one in shared for a, b in combinations(one, 2)]))
    )
