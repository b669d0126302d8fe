"""Draws each step's batch from the step's own seed, in this process or ahead of time in workers."""

import multiprocessing
import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ...stream.case.batch import CORES

MAX_WORKERS = 8

Arrays = Sequence[np.ndarray | Tensor]
# From a random generator and the step's number, to the arrays of that step's batch.
DrawBatch = Callable[[np.random.Generator, int], Arrays]


def spare_cores(device: torch.device) -> int:
    """How many workers should draw batches. On a CPU, the network itself takes every core."""
    if device.type == "cpu":
        return 0
    return min(MAX_WORKERS, CORES - 1)


def load_batches(draw_batch: DrawBatch, first_step: int, steps: int, workers: int) -> Iterable[list[Tensor]]:
    """The batches from `first_step` on, which are the same with any number of workers.

    With workers, `draw_batch` must be picklable.
    """
    return DataLoader(
        _SeededBatches(_SharedDraw(draw_batch) if workers else draw_batch, steps),
        batch_size=None,
        sampler=range(first_step, steps),
        num_workers=workers,
        # A forked process can hang on the threads that ONNX Runtime and CUDA have started.
        multiprocessing_context="spawn" if workers else None,
        worker_init_fn=_use_one_thread,
    )


def _use_one_thread(_worker: int) -> None:
    cv2.setNumThreads(1)


class _SeededBatches(Dataset):
    def __init__(self, draw_batch: DrawBatch, steps: int) -> None:
        self._draw_batch = draw_batch
        self._steps = steps

    def __getitem__(self, index: int) -> Arrays:
        return self._draw_batch(np.random.default_rng([self._steps, index]), index)


class _SharedDraw:
    """Packs a function's pictures into memory that all workers share, as a copy for each would take a gigabyte."""

    def __init__(self, draw_batch: DrawBatch) -> None:
        pictures: list[memoryview] = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            # Packed end to end, numbers wider than a byte would lose their alignment.
            if memoryview(buffer).itemsize > 1:
                return True
            pictures.append(buffer.raw())
            return False

        pickled = pickle.dumps(draw_batch, protocol=5, buffer_callback=stays_in_pickle)
        parts = [pickled, *pictures]
        self._bounds = multiprocessing.RawArray("q", list(accumulate(map(len, parts), initial=0)))
        self._memory = multiprocessing.RawArray("B", self._bounds[-1])
        for shared, part in zip(self._parts(), parts, strict=True):
            shared[:] = part

    def __call__(self, rng: np.random.Generator, step: int) -> Arrays:
        return self._unpacked(rng, step)

    @cached_property
    def _unpacked(self) -> DrawBatch:
        pickled, *pictures = (part.toreadonly() for part in self._parts())
        return pickle.loads(pickled, buffers=pictures)

    def _parts(self) -> list[memoryview]:
        memory = memoryview(self._memory).cast("B")
        return [memory[start:end] for start, end in pairwise(self._bounds)]
