"""Many cases: those that are not finished yet are spread over the workers, and a bad one stops no other."""

import hashlib
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import cv2

from ...configs import MeasureSettings
from ...stream import InputError, open_case
from ...stream.bundle import Device, Networks, open_bundle
from ...stream.case.batch import CORES, analyze_job
from ...stream.case.job import Job
from ...stream.case.reader import check_whole
from ...stream.case.record import COMPLETE, HEADER, ORDER, Case
from ...stream.case.writer import check_holds_cases, new_folder
from .workers import cluster, local_processes

# For each process of several: one finds tips while another decodes, and both cover for a process that has run dry.
THREADS = 2
MAX_PROCESSES = 32
# Hears of a case that runs in this process, and answers with what hears how far it has come.
Watch = Callable[[Job], Callable[[float], None]]


class Outcome(NamedTuple):
    case: Case | None = None
    fault: str | None = None
    is_old: bool = False


@dataclass(frozen=True)
class Order:
    """What is the same for every case. It is all that a worker needs, besides the job."""

    model: str
    fingerprint: str
    device: Device
    decoder: str | None
    measures: MeasureSettings
    out: Path

    def digest(self, job: Job) -> str:
        """Of all that the case's numbers come from, and where its videos lay."""
        sections = self.measures, job.footage.picture, job.marks, *job.footage.parts
        made_of = version("rhexis"), self.fingerprint, *(one.model_dump() for one in sections)
        return hashlib.sha256(repr(made_of).encode()).hexdigest()

    def run_here(self, job: Job, on_time: Callable[[float], None] | None = None, threads: int | None = None) -> Case:
        cv2.setNumThreads(1)  # Whole frames are shared out instead.
        networks = _networks(self.model, self.fingerprint, self.device)
        footage = replace(job.footage, decoder=self.decoder)
        case = analyze_job(replace(job, footage=footage), self.out, networks, self.measures, on_time, threads)
        Path(case["folder"] or "", ORDER).write_text(self.digest(job), "ascii")
        return case

    def run_apart(self, job: Job) -> Case:
        """The case appears only once it is whole, so a worker that is killed leaves no half of one to be counted."""
        with tempfile.TemporaryDirectory() as scratch:
            case = replace(self, out=Path(scratch)).run_here(job, threads=THREADS)
            draft, folder = Path(case["folder"] or ""), new_folder(self.out, job.name)
            for path in sorted(draft.iterdir(), key=lambda path: path.name == HEADER):
                shutil.copyfile(path, folder / path.name)
        case["folder"] = str(folder)
        return case


def run_batch(
    jobs: Sequence[Callable[[], Job]],
    order: Order,
    watch: Watch,
    again: bool = False,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """In the jobs' order."""
    check_holds_cases(out := order.out)
    finished = (
        {} if again else {path.read_text("ascii", "replace"): path.parent for path in sorted(out.glob(f"*/{ORDER}"))}
    )
    waiting: deque[tuple[str, Future[Case]] | Outcome] = deque()
    with _workers(order, len(jobs), scheduler) as workers:
        for make_job in jobs:
            try:
                job = make_job()
                if old := _whole_case(finished.get(order.digest(job))):
                    waiting.append(Outcome(old, is_old=True))
                elif workers:
                    waiting.append((job.source, workers.submit(replace(order, out=out.absolute()).run_apart, job)))
                else:
                    waiting.append(Outcome(order.run_here(job, watch(job))))
            except InputError as error:
                waiting.append(Outcome(fault=str(error)))
            while waiting and (isinstance(waiting[0], Outcome) or waiting[0][1].done()):
                yield _outcome(waiting.popleft(), out)
        while waiting:
            yield _outcome(waiting.popleft(), out)


def _workers(order: Order, jobs: int, scheduler: str | None) -> AbstractContextManager[Executor | None]:
    """One case, or a GPU, is best served by this process and its threads."""
    if scheduler:
        return cluster(scheduler)
    # Loading them here also refuses a bad bundle or device once, and not for every case.
    is_on_gpu = _networks(order.model, order.fingerprint, order.device).is_on_gpu
    count = min(jobs, CORES, MAX_PROCESSES)
    return nullcontext() if is_on_gpu or count < 2 else local_processes(count)


@lru_cache(maxsize=1)
def _networks(model: str, fingerprint: str, device: Device) -> Networks:
    if (bundle := open_bundle(model)).fingerprint != fingerprint:
        raise InputError(f"{model}: a worker has another bundle of that name; install the same release on all")
    return Networks(bundle, device)


def _whole_case(folder: Path | None) -> Case | None:
    with suppress(InputError):
        if folder and (case := open_case(folder))["ended"] == COMPLETE:
            check_whole(case)
            return case
    return None


def _outcome(entry: tuple[str, Future[Case]] | Outcome, out: Path) -> Outcome:
    if isinstance(entry, Outcome):
        return entry
    source, future = entry
    try:
        case = future.result()
    except InputError as error:
        return Outcome(fault=str(error))
    except Exception as error:  # Such as a file that kills every worker that opens it.
        return Outcome(fault=f"{source}: its worker failed ({type(error).__name__}: {error})")
    case["folder"] = str(out / Path(case["folder"] or "").name)
    return Outcome(case)
