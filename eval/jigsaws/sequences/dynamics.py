"""Linear dynamical systems, x' = Ax + Bv and y = Cx, and the squared distances between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# A system must be stable for its observability matrix to have a finite norm.
LARGEST_POLE = 0.99
# Of the states' mean energy. It defines A on states that a short segment never excites.
RIDGE = 1e-4
ALIGN_ROUNDS = 4


class System(NamedTuple):
    """One, or a stack of them."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray


def identify(frames: np.ndarray, order: int) -> System:
    """C is the frames' leading singular vectors, and A the least-squares step of the states (Doretto et al. 2003)."""
    c = np.linalg.eigh(frames.T @ frames)[1][:, : -order - 1 : -1]
    before, after = frames[:-1] @ c, frames[1:] @ c
    energy = before.T @ before
    a = np.linalg.solve(energy + (RIDGE * energy.trace() / order + 1e-12) * np.eye(order), before.T @ after).T
    a *= LARGEST_POLE / max(np.abs(np.linalg.eigvals(a)).max(), LARGEST_POLE)
    noise = after - before @ a.T
    variances, axes = np.linalg.eigh(noise.T @ noise / max(len(noise), 1))
    return System(a, axes * np.sqrt(variances.clip(0)), c)


def stacked(systems: Sequence[System]) -> System:
    return System(*map(np.array, zip(*systems, strict=True)))


def orthonormal(systems: System, rho: float = 1.0) -> System:
    """Discounted by rho, in the basis that makes each one's observability matrix orthonormal."""
    a, c = systems.a * np.sqrt(rho), systems.c
    root = np.linalg.cholesky(sylvester(a, a, c.mT @ c)).mT
    inverse = np.linalg.inv(root)
    return System(root @ a @ inverse, root @ systems.b, c @ inverse)


def sylvester(first: np.ndarray, second: np.ndarray, constant: np.ndarray) -> np.ndarray:
    """Solves P = first' P second + constant. Each round doubles the terms of its series."""
    while np.abs(first).max() * np.abs(second).max() > 1e-7:
        constant = constant + first.mT @ constant @ second
        first, second = first @ first, second @ second
    return constant


def cosines(one: System, others: System) -> np.ndarray:
    """For `orthonormal` systems: the matrices whose singular values are the cosines of the subspace angles."""
    return sylvester(one.a, others.a, one.c.T @ others.c)


def martin(one: System, others: System) -> np.ndarray:
    """For `orthonormal` systems. With a rho below 1, it is minus the logarithm of the Binet-Cauchy kernel."""
    return np.maximum(-2 * np.linalg.slogdet(cosines(one, others))[1], 0)


def frobenius(one: System, others: System) -> np.ndarray:
    """For `orthonormal` systems."""
    return np.maximum(2 * (len(one.a) - (cosines(one, others) ** 2).sum((1, 2))), 0)


def binet_cauchy(one: System, others: System) -> np.ndarray:
    """For `orthonormal` systems."""
    return -2 * np.expm1(-martin(one, others))


def align(one: System, others: System, weights: Sequence[float]) -> np.ndarray:
    """With `weights` for A, B and C. It is the least along a local search among rotations, and among reflections."""
    for_a, for_b, for_c = weights
    pull = linear = for_b * one.b @ others.b.mT + for_c * one.c.T @ others.c
    signs, least = np.array([[1.0], [-1.0]]), np.full(len(linear), np.inf)
    for _ in range(ALIGN_ROUNDS):
        turns = _nearest_orthogonal(np.broadcast_to(pull, (2, *linear.shape)), signs)
        gaps = turns.mT @ one.a @ turns - others.a, turns.mT @ one.b - others.b, one.c @ turns - others.c
        squares = np.tensordot(weights, [(gap**2).sum((2, 3)) for gap in gaps], 1)
        least = np.minimum(least, squares.min(0))
        pull = linear + for_a * (one.a @ turns @ others.a.mT + one.a.T @ turns @ others.a)
    return least


def _nearest_orthogonal(matrices: np.ndarray, determinants: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrices)
    left[..., -1] *= (determinants * np.sign(np.linalg.det(left @ right)))[..., None]
    return left @ right
