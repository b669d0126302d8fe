"""Trains the tracker on real frames and the phantom."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import save_model
from torch import Tensor
from torch.nn import functional

from ...configs import Settings
from ...export.run import SAMPLES, WEIGHTS, Run
from ...models.tracker import INSTRUMENT, LIMBUS, PUPIL, TIPS, Tracker
from ...stream import Frame, InputError
from ...stream.bundle.manifest import TrainingData
from ...stream.engine.letterbox import letterbox
from ..datasets.cataract import TERMS, read_cataract
from ..datasets.simulated import phantom_data, phantom_stills
from ..datasets.tip_batches import TipBatches
from ..phantom.seeds import training_seeds
from .loop import fit, mixed_precision

STILLS_PER_PHANTOM = 6
CLUTTER_SHARE = 0.7
EXPORT_SAMPLES = 32


def tracker_loss(logits: Tensor, targets: Tensor, weights: Tensor, positive_weight: float) -> Tensor:
    """Weighted focal loss on the tips' soft targets; plain cross-entropy on the masks."""
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="none")
    heat = targets[:, TIPS]
    focal = entropy[:, TIPS] * (logits[:, TIPS].sigmoid() - heat) ** 2 * (1 + (positive_weight - 1) * heat)
    masks = entropy[:, LIMBUS].mean() + 0.5 * entropy[:, PUPIL].mean() + 2 * entropy[:, INSTRUMENT].mean()
    return 150 * focal.mean() + masks


def train_tips(
    data: Path, out: Path, leave_out: Collection[str], settings: Settings, device: torch.device, progress: Progress
) -> None:
    recipe = settings.tip_training
    seeds = training_seeds("tips", recipe.phantom_cases)
    batches = TipBatches(progress.track(read_cataract(data, leave_out), description="real frames"), recipe.crop)
    if not batches.real:
        raise InputError(f"{data}: no labelled frame is left to train on")
    surgeries = sorted({still.surgery for still in batches.real})
    used = {terms: [name for name in surgeries if name.startswith(prefix)] for prefix, terms in TERMS.items()}
    real_data = [TrainingData(terms=terms, videos=names) for terms, names in used.items() if names]
    Run(kind="tips", settings=settings, data=[*real_data, phantom_data(seeds)]).begin(out)
    for seed in progress.track(seeds, description="phantom frames"):
        batches.phantom += phantom_stills(seed, STILLS_PER_PHANTOM)

    torch.manual_seed(0)
    tracker = Tracker(settings.tracker).to(device)

    def loss_of_batch(rng: np.random.Generator) -> Tensor:
        pictures, targets, weights = (torch.from_numpy(part).to(device) for part in batches.draw(rng, recipe.batch))
        with mixed_precision(device):
            logits = tracker.maps(pictures)
        return tracker_loss(logits.float(), targets, weights, recipe.positive_weight)

    fit(tracker, loss_of_batch, recipe.steps, recipe.learning_rate, out / "tracker.pt", progress, recipe.muon)
    batches.clutter_share = CLUTTER_SHARE
    fit(
        tracker,
        loss_of_batch,
        recipe.clutter_steps,
        recipe.learning_rate / 3,
        out / "clutter.pt",
        progress,
        recipe.muon,
    )
    stills = batches.real[:: max(1, len(batches.real) // EXPORT_SAMPLES)] + batches.phantom[:STILLS_PER_PHANTOM]
    pictures = [letterbox(Frame.from_rgb(still.rgb), settings.tracker.size_wh) for still in stills]
    np.savez(out / SAMPLES, pictures=np.stack(pictures))
    save_model(tracker, str(out / WEIGHTS))
