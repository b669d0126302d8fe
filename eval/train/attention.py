"""Trains the attention network on the phantom, in three stages that two cores can afford.

One label a clip is too little to teach a ResNet from nothing. So the encoder and the spatial attention first learn
from stills to state where the working tip is. The LSTM then learns skill from thousands of such statements, which
need no rendering. Last, the whole head learns from the frozen encoder's features of rendered clips.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor
from torch.nn import functional

from ...configs import Settings
from ...models.attention import AttentionNetwork
from ...models.encoder import POSITION_UNIT_PX
from ..datasets.phantom_skill import JAWS, TIP_PX, VISIBLE, random_clip, scattered_frames, unrendered_case
from ..datasets.views import random_turn
from ..phantom.seeds import training_seeds
from .loading import Arrays
from .loop import fit, mixed_precision

GUIDED_CHANNELS = 4
CROP_PX = 128
STILLS_PER_CASE = 8
BATCH = 32


def guidance_loss(contexts: Tensor, weights: Tensor, facts: Tensor, stride: int) -> Tensor:
    """Attention should rest on the tip, and the context vector's first channels should state the facts."""
    rows, columns = weights.shape[-2:]
    visible, tip_px = facts[..., VISIBLE], facts[..., TIP_PX]
    middle_px = (facts.new_tensor([columns, rows]) * stride - 1) / 2
    # The logarithm keeps early errors of many pixels from drowning the other terms, and still rewards a tenth.
    position = (contexts[..., TIP_PX] * POSITION_UNIT_PX - (tip_px - middle_px)).abs().log1p()
    jaws = (contexts[..., JAWS] - facts[..., JAWS]).square()

    cell = (tip_px - (stride - 1) / 2) / stride
    across, down = (torch.arange(n, device=facts.device) - cell[..., [axis]] for axis, n in enumerate((columns, rows)))
    wanted = (-2 * (across[..., None, :] ** 2 + down[..., None] ** 2)).flatten(-2).softmax(-1)
    attention = -(wanted * (weights.flatten(-2) + 1e-9).log()).sum(-1)
    at_tip = 2 * position.mean(-1) + 4 * jaws + attention
    return (visible * at_tip + 2 * (contexts[..., VISIBLE] - visible).square()).mean()


def _crop_with_tip(picture: np.ndarray, facts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A square with the tip anywhere in it, mirrored and turned at random, and its facts."""
    side = min(CROP_PX, *picture.shape[:2])
    corner = np.clip(facts[TIP_PX] - rng.uniform(2, side - 3, 2), 0, np.array(picture.shape[1::-1]) - side).astype(int)
    crop, (x, y) = picture[corner[1] :, corner[0] :][:side, :side], facts[TIP_PX] - corner
    if rng.random() < 0.5:
        crop, x, y = cv2.transpose(crop), y, x
    if rng.random() < 0.5:
        crop, x = cv2.flip(crop, 1), side - 1 - x
    if rng.random() < 0.5:
        crop, y = cv2.flip(crop, 0), side - 1 - y
    return crop, np.array([x, y, facts[JAWS], facts[VISIBLE]], np.float32)


def train_encoder(network: AttentionNetwork, settings: Settings, out: Path, progress: Progress) -> None:
    recipe, encoder, head = settings.skill_training, network.encoder, network.head
    device = next(network.parameters()).device
    seeds = progress.track(training_seeds("encoder", recipe.encoder_cases), description="phantom frames")
    cases = (scattered_frames(seed, STILLS_PER_CASE, settings) for seed in seeds)
    pictures, facts = (np.concatenate(part) for part in zip(*cases, strict=True))

    def draw_batch(rng: np.random.Generator, _: int) -> Arrays:
        crops = [_crop_with_tip(pictures[i], facts[i], rng) for i in rng.integers(len(pictures), size=BATCH)]
        return [np.stack(part) for part in zip(*crops, strict=True)]

    def loss_of_batch(batch: Tensor, known: Tensor) -> Tensor:
        with mixed_precision(device):
            features = encoder.features(batch)
        contexts, weights = head.look(features, features.new_zeros(BATCH, head.state_width))
        return guidance_loss(contexts, weights, known, encoder.stride)

    fit(network, draw_batch, loss_of_batch, recipe.encoder_steps, 6e-3, out / "encoder.pt", progress, muon=True)
    with torch.no_grad():
        batches = torch.from_numpy(pictures).split(BATCH)
        fitting, checking = torch.cat([encoder.look(batch.to(device))[1] for batch in batches]).chunk(2)
        encoder.learn_appearance(fitting, 1e-6)
        encoder.whitening /= encoder.novelty(checking).quantile(0.99)


def _imagined_contexts(facts: np.ndarray, width: int, size_wh: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """What a trained encoder would state of these frames, errors included. Its other channels are noise."""
    steps = len(facts)
    contexts = rng.normal(0, 1, width) + rng.normal(0, rng.uniform(0, 0.5), (steps, width))
    contexts[:, :GUIDED_CHANNELS] = facts + rng.normal(0, rng.uniform(0, 0.1), facts.shape)
    errors_px = rng.uniform(0.15, 0.6) * rng.standard_t(3, (steps, 2))
    errors_px += rng.normal(0, 40, (steps, 2)) * (rng.random((steps, 1)) < rng.exponential(0.01))
    from_middle = np.where(facts[:, [VISIBLE]], facts[:, TIP_PX] - np.divide(size_wh, 2), rng.normal(0, 60, 2))
    contexts[:, TIP_PX] = (from_middle + errors_px) @ random_turn(rng) / POSITION_UNIT_PX
    return contexts.astype(np.float32)


def train_lstm(network: AttentionNetwork, settings: Settings, out: Path, progress: Progress) -> None:
    recipe, length = settings.skill_training, settings.attention.window
    seeds = progress.track(training_seeds("lstm", recipe.lstm_cases), description="phantom tips")
    cases = [unrendered_case(seed, settings) for seed in seeds]

    def draw_batch(rng: np.random.Generator, _: int) -> Arrays:
        chosen = [cases[index] for index in rng.integers(len(cases), size=2 * BATCH)]
        clips = [facts[rng.integers(len(facts) - length) :][:length] for facts, _ in chosen]
        contexts = np.stack(
            [_imagined_contexts(c, network.encoder.width, settings.tracker.size_wh, rng) for c in clips]
        )
        return contexts, np.array([int(expert) for _, expert in chosen])

    def loss_of_batch(contexts: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(network.head(contexts[:, :, None, None]).logits, labels)

    # A map of one place leaves the spatial attention nothing to learn, and weight decay would only wear it down.
    if spatial := network.head.spatial:
        spatial.requires_grad_(False)
    fit(network.head, draw_batch, loss_of_batch, recipe.lstm_steps, 5e-3, out / "lstm.pt", progress)
    network.head.requires_grad_(True)


def train_head(network: AttentionNetwork, settings: Settings, out: Path, progress: Progress) -> None:
    recipe, encoder, head = settings.skill_training, network.encoder, network.head
    device = next(network.parameters()).device
    windows, facts, labels = [], [], []
    for seed in progress.track(training_seeds("head", recipe.head_cases), description="phantom clips"):
        # Each eye is operated on by an expert and by a novice, so its look tells nothing.
        for expert in (False, True):
            clip, known = random_clip(seed, expert, settings)
            with torch.no_grad():
                windows.append(encoder.features(torch.from_numpy(clip).to(device)).half().cpu())
            facts.append(torch.from_numpy(known))
            labels.append(torch.tensor(int(expert)))

    def draw_batch(rng: np.random.Generator, _: int) -> Arrays:
        chosen = rng.integers(len(windows), size=BATCH)
        return [torch.stack([part[i] for i in chosen]) for part in (windows, facts, labels)]

    def loss_of_batch(window: Tensor, known: Tensor, label: Tensor) -> Tensor:
        attended = head(window.float())
        guidance = guidance_loss(attended.contexts, attended.spatial, known, encoder.stride)
        return functional.cross_entropy(attended.logits, label) + guidance

    fit(head, draw_batch, loss_of_batch, recipe.head_steps, 5e-4, out / "head.pt", progress)
