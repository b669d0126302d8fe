"""Stills that need no real data: frames of the phantom, and pictures with no eye in them."""

import cv2
import numpy as np

from ...stream.bundle.manifest import TrainingData
from ..phantom.scene import Phantom
from .still import Still

PHANTOM_SIZE_WH = (352, 264)


def phantom_data(*seeds: range) -> TrainingData:
    return TrainingData(terms="The Rhexis phantom: simulated", videos=[f"seeds {s[0]} to {s[-1]}" for s in seeds])


def phantom_stills(seed: int, count: int) -> list[Still]:
    phantom = Phantom(seed, PHANTOM_SIZE_WH)
    stills = []
    for time_s in np.random.default_rng(seed).uniform(0, phantom.duration_s, count):
        mask = np.zeros(PHANTOM_SIZE_WH[::-1], np.uint8)
        rgb, truth = phantom.render(time_s, mask), phantom.truth(time_s)
        stills.append(Still(rgb, mask, np.array(truth.tips), truth.limbus, truth.pupil, "phantom"))
    return stills


def eyeless_still(rng: np.random.Generator) -> Still:
    """Blotches, bars, shapes and lettering: what a recorder shows when the microscope is not on an eye."""
    width, height = PHANTOM_SIZE_WH
    cells = rng.integers(0, 256, (*np.exp(rng.uniform(0, 3.5, 2)).astype(int), 3), np.uint8)
    rgb = cv2.resize(cells, PHANTOM_SIZE_WH, interpolation=int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC])))
    rgb = cv2.addWeighted(rgb, rng.uniform(0, 1), np.full_like(rgb, rng.integers(0, 256, 3)), rng.uniform(0, 0.6), 0)
    for _ in range(rng.integers(10)):
        colour = rng.integers(0, 256, 3).tolist()
        here, there = rng.integers(0, (width, height), (2, 2)).tolist()
        match rng.integers(4):
            case 0:
                cv2.rectangle(rgb, here, there, colour, cv2.FILLED)
            case 1:
                cv2.circle(rgb, here, int(rng.integers(5, 110)), colour, cv2.FILLED, cv2.LINE_AA)
            case 2:
                cv2.putText(rgb, str(rng.integers(10**8)), here, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 2), colour)
            case _:
                cv2.line(rgb, here, there, colour, int(rng.integers(1, 4)), cv2.LINE_AA)
    return Still(rgb, np.zeros((height, width), np.uint8), np.empty(0, complex), None, None, "no eye")
