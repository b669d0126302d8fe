"""Which gesture follows which, and the one HMM that joins the gestures' own by it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from ..sequences.hmm import Emissions, Hmm
from ..splits import Clip, Example

# Added to every count, so that no order of gestures is impossible.
UNSEEN = 0.02


class Grammar(NamedTuple):
    gestures: np.ndarray
    first: np.ndarray
    following: np.ndarray
    last: np.ndarray  # the chance that a trial ends after each

    @classmethod
    def learn(cls, training: list[Example]) -> Self:
        gestures = np.unique([segment.gesture for one in training for segment in one.segments])
        counts = np.full((len(gestures) + 1,) * 2, UNSEEN)
        for one in training:
            for pair in pairwise([-1, *np.searchsorted(gestures, [segment.gesture for segment in one.segments]), -1]):
                counts[pair] += 1
        counts[-1, -1] = 0
        counts /= counts.sum(1, keepdims=True)
        return cls(gestures, counts[-1, :-1], counts[:-1, :-1], counts[:-1, -1])


def by_gesture(training: list[Example], features: Callable[[Clip], np.ndarray]) -> list[list[np.ndarray]]:
    """Each segment's frames, in the order of the grammar's gestures."""
    segments = defaultdict[int, list[np.ndarray]](list)
    for one in training:
        frames = features(one.clip)
        for start, end, gesture in one.segments:
            segments[gesture].append(frames[start:end])
    return [segments[gesture] for gesture in sorted(segments)]


def phases(length: int, states: int) -> np.ndarray:
    return np.arange(length) * states // length


def long_enough(frames: np.ndarray, states: int) -> np.ndarray:
    return frames if len(frames) >= states else frames.repeat(states, 0)


def left_to_right(
    segments: list[np.ndarray], states: int, start: Callable[[np.ndarray, np.ndarray], Emissions], rounds: int
) -> Hmm:
    """A gesture's HMM. `start` makes its emissions from frames and posteriors, here of equal parts of each segment."""
    segments = [long_enough(one, states) for one in segments]
    posteriors = np.eye(states)[np.concatenate([phases(len(one), states) for one in segments])]
    leaving = len(segments) / (posteriors.sum(0) + 1)
    moves = np.eye(states, states + 1) * (1 - leaving[:, None]) + np.eye(states, states + 1, 1) * leaving[:, None]
    emissions = start(np.concatenate(segments), posteriors)
    return Hmm(np.eye(states)[0], moves[:, :-1].copy(), emissions, moves[:, -1]).fitted(segments, rounds)


@dataclass(frozen=True)
class _SideBySide:
    parts: Sequence[Emissions]

    def log_densities(self, frames: np.ndarray) -> np.ndarray:
        return np.hstack([part.log_densities(frames) for part in self.parts])

    def refitted(self, frames: np.ndarray, posteriors: np.ndarray) -> Self:
        shares = np.split(posteriors, len(self.parts), 1)
        return type(self)([part.refitted(frames, own) for part, own in zip(self.parts, shares, strict=True)])


def joined(models: Sequence[Hmm], grammar: Grammar) -> Hmm:
    """Of models with equally many states."""
    starts, exits = (block_diag(*(getattr(one, name) for one in models)) for name in ("start", "exits"))
    transitions = block_diag(*(one.transitions for one in models)) + exits.T @ grammar.following @ starts
    emissions = _SideBySide([one.emissions for one in models])
    return Hmm(grammar.first @ starts, transitions, emissions, grammar.last @ exits)
