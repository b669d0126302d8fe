"""Trains a network by epochs, keeps the one that validates best, and goes on from a checkpoint after a kill."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor, nn
from torch.optim.lr_scheduler import OneCycleLR, ReduceLROnPlateau

from ....configs import Recipe
from ....stream import InputError
from ....stream.files import replacing
from .method import Method, Rated

CHECKPOINT_EVERY_S = 30.0


class NetworkMethod(Method):
    @property
    @abstractmethod
    def _training(self) -> Recipe: ...

    @abstractmethod
    def _build(self, training: Rated) -> nn.Module: ...

    @abstractmethod
    def _loss(self, batch: Rated, rng: np.random.Generator) -> Tensor: ...

    def _validate(self, validation: Rated) -> tuple[float, float]:
        """It may also make a choice, and keep it in the network's state."""
        return self._judge(validation.labels, self._predict(validation.videos))

    def _epoch_steps(self, videos: int) -> int:
        return self._training.epoch_steps or math.ceil(videos / self._training.batch)

    def _tensor(self, array: object) -> Tensor:
        return torch.as_tensor(np.asarray(array), device=self.bench.device)

    def _learn(self, training: Rated, validation: Rated | None) -> None:
        recipe, checkpoint, steps = self._training, self.bench.checkpoint, self._epoch_steps(len(training.videos))
        torch.manual_seed(self.seed)
        network = self.network_ = self._build(training).to(self.bench.device)
        learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(learning, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        parts: dict[str, Any] = {"network": network, "optimiser": optimiser}
        if recipe.schedule == "cycle":
            # It divides by the steps of its rise, less one.
            total = max(recipe.epochs * steps, 20)
            parts["cycle"] = OneCycleLR(optimiser, recipe.learning_rate, total, pct_start=0.1, cycle_momentum=False)
        elif recipe.schedule == "plateau":
            parts["plateau"] = ReduceLROnPlateau(optimiser, factor=0.1)
        done: dict[str, Any] = {"epochs": 0, "verdict": (math.inf, math.inf), "best": None}
        if checkpoint and checkpoint.exists():
            stored = torch.load(checkpoint, "cpu", weights_only=True)
            done = stored["done"]
            for name, part in parts.items():
                part.load_state_dict(stored[name])

        odds, saved_at = compute_sample_weight("balanced", training.labels), time.monotonic()
        for epoch in range(done["epochs"], recipe.epochs):
            network.train()
            rng, losses = np.random.default_rng([self.seed, epoch]), []
            for step in range(steps):
                drawn = rng.choice(len(odds), recipe.batch, p=odds / odds.sum())
                loss = self._loss(Rated([training.videos[at] for at in drawn], training.labels[drawn]), rng)
                if not loss.isfinite():
                    raise InputError(f"training diverged in epoch {epoch + 1}; lower its learning_rate in --config")
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(learning, 5.0)
                optimiser.step()
                losses.append(loss.item())
                if "cycle" in parts:
                    parts["cycle"].step()
                if self.bench.on_progress:
                    self.bench.on_progress((epoch + (step + 1) / steps) / recipe.epochs)

            network.eval()
            is_judged = validation and ("cycle" not in parts or epoch + 1 == recipe.epochs)
            verdict = self._validate(validation) if validation and is_judged else (math.inf, float(np.mean(losses)))
            if is_judged and verdict < done["verdict"]:
                done |= {"verdict": verdict, "best": deepcopy(network.state_dict())}
            if "plateau" in parts:
                parts["plateau"].step(verdict[1])
            done["epochs"] = epoch + 1
            if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_EVERY_S:
                with replacing(checkpoint) as (draft,):
                    torch.save({name: part.state_dict() for name, part in parts.items()} | {"done": done}, draft)
                saved_at = time.monotonic()
        if done["best"]:
            network.load_state_dict(done["best"])
        network.eval()


def seconds_a_step(logits: Callable[[], Tensor]) -> float:
    """Forwards and backwards, once it has warmed up."""
    times_s = []
    for _ in range(3):
        started = time.perf_counter()
        (total := logits().sum()).backward()
        total.item()  # Waits for a GPU.
        times_s.append(time.perf_counter() - started)
    return min(times_s)
