"""How many surgeons a model lacks before it may give scores."""

import math
from statistics import NormalDist

from ..questions import Question
from ..statistics.permutation import LEVEL, PermutationTest, more_surgeons

# A study that would have to grow by more than this factor says too little to plan by.
MAX_GROWTH = 4


def surgeons_lacking(question: Question, method: str) -> tuple[int, int]:
    """The fewest more novices and experts with whom a perfect ranking could pass. It needs no training."""
    # Duration's direction is fixed beforehand, so it can pass with fewer surgeons than a method that learns its own.
    return more_surgeons(question.labels, question.surgeons, is_learnt=method != "duration")


def why_too_few(question: Question, method: str) -> str:
    lacking = surgeons_lacking(question, method)
    if not all(question.surgeons):
        return (
            "the table names no surgeons, so a model could pass by recognising people. Add a `surgeon` column;"
            f" a bundle needs at least {_people(lacking)}"
        )
    count = len(set(question.surgeons))
    return (
        f"with these {count} surgeons, not even a perfect ranking could be told from chance."
        f" It needs at least {_counted(sum(lacking))}: {_people(lacking)}"
    )


def more_surgeons_to_pass(test: PermutationTest) -> str:
    """An estimate for a test that failed, given that its z grows with the root of the number of surgeons."""
    normal = NormalDist()
    needed_z = normal.inv_cdf(1 - LEVEL)
    z = normal.inv_cdf(1 - test.p) if test.p is not None and test.p < 0.5 else 0.0
    if z * math.sqrt(MAX_GROWTH) < needed_z:
        return f"It needs over {_counted((MAX_GROWTH - 1) * test.surgeons)}, and no number may be enough"
    more = math.ceil(test.surgeons * ((needed_z / z) ** 2 - 1))
    return f"It needs about {_counted(max(more, sum(test.more_surgeons), 1))}, if they differ as these do"


def _counted(count: int) -> str:
    return "1 more surgeon" if count == 1 else f"{count} more surgeons"


def _people(counts: tuple[int, int]) -> str:
    named = zip(reversed(counts), ("expert", "novice"), strict=True)
    return " and ".join(f"{count} {name}{'' if count == 1 else 's'}" for count, name in named if count)
