"""How each word's count repeats in time."""

import numpy as np
from scipy import fft


def lowest_frequencies(counts: np.ndarray, kept: int) -> np.ndarray:
    """The DFT's magnitudes and the DCT's coefficients, from the constant one. A short series is padded with zeros."""
    length = max(counts.shape[1], 2 * kept)
    spectra = np.abs(np.asarray(fft.rfft(counts, length))), np.asarray(fft.dct(counts, n=length))
    return np.concatenate([one[:, :kept].ravel() for one in spectra])
