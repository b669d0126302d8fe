"""Listens to FFmpeg's log, for the few things that FFmpeg tells nowhere else."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import av.logging

# PyAV's own "off" is None, and it aborts the process if the level becomes None while another thread is logging.
SILENT = av.logging.PANIC

_wanted_levels = [SILENT]
_lock = threading.Lock()

# What other threads log meanwhile would reach the terminal, and it can hold a URL's password.
logging.getLogger("libav").addHandler(logging.NullHandler())


@contextmanager
def ffmpeg_log(level: int) -> Iterator[list[tuple[int, str, str]]]:
    """Collects what FFmpeg logs on this thread, down to this level. The log is silent while no thread listens."""
    with _lock:
        _wanted_levels.append(level)
        av.logging.set_skip_repeated(False)
        av.logging.set_level(max(_wanted_levels))
    try:
        with av.logging.Capture() as messages:
            yield messages
    finally:
        with _lock:
            _wanted_levels.remove(level)
            av.logging.set_level(max(_wanted_levels))
