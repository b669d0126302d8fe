"""Spreads research work over this machine's cores, in processes that never outlive the command."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil
from joblib import Parallel

ALL_CORES = -1
_CHECK_EVERY_S = 0.2


def in_parallel(jobs: Iterable[Any], workers: int = ALL_CORES, in_order: bool = True) -> Iterable[Any]:
    """The results of joblib's `delayed` jobs, each as soon as it is ready."""
    pool = Parallel(
        workers,
        return_as="generator" if in_order else "generator_unordered",
        batch_size=1,  # pyright: ignore[reportArgumentType]
        initializer=_end_with_command,
        initargs=(os.getpid(),),
    )
    return pool(jobs)


def _end_with_command(pid: int) -> None:
    """A command that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            command = psutil.Process(pid)
            while command.is_running() and command.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_CHECK_EVERY_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
