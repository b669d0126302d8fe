"""The one training loop, resumable from its last checkpoint."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from ...stream import InputError
from ...stream.files import replacing
from .loading import DrawBatch, load_batches
from .optimiser import Optimiser

CHECKPOINT_EVERY = 250


def training_device(choice: str) -> torch.device:
    if choice == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no CUDA device")
    return torch.device("cuda" if choice != "cpu" and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is far slower than float32."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def fit(
    model: nn.Module,
    draw_batch: DrawBatch,
    loss_of_batch: Callable[..., Tensor],
    steps: int,
    learning_rate: float,
    checkpoint: Path,
    progress: Progress,
    muon: bool = False,
    weight_decay: float = 0.05,
    workers: int = 0,
) -> None:
    """Train in place. Each step's batch comes from its own seed, so a resumed run equals an unbroken one.

    `loss_of_batch` takes the arrays that `draw_batch` gave, as tensors on the model's device.
    """
    _lay_out(model, torch.channels_last)
    optimiser = Optimiser(model, learning_rate, steps, muon, weight_decay)
    parts = {"model": model, "optimiser": optimiser}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint, "cpu", weights_only=True).items():
            parts[name].load_state_dict(state)

    task = progress.add_task(checkpoint.stem, total=steps, completed=optimiser.steps_done)
    model.train()
    losses = []
    device = next(model.parameters()).device
    batches = load_batches(draw_batch, optimiser.steps_done, steps, workers)
    for step, batch in enumerate(batches, optimiser.steps_done):
        loss = loss_of_batch(*(part.to(device) for part in batch))
        optimiser.step(loss)
        losses.append(loss.item())
        progress.advance(task)
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            with replacing(checkpoint) as (draft,):
                torch.save({name: part.state_dict() for name, part in parts.items()}, draft)
            progress.console.print(f"{checkpoint.stem}: step {step + 1} of {steps}, loss {np.mean(losses):.4f}")
            losses.clear()
    _lay_out(model.eval(), torch.contiguous_format)


def _lay_out(model: nn.Module, memory_format: torch.memory_format) -> None:
    """Convolutions train fastest with channels last, and safetensors stores only contiguous weights."""
    model.to(memory_format=memory_format)  # pyright: ignore[reportCallIssue]
