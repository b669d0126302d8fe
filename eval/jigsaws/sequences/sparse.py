"""Sparse codes by orthogonal matching pursuit, and their dictionary by K-SVD."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numba import njit

BLOCK = 256
# K-SVD sees this many frames for each atom at most, evenly spread. Neighbouring frames are nearly the same.
FRAMES_AN_ATOM = 15


class Codes(NamedTuple):
    atoms: np.ndarray
    coefficients: np.ndarray
    errors: np.ndarray  # squared


@dataclass(frozen=True)
class Dictionary:
    atoms: np.ndarray  # rows of unit length
    sparsity: int

    @classmethod
    def learn(cls, frames: np.ndarray, size: int, sparsity: int, rounds: int) -> Self:
        """With fewer frames than `size`, there are as many atoms as frames."""
        rng = np.random.default_rng(0)
        frames = np.ascontiguousarray(frames[:: -(-len(frames) // (FRAMES_AN_ATOM * size))], np.float32)
        atoms = _unit(rng.permutation(frames)[:size])
        for _ in range(rounds):
            codes = cls(atoms, sparsity).encode(frames)
            residuals = frames - np.einsum("tk,tkd->td", codes.coefficients, atoms[codes.atoms])
            _update(atoms, codes.atoms, codes.coefficients, residuals)
            # An atom that is unused, or another's twin, starts again from a frame that is coded badly.
            is_twin = (np.abs(np.triu(atoms @ atoms.T, 1)) > 0.99).any(0)
            idle = np.flatnonzero(is_twin | (np.bincount(codes.atoms.ravel(), minlength=len(atoms)) == 0))
            atoms[idle] = _unit(frames[np.argsort(-codes.errors)[: len(idle)]])
        return cls(atoms, sparsity)

    def encode(self, frames: np.ndarray) -> Codes:
        frames, layout = np.asarray(frames, np.float32), (len(frames), self.sparsity)
        codes = Codes(np.zeros(layout, np.int64), np.zeros(layout, np.float32), (frames**2).sum(1))
        for at in range(0, len(frames), BLOCK):
            block = slice(at, at + BLOCK)
            _pursue(frames[block] @ self.atoms.T, self._gram, *(part[block] for part in codes))
        return codes

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.atoms @ self.atoms.T


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


@njit(cache=True, fastmath=True)
def _pursue(
    correlations: np.ndarray, gram: np.ndarray, atoms: np.ndarray, coefficients: np.ndarray, errors: np.ndarray
) -> None:
    """Gram and Schmidt's process on the chosen atoms, known only by their products with all the atoms."""
    basis, size = np.zeros((atoms.shape[1], len(gram)), np.float32), len(gram)
    for frame in range(len(correlations)):
        left, chosen, values, used = correlations[frame], atoms[frame], coefficients[frame], 0
        bits = left.view(np.int32)
        for step in range(len(chosen)):
            # Magnitudes order as their bits do, and a search for the largest integer is vectorised.
            largest = 0
            for atom in range(size):
                largest = max(largest, (bits[atom] & 0x7FFFFFFF) << 20 | atom)
            best, new = largest & 0xFFFFF, basis[step]
            for atom in range(size):
                new[atom] = gram[best, atom]
            for earlier in range(step):
                overlap = basis[earlier, best]
                for atom in range(size):
                    new[atom] -= overlap * basis[earlier, atom]
            if new[best] < 1e-5:  # It adds no direction.
                break
            scale = np.float32(1) / np.sqrt(new[best])
            along = left[best] * scale
            for atom in range(size):
                new[atom] *= scale
                left[atom] -= along * new[atom]
            chosen[step], values[step], used = best, along, step + 1
            errors[frame] = max(errors[frame] - along * along, 0)
        for step in range(used - 1, -1, -1):
            for later in range(step + 1, used):
                values[step] -= basis[step, chosen[later]] * values[later]
            values[step] /= basis[step, chosen[step]]


@njit(cache=True, fastmath=True)
def _update(atoms: np.ndarray, chosen: np.ndarray, coefficients: np.ndarray, residuals: np.ndarray) -> None:
    """Each atom in turn, with its coefficients, takes a power step towards the SVD of what is left to it."""
    slots, values, sparsity = chosen.ravel(), coefficients.ravel(), chosen.shape[1]
    order = np.argsort(slots)
    bounds = np.searchsorted(slots[order], np.arange(len(atoms) + 1))
    for atom in range(len(atoms)):
        uses = order[bounds[atom] : bounds[atom + 1]]
        uses = uses[values[uses] != 0]
        if len(uses):
            errors = residuals[uses // sparsity] + np.outer(values[uses], atoms[atom])
            direction = values[uses] @ errors
            atoms[atom] = direction / np.linalg.norm(direction)
            values[uses] = errors @ atoms[atom]
            residuals[uses // sparsity] = errors - np.outer(values[uses], atoms[atom])
