"""What the skill models learn from: phantom pictures, clips and tip velocities, as the engine would meet them."""

import tempfile
from pathlib import Path

import numpy as np

from ...configs import Settings, TrackerSettings
from ...stream import read_frames
from ...stream.engine.letterbox import fitted_size, overview_of
from ...stream.engine.track import COLUMNS, Track
from ...stream.engine.trajectory import velocities_mm_s, working_stretches
from ...stream.engine.windows import Sampler
from ..phantom.motion import LIMBUS_MM, RATE_HZ, band_noise
from ..phantom.scene import Phantom
from ..phantom.video import write_video

FRAME_RATES = (25, 29.97, 50, 59.94)
SMALL_SIZES_WH = [(320, 240), (320, 240), (360, 240), (384, 216)]
SIZES_WH = [*SMALL_SIZES_WH, (640, 480), (640, 480), (640, 360)]
# What is known of the working tip in each picture.
TIP_PX, JAWS, VISIBLE = np.s_[0:2], 2, 3


def recorded(phantom: Phantom, times_s: np.ndarray, tracker: TrackerSettings) -> tuple[np.ndarray, np.ndarray]:
    """These frames after a codec, the reader and the letterbox, and a row of facts for each."""
    crf = int(np.random.default_rng(phantom.seed).integers(12, 28))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "phantom.mp4"
        write_video(path, map(phantom.render, times_s), 15, crf, "superfast")
        pictures = np.stack([overview_of(frame, tracker) for frame in read_frames(path)])
    return pictures, _facts(phantom, times_s, tracker.size_wh)


def _facts(phantom: Phantom, times_s: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    width, height = fitted_size(phantom.size_wh, size_wh)
    facts = []
    for truth in map(phantom.truth, times_s):
        tip = (truth.tips[0] + 0.5 + 0.5j) * width / phantom.size_wh[0] - 0.5 - 0.5j
        facts.append([tip.real, tip.imag, truth.jaws, 0 <= tip.real < width and 0 <= tip.imag < height])
    return np.array(facts, np.float32)


def _sampled_case(seed: int, expert: bool | None, settings: Settings) -> tuple[Phantom, np.ndarray]:
    """A case in some recorder's shape and frame rate, and the times of the frames that the engine would sample."""
    rng = np.random.default_rng(seed)
    phantom = Phantom(seed, SMALL_SIZES_WH[rng.integers(len(SMALL_SIZES_WH))], expert)
    sampler, times_s = Sampler(settings.attention), phantom.times(rng.choice(FRAME_RATES))
    return phantom, np.array([time_s for time_s in times_s for _ in sampler.ticks(time_s)])


def scattered_frames(seed: int, count: int, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    phantom = Phantom(seed, SIZES_WH[rng.integers(len(SIZES_WH))])
    return recorded(phantom, rng.uniform(0, phantom.duration_s, count), settings.tracker)


def random_clip(seed: int, expert: bool, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    phantom, times_s = _sampled_case(seed, expert, settings)
    length = settings.attention.window
    first = np.random.default_rng([seed, expert]).integers(len(times_s) - length)
    return recorded(phantom, times_s[first : first + length], settings.tracker)


def unrendered_case(seed: int, settings: Settings) -> tuple[np.ndarray, bool]:
    """The facts of every sampled frame, and whether they are an expert's."""
    phantom, times_s = _sampled_case(seed, None, settings)
    return _facts(phantom, times_s, settings.tracker.size_wh), phantom.expert


def tracked_velocities(seed: int, settings: Settings) -> tuple[np.ndarray, bool]:
    """The true tip with a tracker's errors added, through the engine's own smoothing; and whether it is an expert's."""
    rng = np.random.default_rng(seed)
    phantom = Phantom(seed, (16, 12))
    times_s = phantom.times(rng.choice(FRAME_RATES))
    motion = phantom.motion
    tips = motion.tip + rng.uniform(0, 0.1) * band_noise(rng, len(motion.tip), 0.2, 5)
    tips = np.interp(times_s * RATE_HZ, np.arange(len(tips)), tips) * rng.lognormal(0, 0.02)
    tips += rng.uniform(0, 0.06) * (rng.normal(size=len(tips)) + 1j * rng.normal(size=len(tips)))
    columns = {"time_s": times_s, "limbus_x": 0, "limbus_y": 0, "limbus_long": LIMBUS_MM}
    columns |= {"tip1_id": 1, "tip1_x": tips.real, "tip1_y": tips.imag, "tip1_confidence": 1}
    rows = np.column_stack([np.broadcast_to(columns.get(name, np.nan), times_s.shape) for name in COLUMNS])
    stretches = working_stretches(Track(rows), LIMBUS_MM, settings.measures.cutoff_hz, settings.tcn.rate_hz)
    return velocities_mm_s(stretches), phantom.expert
