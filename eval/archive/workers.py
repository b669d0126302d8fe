"""Other processes to hand work to: this machine's, or a Dask cluster's."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from ...stream import InputError
from ...stream.video import redact


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    """Leaving by an error ends them at once."""
    others = set(multiprocessing.active_children())
    spawning = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(count, spawning, _follow_parent, (scratch,)) as pool,
    ):
        try:
            yield pool
        except BaseException:
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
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
    except (OSError, ValueError):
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

    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
