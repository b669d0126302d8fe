"""Shapes in a picture. A pixel's centre lies at whole coordinates; y grows downwards."""

import cmath
import math
from typing import NamedTuple

import numpy as np


def scaling(across: float, down: float) -> np.ndarray:
    """The 2x3 affine map of a resize, which keeps the picture's corner in place, not its first pixel's centre."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def chained(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The 2x3 affine map that applies `inner` and then `outer`."""
    both = outer[:, :2] @ inner
    both[:, 2] += outer[:, 2]
    return both


def as_xy(places: np.ndarray) -> np.ndarray:
    """Places given as x + iy, as rows of x and y."""
    return np.column_stack([np.real(places), np.imag(places)])


def mapped_places(places: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Places given as x + iy, under a 2x3 affine map."""
    x, y = matrix @ np.stack([np.real(places), np.imag(places), np.ones(len(places))])
    return x + 1j * y


class Tip(NamedTuple):
    x: float
    y: float
    confidence: float

    def mapped(self, matrix: np.ndarray) -> Tip:
        """The tip under a 2x3 affine map."""
        x, y = (matrix @ (self.x, self.y, 1)).tolist()
        return Tip(x, y, self.confidence)


class Ellipse(NamedTuple):
    x: float
    y: float
    long: float  # whole axes, not half
    short: float
    angle_rad: float  # of the long axis, from x towards y

    def mapped(self, matrix: np.ndarray) -> Ellipse:
        """The ellipse under a 2x3 affine map."""
        across, down, shift = (complex(*column) for column in matrix.T.tolist())
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        first, second = self.long * (cos * across + sin * down), self.short * (cos * down - sin * across)
        # An ellipse is the sum of two circles that turn opposite ways, and is longest where they line up.
        forward, backward = (first - 1j * second) / 2, (first + 1j * second) / 2
        centre, angle_rad = self.x * across + self.y * down + shift, cmath.phase(forward * backward) / 2 % math.pi
        return Ellipse(
            centre.real, centre.imag, abs(forward) + abs(backward), abs(abs(forward) - abs(backward)), angle_rad
        )

    def depth(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """About how far each point lies inside the outline; negative outside."""
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        x, y = x - self.x, y - self.y
        radius = np.hypot((cos * x + sin * y) / self.long, (cos * y - sin * x) / self.short)
        return (0.5 - radius) * (self.long + self.short) / 2
