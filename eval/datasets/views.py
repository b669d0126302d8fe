"""Where a training crop looks: around the eye as the engine does, or at the whole frame, in any orientation."""

import numpy as np

from ...stream.engine.eye_crop import SIDE
from ..phantom.instruments import affine
from .still import Still

# The camera usually shows the surgeon's own view, in which instruments come from below.
UPRIGHT_SHARE, UPRIGHT_SPREAD_RAD = 0.55, 0.3
WHOLE_FRAME_LIMBUS_PX = (45, 200)


def any_turn(rng: np.random.Generator) -> complex:
    return np.exp(2j * np.pi * rng.random())


def random_turn(rng: np.random.Generator) -> np.ndarray:
    """The 2x2 matrix of a rotation by any angle."""
    return affine(any_turn(rng), 0j)[:, :2].astype(np.float32)


def random_pose(rng: np.random.Generator, squeeze: float = 0.05) -> np.ndarray:
    """The 2x2 matrix of a turn, a mirror or none, and a slight squeeze."""
    if rng.random() < UPRIGHT_SHARE:
        # Half are level, as only they show the level black bars beyond a frame's edge.
        turn = np.exp(1j * rng.normal(0, UPRIGHT_SPREAD_RAD) * rng.integers(2))
    else:
        turn = any_turn(rng) if rng.random() < 0.6 else 1j ** rng.integers(1, 4)
    return affine(turn, 0j)[:, :2] @ np.diag([rng.choice([-1, 1]), rng.lognormal(0, squeeze)])


def placed(linear: np.ndarray, point: complex, at: complex) -> np.ndarray:
    """The 2x3 map with this linear part that puts `point` there."""
    return np.column_stack([linear, (at.real, at.imag) - linear @ (point.real, point.imag)])


def random_view(still: Still, side: int, limbus_px: float | None, rng: np.random.Generator) -> np.ndarray:
    """The map from the still to a square view, with the eye at about this size, or else as a whole frame shows it."""
    height, width = still.instruments.shape
    focus, zoom = complex(rng.uniform(0, width), rng.uniform(0, height)), rng.uniform(0.6, 1.4)
    if still.limbus and limbus_px:
        zoom = limbus_px * rng.lognormal(0, 0.09) / still.limbus.long
        focus = still.eye_centre + still.limbus.long * complex(*rng.normal(0, 0.05, 2))
        # A view smaller than the engine's crop roams within it, and is drawn to the tips.
        slack = max(0.0, SIDE * limbus_px - side) / 2 / zoom
        towards = rng.choice(still.tips) - focus if len(still.tips) and rng.random() < 0.6 else 0j
        roam = towards + complex(*rng.normal(0, 0.7 * slack, 2))
        focus += roam * min(1, 1.2 * slack / (abs(roam) + 1e-9))
    elif still.limbus:
        zoom = np.clip(rng.lognormal(np.log(105), 0.35), *WHOLE_FRAME_LIMBUS_PX) / still.limbus.long
        if rng.random() < 0.85:
            focus = still.eye_centre + complex(*rng.normal(0, 0.17 * side / zoom, 2))
    return placed(zoom * random_pose(rng), focus, complex(side - 1, side - 1) / 2)
