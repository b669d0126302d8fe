"""Viterbi's algorithm over segments. A Markov chain is the case in which each is one step long."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Path(NamedTuple):
    score: float
    states: np.ndarray  # at each step
    starts: np.ndarray  # whether a segment begins there


def best_path(
    scores: np.ndarray, transitions: np.ndarray, first: np.ndarray | None = None, last: np.ndarray | None = None
) -> Path:
    """`scores` is by step and state, or by a segment's last step, its length less one, and state. All are added."""
    by_length = np.ascontiguousarray(scores[:, None] if scores.ndim == 2 else scores, float)
    first, last = (np.zeros(len(transitions)) if one is None else one for one in (first, last))
    return Path(*_best_path(by_length, np.ascontiguousarray(transitions, float), first, last))


@njit(cache=True)
def _best_path(
    scores: np.ndarray, transitions: np.ndarray, first: np.ndarray, last: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    steps, longest, count = scores.shape
    # The best score with which a segment can begin at a step, and end at it. How they came about is found again on
    # the way back, which leaves these loops free of branches.
    entering, ending = np.full((steps + 1, count), -np.inf), np.full((steps, count), -np.inf)
    entering[0] = first
    for step in range(steps):
        here, after = ending[step], entering[step + 1]
        for back in range(min(longest, step + 1)):
            for state in range(count):
                here[state] = max(here[state], entering[step - back, state] + scores[step, back, state])
        for state in range(count):
            so_far = here[state]
            for following in range(count):
                after[following] = max(after[following], so_far + transitions[state, following])

    states, starts = np.empty(steps, np.int64), np.zeros(steps, np.bool_)
    step, state = steps - 1, np.argmax(ending[-1] + last)
    total = ending[-1, state] + last[state]
    while step >= 0:
        start = step
        while start > 0 and entering[start, state] + scores[step, step - start, state] < ending[step, state]:
            start -= 1
        states[start : step + 1], starts[start], step = state, True, start - 1
        before = 0
        while step >= 0 and ending[step, before] + transitions[before, state] < entering[start, state]:
            before += 1
        state = before
    return total, states, starts
