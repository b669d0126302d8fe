"""Descriptive curve coding (Ahmidi et al. 2012): a path as its turns, which no shift or rotation of it changes."""

import numpy as np

FORWARD, SAME_WAY, UP, BACK, OTHER_WAY, DOWN, REST = range(SYMBOLS := 7)
# A turn of less than this is straight on, and one within this of half a circle is a reversal.
STRAIGHT = np.radians(22.5)


def curve_code(places: np.ndarray, least_step: float) -> np.ndarray:
    """Each step's direction, in the frame of the step before and the plane of the last turn."""
    code, heading, binormal = [], None, None
    for step in np.diff(places.astype(float), axis=0):
        if (length := np.linalg.norm(step)) <= least_step:
            code.append(REST)
            continue
        direction = step / length
        cosine = 1.0 if heading is None else float(heading @ direction)
        if heading is None or abs(cosine) > np.cos(STRAIGHT):
            code.append(FORWARD if cosine > 0 else BACK)
        else:
            axis = np.cross(heading, direction)
            along, out = (1.0, 0.0) if binormal is None else (axis @ binormal, direction @ binormal)
            code.append((SAME_WAY if along > 0 else OTHER_WAY) if abs(along) >= abs(out) else UP if out > 0 else DOWN)
            binormal = axis / np.linalg.norm(axis)
        heading = direction
    return np.array(code, int)


def motifs(code: np.ndarray, length: int) -> np.ndarray:
    """A number for each run of that many symbols."""
    count = max(len(code) - length + 1, 0)
    return np.sum([code[at : at + count] * SYMBOLS**at for at in range(length)], 0)
