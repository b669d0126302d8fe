"""A video as a series of words."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Events:
    words: np.ndarray
    times: np.ndarray  # in ticks, rising
    ticks: int
    vocabulary_size: int

    def counts(self) -> np.ndarray:
        """The motion class matrix: how often each word occurs at each tick."""
        slots = self.words.astype(int) * self.ticks + self.times.round().astype(int)
        return np.bincount(slots, minlength=self.vocabulary_size * self.ticks).reshape(-1, self.ticks)
