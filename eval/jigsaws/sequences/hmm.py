"""A hidden Markov model with any emissions, fitted by Baum and Welch's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numba import njit

from .decoder import Path, best_path

# Below this, a sum of probabilities may have lost terms, and is taken in logarithms.
TINY = 1e-250


class Emissions(Protocol):
    def log_densities(self, frames: np.ndarray) -> np.ndarray:
        """By frame and state."""
        ...

    def refitted(self, frames: np.ndarray, posteriors: np.ndarray) -> Self: ...


@dataclass(frozen=True)
class Hmm:
    """With `exits`, a sequence ends with that chance in each state, and a row of `transitions` lacks as much."""

    start: np.ndarray
    transitions: np.ndarray
    emissions: Emissions
    exits: np.ndarray | None = None

    def fitted(self, sequences: Sequence[np.ndarray], rounds: int) -> Hmm:
        """What cannot happen stays so, and a state that is never left keeps its row."""
        model, frames, bounds = self, np.concatenate(sequences), _bounds(sequences)
        for _ in range(rounds):
            posteriors, moves = model.posteriors(frames, bounds)
            ends = posteriors[bounds[1:] - 1].sum(0) * (self.exits is not None)
            counts = np.column_stack([moves, ends])
            unseen = counts.sum(1, keepdims=True) == 0
            rows = np.where(unseen, np.column_stack([model.transitions, 1 - model.transitions.sum(1)]), counts)
            rows /= rows.sum(1, keepdims=True)
            emissions, exits = model.emissions.refitted(frames, posteriors), None if self.exits is None else rows[:, -1]
            model = Hmm(posteriors[bounds[:-1]].mean(0), rows[:, :-1].copy(), emissions, exits)
        return model

    def posteriors(self, frames: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of sequences laid end to end: each frame's states, and the expected count of each transition."""
        forward, shares = _forward(self.emissions.log_densities(frames), bounds, self.start, self.transitions)
        return _backward(forward, shares, bounds, self.transitions, self._last)

    def log_likelihoods(self, sequences: Sequence[np.ndarray]) -> np.ndarray:
        densities, bounds = self.emissions.log_densities(np.concatenate(sequences)), _bounds(sequences)
        forward, _ = _forward(densities, bounds, self.start, self.transitions)
        return np.logaddexp.reduce(forward[bounds[1:] - 1] + self._last, 1)

    def decode(self, frames: np.ndarray) -> Path:
        return self.path_through(self.emissions.log_densities(frames))

    def path_through(self, log_densities: np.ndarray) -> Path:
        return best_path(log_densities, log(self.transitions), log(self.start), self._last)

    @property
    def _last(self) -> np.ndarray:
        return np.zeros(len(self.start)) if self.exits is None else log(self.exits)


def log(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def _bounds(sequences: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, sequences)])


@njit(cache=True)
def _forward(
    densities: np.ndarray, bounds: np.ndarray, start: np.ndarray, transitions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of the forward probabilities, and the same as shares of each step's largest."""
    count = len(start)
    forward, shares, sums = np.empty_like(densities), np.empty_like(densities), np.empty(count)
    for sequence in range(len(bounds) - 1):
        top = 0.0
        for step in range(bounds[sequence], bounds[sequence + 1]):
            if step == bounds[sequence]:
                forward[step] = np.log(start) + densities[step]
            else:
                _arrivals(shares[step - 1], transitions, sums)
                for state in range(count):
                    if sums[state] > TINY:
                        forward[step, state] = top + np.log(sums[state]) + densities[step, state]
                    else:
                        forward[step, state] = _arrival(forward[step - 1], transitions, state) + densities[step, state]
            top = -np.finfo(np.float64).max
            for state in range(count):
                top = max(top, forward[step, state])
            for state in range(count):
                gap = forward[step, state] - top
                # Subnormal numbers are slow.
                shares[step, state] = np.exp(gap) if gap > -640 else 0.0
    return forward, shares


@njit(cache=True)
def _backward(
    forward: np.ndarray, shares: np.ndarray, bounds: np.ndarray, transitions: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Hands each step's posterior back to the states that it came from, which needs no second scale."""
    count = len(last)
    posteriors, moves, sums = np.zeros_like(forward), np.zeros((count, count)), np.empty(count)
    for sequence in range(len(bounds) - 1):
        final = forward[bounds[sequence + 1] - 1] + last
        if final.max() == -np.inf:
            raise ValueError("a sequence is impossible under the model")
        final = np.exp(final - final.max())
        posteriors[bounds[sequence + 1] - 1] = final / final.sum()
        for step in range(bounds[sequence + 1] - 2, bounds[sequence] - 1, -1):
            _arrivals(shares[step], transitions, sums)
            for state in range(count):
                due, is_exact = posteriors[step + 1, state], sums[state] > TINY
                sums[state] = due / sums[state] if is_exact and due > TINY else 0.0
                if due > TINY and not is_exact:
                    total = _arrival(forward[step], transitions, state)
                    for before in range(count):
                        if transitions[before, state] > 0:
                            move = due * transitions[before, state] * np.exp(forward[step, before] - total)
                            moves[before, state] += move
                            posteriors[step, before] += move
            for before in range(count):
                leaving = 0.0
                for state in range(count):
                    move = shares[step, before] * transitions[before, state] * sums[state]
                    moves[before, state] += move
                    leaving += move
                posteriors[step, before] += leaving
    return posteriors, moves


@njit(cache=True, inline="always")
def _arrivals(shares: np.ndarray, transitions: np.ndarray, sums: np.ndarray) -> None:
    sums[:] = 0
    for before in range(len(shares)):
        for state in range(len(shares)):
            sums[state] += shares[before] * transitions[before, state]


@njit(cache=True)
def _arrival(forward: np.ndarray, transitions: np.ndarray, state: int) -> float:
    total = -np.inf
    for before in range(len(forward)):
        if transitions[before, state] > 0:
            total = np.logaddexp(total, forward[before] + np.log(transitions[before, state]))
    return total
