"""Other processes to hand work to: this machine's, or a Dask cluster's."""

import logging
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...stream import InputError
from ...stream.log import start_log
from ...stream.redaction import redact

log = logging.getLogger(__name__)


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    """Leaving by an error ends them at once."""
    others = set(multiprocessing.active_children())
    with tempfile.TemporaryDirectory() as scratch, _ReplaceableWorkers(count, scratch) as workers:
        try:
            yield workers
        except BaseException:
            workers.start_no_more()
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
            raise


class _ReplaceableWorkers(Executor):
    """A process that dies is replaced, and its task is tried once more.

    One dead process breaks a whole `ProcessPoolExecutor`, so each process is a pool of its own, served by one thread.
    """

    def __init__(self, count: int, scratch: str) -> None:
        self._threads, self._scratch = ThreadPoolExecutor(count, "worker"), scratch
        self._pools: dict[int, ProcessPoolExecutor] = {}  # by the thread that serves each
        self._starting, self._is_ending = threading.Lock(), False

    def submit[Result](self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._threads.submit(self._run_or_retry, partial(fn, *args, **kwargs))

    def start_no_more(self) -> None:
        with self._starting:
            self._is_ending = True

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait, cancel_futures=cancel_futures)
        for pool in self._pools.values():
            pool.shutdown(wait)

    def _run_or_retry[Result](self, task: Callable[[], Result]) -> Result:
        try:
            return self._run(task)
        except BrokenProcessPool:
            if not self._is_ending:
                log.warning("A worker died. Its task is given to a new one.")
            return self._run(task)

    def _run[Result](self, task: Callable[[], Result]) -> Result:
        thread, spawning = threading.get_ident(), multiprocessing.get_context("spawn")
        try:
            with self._starting:
                if self._is_ending:
                    raise CancelledError
                if thread not in self._pools:
                    self._pools[thread] = ProcessPoolExecutor(1, spawning, _follow_parent, (self._scratch,))
                running = self._pools[thread].submit(task)
            return running.result()
        except BrokenProcessPool:
            self._pools.pop(thread).shutdown()
            raise


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """Dask gives a dead worker's tasks to another, and holds them while there is none."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError('--scheduler needs Dask; in the checkout, run: pip install ".[cluster]"') from None
    try:
        get_address_host_port(address)  # A client would hang on what is no address.
        client = Client(address, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"--scheduler {redact(address)}: no Dask scheduler answers there; expected one such as tcp://HOST:8786"
        ) from None
    with client:
        yield client.get_executor(pure=False)


def _follow_parent(scratch: str) -> None:
    """Ctrl-C is the parent's to answer, and neither a worker nor its drafts must outlive it."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(1)

    start_log()
    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
