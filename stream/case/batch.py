"""Runs files through the engine as fast as the machine goes."""

import datetime
import os
import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from ...configs import ConfigError, MeasureSettings, Settings, load_site_settings
from ..bundle import Device, Networks, open_bundle
from ..bundle.graph import MAX_BATCH
from ..engine.causal import Arrival
from ..engine.letterbox import letterbox
from ..engine.perception import Percept
from ..errors import InputError, SaveError
from .job import Job
from .missing_footage import VIDEO_CUT_SHORT, reaches_missing_footage
from .record import COMPLETE, STOPPED, Case, Header
from .run import CaseRun
from .writer import CaseWriter, check_holds_cases

# Those that this process may use, which under Slurm are not all the machine's.
CORES = os.process_cpu_count() or 1
# Beyond this, one thread cannot decode fast enough to feed the others.
WORKERS = min(CORES, 8)


def analyze(
    path: str | Path,
    model: str | Path = "default",
    *,
    out: str | Path | None = None,
    device: Device = "auto",
    config: str | Path | Settings = "default",
    start_s: float | None = None,
    end_s: float | None = None,
    surgeon: str | None = None,
    date: datetime.date | str | None = None,
) -> Case:
    """Track, measure and score one video. With `out`, the case is also kept, in a new folder inside it."""
    try:
        settings = config if isinstance(config, Settings) else load_site_settings(config)
    except ConfigError as error:
        raise InputError(str(error)) from None
    networks = Networks(open_bundle(model).for_video(), device)
    job = Job.of(Path(path), settings.picture, start_s, end_s, surgeon, date)
    if out is not None:
        return analyze_job(job, Path(out), networks, settings.measures)
    with tempfile.TemporaryDirectory() as scratch:
        case = analyze_job(job, Path(scratch), networks, settings.measures)
    case["folder"] = None
    return case


def analyze_job(
    job: Job,
    out: Path,
    networks: Networks,
    settings: MeasureSettings,
    on_time: Callable[[float], None] | None = None,
    threads: int | None = None,
) -> Case:
    """`on_time` hears how far the analysis has come on the case's timeline."""
    check_holds_cases(out)
    frames = chain.from_iterable(job.footage.frames(*span_s) for span_s in job.spans_s)
    # A file that cannot be read must leave no folder behind.
    if (first := next(frames, None)) is None:
        is_missing = any(reaches_missing_footage(job.footage.parts, *span_s) for span_s in job.spans_s)
        raise InputError(f"{job.source}: {VIDEO_CUT_SHORT if is_missing else 'there is no frame between the marks'}")
    header = Header.new(job.source, job.footage.parts, networks, settings, job.footage.picture)
    run = CaseRun(CaseWriter(out, job.name, header), networks, job.marks)
    pending: deque[tuple[Arrival, Future[Percept]]] = deque()

    def perceive(arrival: Arrival, picture: Callable[[], np.ndarray]) -> Percept:
        return run.engine.perceive(arrival, picture())

    def check_saved() -> None:
        if run.writer.fault:
            raise SaveError(out, run.writer.fault)

    def add_until(remaining: int) -> None:
        while len(pending) > remaining:
            arrival, percept = pending.popleft()
            run.add(arrival, percept.result())
            check_saved()
            if on_time:
                on_time(arrival.time_s)

    # A GPU's batch is made of the threads that wait for it.
    ended, threads = COMPLETE, 2 * MAX_BATCH if networks.is_on_gpu else threads or WORKERS
    try:
        with ThreadPoolExecutor(threads, "perception") as pool:
            for index, frame in enumerate(chain([first], frames)):
                picture = cache(partial(letterbox, frame, networks.bundle.tracker.picture_wh))
                arrival = run.engine.admit(index, frame.time, frame.size_wh, picture)
                pending.append((arrival, pool.submit(perceive, arrival, picture)))
                add_until(threads + 4)
            add_until(0)
    except BaseException as error:
        ended = str(error) or STOPPED
        raise
    finally:
        case = run.finish(ended).result()
        run.writer.close()
        run.close()
    check_saved()
    return case
