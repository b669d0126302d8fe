"""Trains both skill models on the phantom."""

from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import save_model
from torch import Tensor
from torch.nn import functional

from ...configs import Settings
from ...export.run import SAMPLES, WEIGHTS, Run
from ...models.skill import SkillNetworks
from ...models.tcn import Tcn
from ...stream import InputError
from ...stream.files import replacing
from ..datasets.phantom_skill import random_clip, tracked_velocities
from ..datasets.simulated import phantom_data
from ..datasets.views import random_turn
from ..phantom.seeds import training_seeds
from .attention import GUIDED_CHANNELS, train_encoder, train_head, train_lstm
from .loading import Arrays
from .loop import fit

BATCH = 64
SHORTEST_CROP_S = 4
EXPORT_SAMPLES = 4


def train_skill(out: Path, settings: Settings, device: torch.device, progress: Progress) -> None:
    if settings.attention.feature_width < GUIDED_CHANNELS:
        raise InputError(
            f"attention.feature_width is {settings.attention.feature_width}; training on the phantom caches every"
            f" frame's features and needs them narrowed, to {GUIDED_CHANNELS} or more"
        )
    if settings.attention.change_lags:
        raise InputError("attention.change_lags freezes the encoder, which training on the phantom has to teach")
    recipe = settings.skill_training
    counts = {
        "encoder": recipe.encoder_cases,
        "lstm": recipe.lstm_cases,
        "head": recipe.head_cases,
        "tcn": recipe.tcn_cases,
    }
    seeds = {purpose: training_seeds(purpose, count) for purpose, count in counts.items()}
    Run(kind="skill", settings=settings, data=[phantom_data(*seeds.values())], simulated=True).begin(out)

    torch.manual_seed(0)
    networks = SkillNetworks(settings.attention, settings.tcn).to(device)
    train_encoder(networks.attention, settings, out, progress)
    train_lstm(networks.attention, settings, out, progress)
    train_head(networks.attention, settings, out, progress)
    cases = [tracked_velocities(seed, settings) for seed in progress.track(seeds["tcn"], description="phantom paths")]
    assert networks.tcn
    _train_tcn(networks.tcn, cases, settings, out, progress)

    clips = [random_clip(seed, seed % 2 == 0, settings)[0] for seed in seeds["head"][:EXPORT_SAMPLES]]
    paths = [velocities for velocities, _ in cases[:EXPORT_SAMPLES]]
    shortest = min(map(len, paths))
    with replacing(out / SAMPLES, out / WEIGHTS) as (samples_draft, weights_draft):
        np.savez(samples_draft, clips=np.stack(clips), velocities=np.stack([path[:shortest] for path in paths]))
        save_model(networks, str(weights_draft))


def _train_tcn(
    tcn: Tcn, cases: list[tuple[np.ndarray, bool]], settings: Settings, out: Path, progress: Progress
) -> None:
    def draw_batch(rng: np.random.Generator, _: int) -> Arrays:
        chosen = [cases[index] for index in rng.integers(len(cases), size=BATCH)]
        # From one rolling window up to a whole case, since the TCN will be given both.
        longest = min(len(velocities) for velocities, _ in chosen)
        length = rng.integers(min(round(SHORTEST_CROP_S * settings.tcn.rate_hz), longest), longest + 1)
        crops = [steps[rng.integers(len(steps) - length + 1) :][:length] @ random_turn(rng) for steps, _ in chosen]
        return np.stack(crops), np.array([int(expert) for _, expert in chosen])

    def loss_of_batch(velocities: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(tcn(velocities), labels)

    fit(tcn, draw_batch, loss_of_batch, settings.skill_training.tcn_steps, 1e-3, out / "tcn.pt", progress)
