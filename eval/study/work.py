"""Spreads a study's decoding and training over the cores, after saying how long they will take."""

import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, as_completed
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from joblib import cpu_count, delayed
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from ...stream import InputError
from ..archive.cohort import Sample
from ..parallel import in_parallel
from .fits import Fit
from .inputs.frames import FrameSource
from .inputs.source import Cache, Source

# Each takes about 600 MB, and on a GPU a context of its own.
MAX_WORKERS = {"cpu": 8, "cuda": 4}
PROBE_FROM_S, PROBE_TO_S = 0.3, 1.4
Decoding = Sequence[tuple[Sample, list[Source]]]
# So many processes here, or a cluster.
Workers = int | Executor
# A cluster's worker may have several threads, and they would share PyTorch's random numbers.
_ONE_AT_A_TIME = threading.Lock()


def workers_for(device: str) -> int:
    return min(cpu_count(only_physical_cores=False), MAX_WORKERS[device])


def check_room(decoding: Decoding, cache: Cache) -> None:
    """Only pictures are large."""
    needed = sum(
        sample.duration_s * cache.clock.rate_hz * 3 * int(np.prod(source.tracker.size_wh))
        for sample, sources in decoding
        for source in sources
        if isinstance(source, FrameSource) and not source.attention.change_lags
    )
    if needed > (free := shutil.disk_usage(cache.folder).free):
        raise InputError(
            f"{cache.folder}: needs {needed / 1e9:.1f} GB and has {free / 1e9:.1f}; choose another --cache"
        )


def estimate(decoding: Decoding, fits: Sequence[Fit], cache: Cache, workers: Workers) -> str:
    """From a second of one video and a few steps of each network, on this machine."""
    if isinstance(workers, Executor):
        return f"The cluster has {len(decoding)} videos to read and {len(fits)} models to fit."
    parts = []
    if decoding:
        rate = _on_one_core(partial(_seconds_a_second, *decoding[len(decoding) // 2], cache))
        total_s = rate * sum(sample.duration_s for sample, _ in decoding) / min(workers, len(decoding))
        parts.append(f"{_roughly(total_s)} to read {len(decoding)} videos into {cache.folder}")
    by_method = defaultdict[type, list[Fit]](list)
    for fit in fits:
        by_method[type(fit.method)].append(fit)
    total_s = 0.0
    for own in by_method.values():
        method, duration_s = own[0].method, float(np.mean([video.duration_s for video in own[0].training.videos]))
        sizes = [
            (len(fit.training.videos), len(fit.test) + len(fit.validation.videos if fit.validation else ()))
            for fit in own
        ]
        probe = partial(method.seconds_to_fit, *np.mean(sizes, 0).round().astype(int).tolist(), duration_s)
        total_s += len(own) * (probe() if method.needs_the_machine else _on_one_core(probe) / workers)
    parts += [f"{_roughly(total_s)} to fit {len(fits)} models"] * bool(fits)
    return f"Expect {', then '.join(parts)}. If it is stopped, the same command resumes." if parts else "All is cached."


def decode(decoding: Decoding, cache: Cache, workers: Workers, progress: Progress) -> None:
    _spread([partial(cache.fill, *one) for one in decoding], workers, "videos", progress)


def train(fits: Sequence[Fit], workers: Workers, progress: Progress) -> None:
    large = [fit for fit in fits if fit.method.needs_the_machine and isinstance(workers, int)]
    _spread([fit.run for fit in fits if fit not in large], workers, "models", progress)
    if large:
        task = progress.add_task("whole networks", total=len(large))
        for done, fit in enumerate(large):
            fit.run(lambda share, done=done: progress.update(task, completed=done + share))
            _log(progress, "whole networks", done + 1, len(large))


def _spread(jobs: Sequence[Callable[[], None]], workers: Workers, what: str, progress: Progress) -> None:
    if not jobs:
        return
    if isinstance(workers, Executor):
        finished: Iterable = (one.result() for one in as_completed([workers.submit(_on_one_core, job) for job in jobs]))
    else:
        finished = in_parallel((delayed(_on_one_core)(job) for job in jobs), workers, in_order=False)
    for done, _ in enumerate(progress.track(finished, len(jobs), description=what), 1):
        _log(progress, what, done, len(jobs))


def _log(progress: Progress, what: str, done: int, total: int) -> None:
    """A log file shows no bars, and gets a line for each tenth."""
    if progress.disable and 10 * done // total > 10 * (done - 1) // total:
        progress.console.print(f"{what}: {done} of {total}")


def _on_one_core(job: Callable[[], float | None]) -> float:
    """Results then do not depend on how many there are."""
    with _ONE_AT_A_TIME, threadpool_limits(1, "blas"):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        cv2.setNumThreads(1)
        try:
            return job() or 0.0
        finally:
            torch.set_num_threads(threads)


def _seconds_a_second(sample: Sample, sources: list[Source], cache: Cache) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        readers = [source.reader(sample, Path(scratch) / str(at)) for at, source in enumerate(sources)]
        clocks = []
        for time_s in cache.feed(sample, readers):
            clocks += [(time_s, time.perf_counter())] * (time_s >= sample.start_s + PROBE_FROM_S)
            if time_s >= sample.start_s + PROBE_TO_S:
                break
        for reader in readers:
            reader.close()
    return (clocks[-1][1] - clocks[0][1]) / (clocks[-1][0] - clocks[0][0]) if len(clocks) > 1 else 0.0


def _roughly(seconds: float) -> str:
    for name, length_s in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length_s:
            return f"about {seconds / length_s:.0f} {name}"
    return "a minute or less"
