"""The real clock, against which every live source is timed."""

import sys
import time


def real_time_s() -> float:
    """Seconds on a clock that all processes of this machine share, that nobody sets, and that runs on during sleep.

    `time.monotonic` will not do: on Linux and macOS it stands still while the machine sleeps.
    """
    if sys.platform == "win32":
        return time.perf_counter()
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)
