"""Low-pass filters for evenly spaced samples. Each halves the power at the given frequency, and has no delay."""

import math
from typing import Literal

import cv2
import numpy as np

Ends = Literal["even", "odd"]


def gaussian(values: np.ndarray, sigma: float, ends: Ends = "even") -> np.ndarray:
    """`sigma` is in samples. Even ends come to rest; odd ones keep their place and speed."""
    reach = math.ceil(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(values, reach, mode="reflect", reflect_type=ends), kernel / kernel.sum(), "valid")


def low_pass(values: np.ndarray, cycles_per_sample: float, ends: Ends = "even") -> np.ndarray:
    """A Gaussian, which never rings."""
    return gaussian(values, math.sqrt(math.log(2)) / (2 * math.pi * cycles_per_sample), ends)


def sharp_low_pass(values: np.ndarray, cycles_per_sample: float) -> np.ndarray:
    """A wider Gaussian, plus the same of what it removed. At half the cut-off it loses 3%, not a Gaussian's 8%."""
    gain = 1 - math.sqrt(1 - math.sqrt(0.5))
    sigma = math.sqrt(-2 * math.log(gain)) / (2 * math.pi * cycles_per_sample)
    smooth = gaussian(values, sigma)
    return smooth + gaussian(values - smooth, sigma)


def highest_nearby(values: np.ndarray, reach: int, with_own: bool = True) -> np.ndarray:
    """For each sample, the highest value within `reach` samples of it."""
    window = np.ones((1, 2 * reach + 1), np.uint8)
    window[0, reach] = with_own
    return cv2.dilate(np.ascontiguousarray(values).reshape(1, -1), window)[0]
