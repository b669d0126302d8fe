"""The attention network: its head alone on a frozen encoder's cached output, or all of it on pictures."""

from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....configs import AttentionSettings, Recipe
from ....models.attention import Attended, AttentionNetwork, ChangeHead
from ....models.change import POOL
from ...datasets.keypoints import MAX_TURN_RAD
from ...train.loop import mixed_precision
from ..inputs.frames import Frames, starting_encoder
from ..inputs.source import load
from ..inputs.tips import SEEN_WITHIN_S, nearest
from .method import Rated, Video
from .network import NetworkMethod, seconds_a_step

# The others must be told by their motion alone, so that one network serves with appearance and without.
SHARE_WITH_APPEARANCE = 0.3
CLIPS_TO_SCALE_BY = 64
# Whole videos after every epoch would cost several times the training itself.
PICTURE_CLIPS_TO_VALIDATE = 4
APPEARANCES_A_VIDEO = 32
# In places of the attention map.
TIP_SPREAD = 0.6


@lru_cache(maxsize=1024)
def frames_of(entry: Path | None) -> Frames:
    assert entry
    return Frames(entry)


class Attention(NetworkMethod):
    reads_frames = True
    attends: ClassVar[bool] = True

    @property
    def shape(self) -> AttentionSettings:
        return self.settings.study_attention.model_copy(update={"attention": self.attends})

    @property
    def recipe(self) -> object:
        return super().recipe, self.shape, self._training, self.settings.study.appearance

    @property
    def needs_the_machine(self) -> bool:
        return not self.settings.study_attention.change_lags

    @property
    def network(self) -> AttentionNetwork:
        assert isinstance(self.network_, AttentionNetwork)
        return self.network_

    @property
    def _training(self) -> Recipe:
        return self.settings.attention_training

    @property
    def _steps(self) -> int:
        """The first frames of a window only show what has changed by the later ones."""
        return self.settings.study_attention.window - max(self.settings.study_attention.change_lags, default=0)

    def why_unscored(self, video: Video) -> str | None:
        return video.why_spoiled() if len(frames_of(video.frames).clip_ends) else "it holds no whole clip"

    def seconds_to_fit(self, training: int, scored: int, duration_s: float) -> float:
        self.network_ = AttentionNetwork(self.shape).to(self.bench.device)
        recipe, head, (width, height) = self._training, self.network.head, self.settings.tracker.size_wh
        if isinstance(head, ChangeHead):
            side = POOL * self.network.encoder.stride
            probe = np.ones((recipe.batch, self._steps, height // side, width // side, head.change.width), np.float16)
        else:
            probe = np.ones((1, 4, height, width, 3), np.uint8)
        clip_s = seconds_a_step(lambda: self._attend(probe).logits) * self._steps / probe.shape[0] / probe.shape[1]
        predicted = scored * duration_s * self.shape.rate_hz / self.shape.hop
        predicted += recipe.epochs * PICTURE_CLIPS_TO_VALIDATE * scored / 2 * self.needs_the_machine
        return clip_s * (recipe.epochs * self._epoch_steps(training) * recipe.batch + predicted / 2)

    @torch.no_grad()
    def appearances(self, video: Video) -> Tensor:
        """Of some of its frames, for the check of unfamiliar footage."""
        frames = frames_of(video.frames)
        if not self.needs_the_machine:
            return self._tensor(_evenly(frames.appearances(), APPEARANCES_A_VIDEO))
        pictures = [frames.rows(end, 1)[0] for end in _evenly(frames.ends, APPEARANCES_A_VIDEO)]
        return self.network.encoder.look(self._tensor(pictures))[1]

    def _build(self, training: Rated) -> nn.Module:
        network = AttentionNetwork(self.shape, self.classes)
        network.encoder = starting_encoder(self.shape, self.bench.pretrained)
        if isinstance(head := network.head, ChangeHead):
            network.encoder.requires_grad_(False)
            rng = np.random.default_rng(self.seed)
            videos = [training.videos[at] for at in rng.integers(len(training.videos), size=CLIPS_TO_SCALE_BY)]
            places = torch.from_numpy(self._clips(videos, self._random_ends(videos, rng))).float().flatten(0, 3)
            head.usual.copy_(places.mean(0))
            head.spread.copy_(places.std(0) + 1e-3)
            head.sees_appearance.fill_(self.settings.study.appearance == "always")
        return network

    def _learn(self, training: Rated, validation: Rated | None) -> None:
        super()._learn(training, validation)
        if isinstance(head := self.network.head, ChangeHead):
            self.chosen_ = {"appearance": bool(head.sees_appearance)}

    def _validate(self, validation: Rated) -> tuple[float, float]:
        head = self.network.head
        if not isinstance(head, ChangeHead):
            return self._judge(validation.labels, self._predict(validation.videos, PICTURE_CLIPS_TO_VALIDATE))
        verdicts = {}
        for sees in (False, True) if self.settings.study.appearance == "validated" else (bool(head.sees_appearance),):
            head.sees_appearance.fill_(sees)
            verdicts.setdefault(super()._validate(validation), sees)
        head.sees_appearance.fill_(verdicts[min(verdicts)])
        return min(verdicts)

    def _loss(self, batch: Rated, rng: np.random.Generator) -> Tensor:
        ends = self._random_ends(batch.videos, rng)
        clips, views = self._clips(batch.videos, ends), np.tile(np.eye(2, 3), (len(ends), 1, 1))
        if self.needs_the_machine:
            views = np.array([_flip_and_turn(clip, rng) for clip in clips])
        attended = self._attend(clips, self._tensor(rng.random(len(ends)) < SHARE_WITH_APPEARANCE).float())
        loss = functional.cross_entropy(attended.logits.float(), self._tensor(batch.labels))
        return loss + self._guidance(attended, batch.videos, ends, views)

    def _guidance(self, attended: Attended, videos: list[Video], ends: list[int], views: np.ndarray) -> Tensor | float:
        return 0.0

    @torch.no_grad()
    def _predict(self, videos: list[Video], most: int | None = None) -> np.ndarray:
        """The mean of each video's clips, or of at most so many."""
        clips = ((at, end) for at, one in enumerate(videos) for end in _evenly(frames_of(one.frames).clip_ends, most))
        sums = np.zeros((len(videos), self.classes))
        while batch := list(islice(clips, self._training.batch * (1 if self.needs_the_machine else 2))):
            owners, ends = map(list, zip(*batch, strict=True))
            logits = self._attend(self._clips([videos[at] for at in owners], ends)).logits
            np.add.at(sums, owners, logits.float().softmax(1).cpu().numpy())
        return sums / sums.sum(1, keepdims=True)

    def _attend(self, clips: np.ndarray, sees_appearance: Tensor | None = None) -> Attended:
        head, device = self.network.head, torch.device(self.bench.device)
        if isinstance(head, ChangeHead):
            return head.rate(
                self._tensor(clips).float(), head.sees_appearance if sees_appearance is None else sees_appearance
            )
        # Scores are in full precision, as the monitor's are.
        with mixed_precision(device) if self.network.training else torch.autocast(device.type, enabled=False):
            features = self.network.encoder.features(self._tensor(clips).flatten(0, 1))
        return head(features.float().unflatten(0, clips.shape[:2]))

    def _random_ends(self, videos: list[Video], rng: np.random.Generator) -> list[int]:
        return [int(rng.choice(frames_of(video.frames).ends)) for video in videos]

    def _clips(self, videos: list[Video], ends: list[int]) -> np.ndarray:
        return np.stack(
            [frames_of(video.frames).rows(end, self._steps) for video, end in zip(videos, ends, strict=True)]
        )


class NoAttention(Attention):
    attends = False


class TipAttention(Attention):
    """In training, spatial attention is also drawn to the tips. Scoring needs none."""

    reads_tips = True

    @property
    def recipe(self) -> object:
        return super().recipe, self.settings.study.tip_weight

    def _guidance(self, attended: Attended, videos: list[Video], ends: list[int], views: np.ndarray) -> Tensor | float:
        rows, columns = attended.spatial.shape[2:]
        wanted = []
        for video, end, view in zip(videos, ends, views, strict=True):
            tips = _tips_at_ticks(video.frames, video.tips, self.shape.rate_hz)[end - self._steps : end]
            x, y = np.moveaxis((tips @ view[:, :2].T + view[:, 2]) * (columns, rows) - 0.5, 2, 0)
            across, down = (np.arange(n) - at[..., None] for n, at in ((columns, x), (rows, y)))
            near = np.einsum(
                "spr,spc->src", *(np.nan_to_num(np.exp(-0.5 * (d / TIP_SPREAD) ** 2)) for d in (down, across))
            )
            wanted.append((near / np.maximum(near.sum((1, 2), keepdims=True), 0.1)).astype(np.float32))
        return (
            -self.settings.study.tip_weight
            * (self._tensor(wanted) * (attended.spatial + 1e-6).log()).sum((2, 3)).mean()
        )


@lru_cache(maxsize=256)
def _tips_at_ticks(frames: Path, tips: Path, rate_hz: float) -> np.ndarray:
    times_s, (known_s, places) = frames_of(frames).ticks / rate_hz, load(tips, "times_s", "places")
    at = nearest(times_s, known_s)
    return np.where((np.abs(known_s[at] - times_s) <= SEEN_WITHIN_S)[:, None, None], places[at], np.nan)


def _evenly(values: np.ndarray, most: int | None) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(most or len(values), len(values))).round().astype(int)]


def _flip_and_turn(clip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In place, and all its frames alike. Returns the 2x3 map, for places as shares of the picture."""
    height, width = clip.shape[1:3]
    degrees = float(np.degrees(rng.uniform(-MAX_TURN_RAD, MAX_TURN_RAD)))
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    if rng.random() < 0.5:
        matrix = matrix @ np.array([[-1, 0, width - 1], [0, 1, 0], [0, 0, 1]])
    for picture in clip:
        picture[:] = cv2.warpAffine(picture, matrix, (width, height))
    return matrix * [width, height, 1] / [[width], [height]]
