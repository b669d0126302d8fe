"""What the methods take from the trials' videos."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
from joblib import delayed
from rich.progress import Progress

from ...configs import WHOLE_PICTURE, Settings
from ...stream import read_frames
from ...stream.files import make_private_folder
from ...stream.video import length_s, read_frame_near
from ..archive.cohort import unrated_sample
from ..parallel import in_parallel
from ..study.inputs.points import PointSource
from ..study.inputs.source import Cache
from .dataset import RATE_HZ, Trial

BACKGROUND_FRAMES = 15


def interest_points(
    trials: Collection[Trial], settings: Settings, folder: Path, progress: Progress
) -> dict[Trial, tuple[Path, float]]:
    """Each trial's entry in a study's cache, and how many of its frames make a tick."""
    cache, source = Cache(folder, settings.study_attention), PointSource(settings.interest_points)
    samples = {trial: unrated_sample(trial.video, settings.picture) for trial in trials if trial.video}
    lacking = [sample for sample in samples.values() if not cache.entry(source, sample).exists()]
    make_private_folder(folder)
    finished = in_parallel((delayed(cache.fill)(one, [source]) for one in lacking), in_order=False)
    for _ in progress.track(finished, len(lacking), description="interest points"):
        pass
    tick_s = 1 / settings.interest_points.rate_hz
    return {trial: (cache.entry(source, one), tick_s / frame_interval_s(trial)) for trial, one in samples.items()}


def frame_interval_s(trial: Trial) -> float:
    """Transcriptions count the video's frames, which copies of the set play at 30 or 29.97 a second."""
    assert trial.video
    times_s = [frame.time for frame in islice(read_frames(trial.video), 31)]
    return times_s[-1] / (len(times_s) - 1) if len(times_s) > 1 else 1 / RATE_HZ


def background(video: Path, size_wh: tuple[int, int]) -> np.ndarray:
    """The bench without the tools, which are darker and move. The camera does not."""
    moments_s = np.linspace(0, length_s(video), BACKGROUND_FRAMES, endpoint=False)
    pictures = [read_frame_near(video, time_s, WHOLE_PICTURE).resized(size_wh) for time_s in moments_s.tolist()]
    return np.quantile(pictures, 0.75, 0).astype(np.uint8)
