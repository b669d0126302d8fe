"""The attention network's input at each tick: what a frozen encoder made of the picture, or else the picture."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from ....configs import AttentionSettings, TrackerSettings
from ....models.change import Change
from ....models.encoder import Encoder
from ....stream.engine.letterbox import overview, overview_of
from ....stream.engine.perception import Encoding
from ....stream.engine.scoring import Clip, clips_within
from ....stream.engine.windows import RollingWindow, Sampler
from ...archive.cohort import Sample
from ...train.pretrained import load_resnet
from .source import Reader, Source, bulk_of, load

BATCH = 4
APPEARANCE_EVERY = 16
_NO_ENCODING = Encoding(np.empty(0), 0)
_SHAPES_THE_CACHE = {"bottleneck", "widths", "depths", "feature_width", "change_lags", "window", "hop"}


def starting_encoder(settings: AttentionSettings, weights: Path | None) -> Encoder:
    """The same in every process."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        encoder = Encoder(settings).eval()
    if weights:
        load_resnet(encoder, weights)
    return encoder


@dataclass(frozen=True)
class FrameSource(Source):
    attention: AttentionSettings
    tracker: TrackerSettings  # whose letterbox the engine shows the encoder
    weights: Path | None
    weights_digest: str
    device: str

    @property
    def settings(self) -> object:
        shape = self.attention.model_dump(include=_SHAPES_THE_CACHE)
        return shape, self.tracker.picture_wh, self.tracker.size_wh, self.weights_digest

    def reader(self, sample: Sample, bulk: Path) -> Reader:
        describer = _Describer(self) if self.attention.change_lags else None
        rolling, pictures, ticks, ends, clip_ends = RollingWindow(self.attention), [], [], [], []
        with bulk.open("wb") as file:
            layout = np.empty(0)
            while True:
                shown = yield None
                for tick in shown.ticks if shown else ():
                    assert shown
                    pictures.append(overview(shown.letterboxed(self.tracker.picture_wh), self.tracker.size_wh))
                    ticks.append(tick)
                    window = rolling.push(tick, shown.frame.time, _NO_ENCODING)
                    clips = [Clip(window.start_s, window.end_s, None, None)] if window and not window.has_holes else []
                    if window and clips_within(clips, sample.start_s, sample.end_s):
                        ends.append(len(ticks))
                        clip_ends += [len(ticks)] * window.is_clip
                if len(pictures) >= (BATCH if shown else 1):
                    rows = describer(np.stack(pictures)) if describer else np.stack(pictures)
                    file.write(rows.tobytes())
                    layout, pictures = rows[0], []
                if not shown:
                    break
        appearances = describer.appearances if describer else []
        yield {"layout": layout, "ticks": ticks, "ends": ends, "clip_ends": clip_ends, "appearances": appearances}

    def first_pictures(self, sample: Sample) -> np.ndarray:
        """A window of them, decoded anew, to check an export on."""
        sampler, frames = Sampler(self.attention), sample.footage.frames(sample.start_s, sample.end_s)
        pictures = (overview_of(frame, self.tracker) for frame in frames for _ in sampler.ticks(frame.time))
        return np.stack(list(islice(pictures, self.attention.window)))


class _Describer:
    """Runs the part of the network that learns nothing, on batch after batch of one video."""

    def __init__(self, source: FrameSource) -> None:
        self._device = source.device
        encoder = starting_encoder(source.attention, source.weights).to(source.device)
        self._encoder = encoder.to(memory_format=torch.channels_last)  # pyright: ignore[reportCallIssue]
        self._change = Change(source.attention.change_lags, encoder.width)
        self._earlier: torch.Tensor | None = None
        self._seen = 0
        self.appearances: list[np.ndarray] = []

    @torch.inference_mode()
    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        # In full precision, or the changes of still places would be rounding, and not what the monitor computes.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            maps, appearances = self._encoder.look(torch.from_numpy(pictures).to(self._device))
        lead = self._change.lead
        maps = torch.cat([maps[:1].expand(lead, -1, -1, -1) if self._earlier is None else self._earlier, maps])
        self.appearances += list(appearances[-self._seen % APPEARANCE_EVERY :: APPEARANCE_EVERY].cpu().numpy())
        self._earlier, self._seen = maps[-lead:], self._seen + len(pictures)
        return self._change(maps[None])[0].half().cpu().numpy()


class Frames:
    """A video's cached rows. They stay on disk, and a window is known by the row that it ends before."""

    def __init__(self, entry: Path) -> None:
        self._entry = entry
        layout, self.ticks, self.ends, self.clip_ends = load(entry, "layout", "ticks", "ends", "clip_ends")
        self._row = np.dtype((layout.dtype, layout.shape))

    def rows(self, end: int, count: int) -> np.ndarray:
        return np.fromfile(bulk_of(self._entry), self._row, count, offset=(int(end) - count) * self._row.itemsize)

    def appearances(self) -> np.ndarray:
        return load(self._entry, "appearances")[0]
