"""Runs files through the engine as fast as the machine goes."""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from ...configs import ConfigError, MeasureSettings, load_settings
from ..bundle import Device, Networks, open_bundle
from ..engine.causal import Arrival
from ..engine.letterbox import letterbox
from ..engine.perception import Percept
from ..errors import InputError
from ..video import VIDEO_SUFFIXES, read_frames
from .record import Case
from .run import COMPLETE, STOPPED, CaseRun

# Beyond this, one thread cannot decode fast enough to feed the others.
WORKERS = min(os.cpu_count() or 1, 8)


def analyze(
    path: str | Path,
    model: str | Path = "default",
    *,
    out: str | Path | None = None,
    device: Device = "auto",
    config: str | Path = "default",
) -> Case:
    """Track, measure and score one video. With `out`, the case is also kept, in a new folder inside it."""
    try:
        settings = load_settings(config).measures
    except ConfigError as error:
        raise InputError(str(error)) from None
    networks = Networks(open_bundle(model).for_video(), device)
    if out is not None:
        return analyze_video(Path(path), Path(out), networks, settings)
    with tempfile.TemporaryDirectory() as scratch:
        case = analyze_video(Path(path), Path(scratch), networks, settings)
    case["folder"] = None
    return case


def analyze_video(
    path: Path, out: Path, networks: Networks, settings: MeasureSettings, on_time: Callable[[float], None] | None = None
) -> Case:
    """`on_time` hears how many seconds of the video are done."""
    frames = read_frames(path)
    # A file that cannot be read must leave no folder behind.
    first = next(frames)
    run = CaseRun(out, path.stem, str(path), networks, settings)
    pending: deque[tuple[Arrival, Future[Percept]]] = deque()

    def perceive(arrival: Arrival, picture: Callable[[], np.ndarray]) -> Percept:
        return run.engine.perceive(arrival, picture())

    def add_until(remaining: int) -> None:
        while len(pending) > remaining:
            arrival, percept = pending.popleft()
            run.add(arrival, percept.result())
            if on_time:
                on_time(arrival.time_s)

    try:
        with ThreadPoolExecutor(WORKERS, "perception") as pool:
            for index, frame in enumerate(chain([first], frames)):
                picture = cache(partial(letterbox, frame, networks.bundle.tracker.picture_wh))
                arrival = run.engine.admit(index, frame.time, frame.size_wh, picture)
                pending.append((arrival, pool.submit(perceive, arrival, picture)))
                add_until(3 * WORKERS)
            add_until(0)
    except (InputError, KeyboardInterrupt) as error:
        run.finish(str(error) or STOPPED)
        raise
    return run.finish(COMPLETE)


def find_videos(paths: Iterable[Path]) -> list[Path]:
    """Files as they are named, and the videos anywhere below each folder, less hidden ones."""
    videos = []
    for path in paths:
        if not path.is_dir():
            videos.append(path)
            continue
        found = [file for file in path.rglob("[!.]*") if file.suffix.lower() in VIDEO_SUFFIXES and file.is_file()]
        if not found:
            raise InputError(f"{path}: the folder holds no video")
        videos += sorted(found)
    return list({video.resolve(): video for video in videos}.values())
