"""AdamW, with Muon for the convolutions where asked, on one cycle of the learning rate."""

from typing import Any

import torch
from torch import Tensor, nn


class Optimiser:
    def __init__(self, model: nn.Module, learning_rate: float, steps: int, muon: bool, weight_decay: float) -> None:
        self._learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
        # Muon suits hidden layers; those that meet the picture or give the outputs are narrower than this.
        hidden = {p for p in self._learning if muon and p.ndim == 4 and min(p.shape[:2]) >= 16}
        others = [parameter for parameter in self._learning if parameter not in hidden]
        groups = [
            {"params": [parameter for parameter in others if parameter.ndim > 1], "weight_decay": weight_decay},
            {"params": [parameter for parameter in others if parameter.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)]
        # Muon takes only matrices, so it is given each filter bank's memory in that shape.
        self._matrices = {p: _as_matrix(p.detach()) for p in self._learning if p in hidden}
        if hidden:
            matrices = list(self._matrices.values())
            self._optimisers.append(
                torch.optim.Muon(matrices, weight_decay=weight_decay, momentum=0.9, adjust_lr_fn="match_rms_adamw")
            )
        self._schedules = [
            torch.optim.lr_scheduler.OneCycleLR(
                optimiser, learning_rate, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
            )
            for optimiser in self._optimisers
        ]

    @property
    def steps_done(self) -> int:
        return self._schedules[0].last_epoch

    def step(self, loss: Tensor) -> None:
        for parameter in self._learning:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._learning, 5.0)
        for parameter, matrix in self._matrices.items():
            matrix.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
        for part in (*self._optimisers, *self._schedules):
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in (*self._optimisers, *self._schedules)]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip((*self._optimisers, *self._schedules), states, strict=True):
            part.load_state_dict(state)


def _as_matrix(filters: Tensor) -> Tensor:
    """A view, for either memory format: the order of a row's entries does not matter to Muon."""
    return (filters if filters.is_contiguous() else filters.permute(0, 2, 3, 1)).view(len(filters), -1)
