"""Trains the attention network on the phantom, in two stages that two cores can afford.

One label a clip is too little to teach a ResNet from nothing. So the encoder and the spatial attention first learn
from stills where the working tip is, and the LSTM then learns skill from the frozen encoder's cached features.
"""

from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor
from torch.nn import functional

from ...configs import Settings
from ...models.attention import AttentionNetwork
from ...models.encoder import POSITION_UNIT_PX
from ..datasets.phantom_skill import JAWS, TIP_FROM_EYE_MM, TIP_PX, VISIBLE, random_clip, scattered_frames
from ..phantom.seeds import training_seeds
from .loop import fit, mixed_precision

GUIDED_CHANNELS = 6
STILLS_PER_CASE = 8
BATCH = 32


def guidance_loss(contexts: Tensor, weights: Tensor, facts: Tensor, stride: int) -> Tensor:
    """Attention should rest on the tip, and the context vector's first channels should state the facts."""
    rows, columns = weights.shape[-2:]
    visible, tip_px = facts[..., VISIBLE], facts[..., TIP_PX]
    middle_px = (facts.new_tensor([columns, rows]) * stride - 1) / 2
    # The logarithm keeps early errors of many pixels from drowning the other terms, and still rewards a tenth.
    position = (contexts[..., TIP_PX] * POSITION_UNIT_PX - (tip_px - middle_px)).abs().log1p()
    from_eye = (contexts[..., TIP_FROM_EYE_MM] - facts[..., TIP_FROM_EYE_MM] / 4).abs()
    jaws = (contexts[..., JAWS] - facts[..., JAWS]).abs()

    cell = (tip_px - (stride - 1) / 2) / stride
    across, down = (torch.arange(n, device=facts.device) - cell[..., [axis]] for axis, n in enumerate((columns, rows)))
    wanted = (-2 * (across[..., None, :] ** 2 + down[..., None] ** 2)).flatten(-2).softmax(-1)
    attention = -(wanted * (weights.flatten(-2) + 1e-9).log()).sum(-1)
    at_tip = position.mean(-1) + from_eye.mean(-1) + 0.5 * jaws + attention
    return (visible * at_tip + (contexts[..., VISIBLE] - visible).abs()).mean()


def train_encoder(network: AttentionNetwork, settings: Settings, out: Path, progress: Progress) -> None:
    recipe, encoder, head = settings.skill_training, network.encoder, network.head
    device = next(network.parameters()).device
    seeds = progress.track(training_seeds("encoder", recipe.encoder_cases), description="phantom frames")
    cases = (scattered_frames(seed, STILLS_PER_CASE, settings) for seed in seeds)
    pictures, facts = (torch.from_numpy(np.concatenate(part)) for part in zip(*cases, strict=True))

    def loss_of_batch(rng: np.random.Generator) -> Tensor:
        chosen = rng.integers(len(pictures), size=BATCH)
        batch, known = pictures[chosen].to(device), facts[chosen].to(device)
        for axis, side in enumerate(settings.tracker.size_wh):
            if rng.random() < 0.5:
                batch = batch.flip(2 - axis)
                known[:, TIP_PX.start + axis] = side - 1 - known[:, TIP_PX.start + axis]
                known[:, TIP_FROM_EYE_MM.start + axis] *= -1
        with mixed_precision(device):
            features, _ = encoder.describe(batch)
        contexts, weights = head.look(features, features.new_zeros(BATCH, head.state_width))
        return guidance_loss(contexts, weights, known, encoder.stride)

    fit(network, loss_of_batch, recipe.encoder_steps, 6e-3, out / "encoder.pt", progress, muon=True)
    with torch.no_grad():
        encoder.learn_appearance(torch.cat([encoder.describe(part.to(device))[1] for part in pictures.split(BATCH)]))


def train_head(network: AttentionNetwork, settings: Settings, out: Path, progress: Progress) -> None:
    recipe, encoder, head = settings.skill_training, network.encoder, network.head
    device = next(network.parameters()).device
    windows, facts, labels = [], [], []
    for seed in progress.track(training_seeds("head", recipe.head_cases), description="phantom clips"):
        # Each eye is operated on by an expert and by a novice, so its look tells nothing.
        for expert in (False, True):
            clip, known = random_clip(seed, expert, settings)
            with torch.no_grad():
                windows.append(encoder.describe(torch.from_numpy(clip).to(device))[0].half().cpu())
            facts.append(torch.from_numpy(known))
            labels.append(torch.tensor(int(expert)))

    def loss_of_batch(rng: np.random.Generator) -> Tensor:
        chosen = rng.integers(len(windows), size=BATCH)
        window, known, label = (torch.stack([part[i] for i in chosen]).to(device) for part in (windows, facts, labels))
        attended = head(window.float())
        guidance = guidance_loss(attended.contexts, attended.spatial, known, encoder.stride)
        return functional.cross_entropy(attended.logits, label) + guidance

    fit(head, loss_of_batch, recipe.head_steps, 4e-3, out / "head.pt", progress)
