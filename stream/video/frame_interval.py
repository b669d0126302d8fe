"""The time from one stored frame to the next, which is what a frame's number counts in."""

from pathlib import Path

from ...configs import PictureSettings
from .files import open_pictures


def frame_interval_s(path: Path, start_s: float, end_s: float, picture: PictureSettings) -> float:
    """The mean over this part of a video. An interlaced frame counts once, though it is read as two pictures."""
    times_s = []
    interval_s = 0.0
    with open_pictures(path, start_s, picture) as pictures:
        for timed in pictures:
            if timed.time_s >= start_s:
                times_s.append(timed.time_s)
            interval_s = timed.interval_s
            if timed.time_s >= end_s:
                break
    return (times_s[-1] - times_s[0]) / (len(times_s) - 1) if len(times_s) > 1 else interval_s
