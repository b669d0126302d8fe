"""A video's interest points. Their descriptors stay on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ....configs import PointSettings
from ...archive.cohort import Sample
from ...baselines.descriptors import LENGTH
from ...baselines.interest import PointFinder
from .source import Reader, Source, bulk_of


@dataclass(frozen=True)
class PointSource(Source):
    points: PointSettings

    @property
    def settings(self) -> object:
        return self.points

    def reader(self, sample: Sample, bulk: Path) -> Reader:
        finder, times, is_over = PointFinder(self.points), [], False
        with bulk.open("wb") as file:
            while not is_over:
                shown = yield None
                is_over = shown is None
                for places, descriptors in finder.push(shown.frame) if shown else finder.finish():
                    times.append(places[:, 0])
                    file.write(descriptors.tobytes())
        yield {"times": np.concatenate(times), "ticks": finder.ticks}


def descriptors_of(entry: Path) -> np.ndarray:
    """A row for each of its `times`."""
    bulk = bulk_of(entry)
    return (np.memmap(bulk, np.uint8, "r") if bulk.stat().st_size else np.empty(0, np.uint8)).reshape(-1, LENGTH)
