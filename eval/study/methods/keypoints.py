"""The TCN on the tips' velocities."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....configs import Recipe
from ....models.tcn import Tcn
from ...datasets.views import random_turn
from ..inputs.source import load
from .method import Rated, Video
from .network import NetworkMethod, seconds_a_step


@lru_cache(maxsize=256)
def velocities_of(entry: Path | None) -> np.ndarray:
    assert entry
    return load(entry, "velocities")[0]


class Keypoints(NetworkMethod):
    reads_tips = True

    @property
    def recipe(self) -> object:
        return super().recipe, self.settings.tcn, self._training

    @property
    def _training(self) -> Recipe:
        return self.settings.tcn_training

    def why_unscored(self, video: Video) -> str | None:
        return video.why_no_tips()

    def seconds_to_fit(self, training: int, scored: int, duration_s: float) -> float:
        recipe, network = self.settings.tcn_training, Tcn(self.settings.tcn).to(self.bench.device)
        length = round(min(recipe.crop_s or duration_s, duration_s) * self.settings.tcn.rate_hz)
        batch = torch.ones(max(recipe.batch, 2), max(length, 1), 2, device=self.bench.device)
        return recipe.epochs * self._epoch_steps(training) * 1.5 * seconds_a_step(lambda: network(batch))

    def _build(self, training: Rated) -> nn.Module:
        return Tcn(self.settings.tcn, self.classes, velocities_of(training.videos[0].tips).shape[1] // 2)

    def _loss(self, batch: Rated, rng: np.random.Generator) -> Tensor:
        recipe, paths = self.settings.tcn_training, [velocities_of(video.tips) for video in batch.videos]
        shortest = min(map(len, paths))
        length = min(round(recipe.crop_s * self.settings.tcn.rate_hz) or shortest, shortest)
        crops = [path[rng.integers(len(path) - length + 1) :][:length] for path in paths]
        if recipe.turn:
            crops = [(crop.reshape(-1, 2) @ random_turn(rng)).reshape(crop.shape) for crop in crops]
        return functional.cross_entropy(self.network_(self._tensor(crops)), self._tensor(batch.labels))

    @torch.no_grad()
    def _predict(self, videos: list[Video]) -> np.ndarray:
        logits = [self.network_(self._tensor(velocities_of(video.tips)[None])) for video in videos]
        return torch.cat(logits).softmax(1).cpu().numpy()
