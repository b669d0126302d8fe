"""Many cases: those that are not finished yet are spread over the workers, and a bad one stops no other."""

import hashlib
import logging
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2

from ...configs import MeasureSettings
from ...stream import InputError, open_case
from ...stream.bundle import Device, Networks, open_bundle
from ...stream.case.batch import CORES, analyze_job
from ...stream.case.job import Job
from ...stream.case.reader import check_whole
from ...stream.case.record import COMPLETE, CUT_SHORT, HEADER, ORDER, Case
from ...stream.case.writer import check_holds_cases, folder_name, new_folder
from ...stream.engine import ENGINE_VERSION
from ...stream.errors import is_bad_input
from ...stream.files import locked, make_private_folder, replacing, write_whole
from ...stream.files.atomic import saving
from ...stream.video.identity import READ_WHOLE_BYTES
from .earlier_cases import finished_by_earlier_release
from .workers import cluster, local_processes

log = logging.getLogger(__name__)

# For each process of several: one finds tips while another decodes, and both cover for a process that has run dry.
THREADS = 2
MAX_PROCESSES = 32
# Hears of a case that runs in this process, and answers with what hears how far it has come.
Watch = Callable[[Job], Callable[[float], None]]


class Outcome(NamedTuple):
    case: Case | None = None
    fault: str | None = None
    is_old: bool = False
    is_bad_input: bool = False


@dataclass(frozen=True)
class Order:
    """What is the same for every case. It is all that a worker needs, besides the job."""

    model: str
    fingerprint: str
    device: Device
    decoder: str | None
    measures: MeasureSettings
    out: Path
    again: bool

    def digest(self, job: Job) -> str:
        """Of all that the case's numbers come from, and where its videos lay."""
        sections = self.measures, job.footage.picture, job.marks, *job.footage.parts
        # A large file's id is of a sample of it, and can miss a stretch that a copy filled in later.
        files = (Path(part.path).stat() for part in job.footage.parts)
        changed = [int(file.st_mtime) for file in files if file.st_size > READ_WHOLE_BYTES]
        made_of = ENGINE_VERSION, self.fingerprint, changed, *(one.model_dump() for one in sections)
        return hashlib.sha256(repr(made_of).encode()).hexdigest()

    def run(self, job: Job, digest: str, watch: Watch | None = None) -> Outcome:
        """Analyse the case, unless another run on the same folder gets to it first. A worker has no `watch`."""
        try:
            with saving(self.out):
                make_private_folder(self.out)
            with nullcontext() if self.again else locked(self.out / digest):
                if old := _whole_case(self.finished(folder_name(job.name)).get(digest)):
                    return Outcome(old, is_old=True)
                return Outcome(self._run_here(job, digest, watch(job)) if watch else self._run_apart(job, digest))
        except Exception as error:
            return _failure(error, job.source)

    def finished(self, name_begins: str = "") -> dict[str, Path]:
        """The folders that need not be analysed again, by their digests."""
        orders = () if self.again else sorted(self.out.glob(f"{name_begins}*/{ORDER}"))
        return {path.read_text("ascii", "replace"): path.parent for path in orders}

    def _run_here(
        self, job: Job, digest: str, on_time: Callable[[float], None] | None = None, threads: int | None = None
    ) -> Case:
        cv2.setNumThreads(1)  # Whole frames are shared out instead.
        networks = _networks(self.model, self.fingerprint, self.device)
        footage = replace(job.footage, decoder=self.decoder)
        case = analyze_job(replace(job, footage=footage), self.out, networks, self.measures, on_time, threads)
        write_whole(Path(case["folder"] or "", ORDER), digest.encode(), private=True, durable=False)
        return case

    def _run_apart(self, job: Job, digest: str) -> Case:
        """The case appears only once it is whole, so a worker that is killed leaves no half of one to be counted."""
        with tempfile.TemporaryDirectory() as scratch:
            case = replace(self, out=Path(scratch))._run_here(job, digest, threads=THREADS)
            files = sorted(Path(case["folder"] or "").iterdir(), key=lambda path: path.name == HEADER)
            with saving(self.out):
                folder = new_folder(self.out, job.name)
            try:
                with replacing(*(folder / path.name for path in files), private=True, durable=False) as drafts:
                    for path, draft in zip(files, drafts, strict=True):
                        shutil.copyfile(path, draft)
            except InputError:
                shutil.rmtree(folder)
                raise
        case["folder"] = str(folder)
        return case


def run_batch(
    jobs: Sequence[Callable[[], Job]], order: Order, watch: Watch, scheduler: str | None = None
) -> Iterator[Outcome]:
    """In the jobs' order."""
    check_holds_cases(out := order.out)
    finished, bundle = order.finished(), open_bundle(order.model)
    waiting: deque[tuple[str, Future[Outcome]] | Outcome] = deque()
    with ExitStack() as stack:
        # They start with the first case that needs them, so that a refusal or a finished batch loads no network.
        start_workers = cache(lambda: stack.enter_context(_workers(order, len(jobs), scheduler)))
        for make_job in jobs:
            try:
                digest = order.digest(job := make_job())
                folder = finished.get(digest) or finished_by_earlier_release(job, bundle, order.measures, finished)
                old = _whole_case(folder)
            except (InputError, OSError) as error:
                waiting.append(_failure(error, getattr(error, "filename", "a video")))
            else:
                if old:
                    waiting.append(Outcome(old, is_old=True))
                elif workers := start_workers():
                    waiting.append((job.source, workers.submit(replace(order, out=out.absolute()).run, job, digest)))
                else:
                    waiting.append(order.run(job, digest, watch))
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
        if folder and (case := open_case(folder))["ended"] in (COMPLETE, CUT_SHORT):
            check_whole(case)
            return case
    return None


def _outcome(entry: tuple[str, Future[Outcome]] | Outcome, out: Path) -> Outcome:
    if isinstance(entry, Outcome):
        return entry
    source, future = entry
    try:
        outcome = future.result()
    except Exception as error:  # Such as a file that kills every worker that opens it.
        return _failure(error, source)
    if outcome.case:
        outcome.case["folder"] = str(out / Path(outcome.case["folder"] or "").name)
    return outcome


def _failure(error: Exception, source: str) -> Outcome:
    log.error("A case could not be analysed.", exc_info=error)
    fault = str(error) if isinstance(error, InputError) else f"{source}: it failed ({type(error).__name__}: {error})"
    return Outcome(fault=fault, is_bad_input=is_bad_input(error))
