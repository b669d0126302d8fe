"""A machine that only captures, for a monitor elsewhere."""

import threading
import time
from collections.abc import Callable

from ..errors import InputError
from .child import Child
from .orders import CaptureOrder, CaptureReport
from .wire import POLL_S


def run_station(order: CaptureOrder, stop: threading.Event, announce: Callable[[str], None]) -> None:
    """Keeps the capture process running until `stop` is set, and announces each change in its state."""
    capture, state, has_listened = Child("capture", CaptureReport), None, False
    try:
        while not stop.wait(POLL_S):
            capture.order(order)
            for report in capture.news():
                if report.error and not has_listened:
                    raise InputError(report.error)
                has_listened = True
                if state != (state := _described(report)):
                    announce(state)
            if capture.fault:
                announce(f"{capture.fault}; starting it again")
                capture.restart()
        capture.stop()
        deadline = time.monotonic() + 1.5
        while not capture.has_ended and time.monotonic() < deadline:
            time.sleep(POLL_S)
            capture.news()
    finally:
        capture.kill()


def _described(report: CaptureReport) -> str:
    health = report.health
    if not report.is_serving:
        return report.error or f"waiting for a monitor at {(report.address or '').removeprefix('tcp://')}"
    return health.trouble or (f"not recording: {health.unrecorded}" if health.unrecorded else "serving the monitor")
