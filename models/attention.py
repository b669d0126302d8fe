"""The dual attention network of Hira et al. 2022: a ResNet, then an LSTM that attends in space and in time."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..configs import AttentionSettings
from .change import Change
from .encoder import Encoder


class Attended(NamedTuple):
    logits: Tensor  # (batch, classes)
    spatial: Tensor  # (batch, steps, rows, columns), summing to 1 in each step
    temporal: Tensor  # (batch, steps), summing to 1
    contexts: Tensor  # (batch, steps, width)


class SpatialAttention(nn.Module):
    """Equations 7 to 9: weigh a frame's places by their features and the LSTM's last state."""

    def __init__(self, feature_width: int, state_width: int, width: int) -> None:
        super().__init__()
        self.keys = nn.Linear(feature_width, width)
        self.query = nn.Linear(state_width, width, bias=False)
        self.energy = nn.Linear(width, 1, bias=False)
        # The state starts with no say, so attention that was learnt on stills carries over to clips.
        nn.init.zeros_(self.query.weight)

    def forward(self, places: Tensor, state: Tensor) -> Tensor:
        return self.energy((self.keys(places) + self.query(state)[:, None]).relu())[..., 0].softmax(1)


class TemporalHead(nn.Module):
    """A window of feature maps (batch, steps, rows, columns, width) to class logits."""

    def __init__(self, settings: AttentionSettings, feature_width: int, classes: int = 2) -> None:
        super().__init__()
        self.state_width = settings.lstm_width
        self.spatial = None
        if settings.attention:
            self.spatial = SpatialAttention(feature_width, self.state_width, settings.attention_width)
        # A tip moves about a hundredth of the picture in one step, too little for the LSTM to see unamplified.
        gain = torch.full((feature_width,), math.log(16))
        self.log_change_gain = nn.Parameter(gain) if settings.context_change else None
        self.lstm = nn.LSTMCell(feature_width * (1 + settings.context_change), self.state_width)
        self.classify = nn.Linear(self.state_width, classes)

    def look(self, maps: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One frame's context vector and spatial weights; without attention, its plain mean."""
        places = maps.flatten(1, 2)
        weights = self.spatial(places, state) if self.spatial else torch.zeros_like(places[..., 0]).softmax(1)
        return (weights[:, None] @ places)[:, 0], weights.view(maps.shape[:3])

    def forward(self, window: Tensor) -> Attended:
        state = cell = window.new_zeros(window.shape[0], self.state_width)
        states, contexts, spatial = [], [], []
        for maps in window.unbind(1):
            context, weights = self.look(maps, state)
            seen = context
            if self.log_change_gain is not None:
                change = context - (contexts[-1] if contexts else context)
                seen = torch.cat([context, (change * self.log_change_gain.exp()).tanh()], 1)
            state, cell = self.lstm(seen, (state, cell))
            states.append(state)
            contexts.append(context)
            spatial.append(weights)

        outputs = torch.stack(states, 1)
        if self.spatial:
            # Equation 10 as its prose has it: the last state is aligned with the LSTM's outputs.
            temporal = (outputs.tanh() @ state[..., None])[..., 0].softmax(1)
        else:
            temporal = torch.zeros_like(outputs[..., 0])
            temporal[:, -1] = 1
        logits = self.classify((temporal[:, None] @ outputs)[:, 0])
        return Attended(logits, torch.stack(spatial, 1), temporal, torch.stack(contexts, 1))


class ChangeHead(TemporalHead):
    """The head of a frozen encoder, which was never taught to tell of motion and so is asked how its maps change."""

    usual: Tensor
    spread: Tensor
    sees_appearance: Tensor

    def __init__(self, settings: AttentionSettings, feature_width: int, classes: int = 2) -> None:
        change = Change(settings.change_lags, feature_width)
        super().__init__(settings, change.width, classes)
        self.change = change
        # A new LSTM forgets within two steps, and a short training does not cure that. These cells start with
        # memories of up to a whole window.
        memory = torch.linspace(1, settings.window, self.state_width).log()
        self.lstm.bias_hh.data.zero_()
        self.lstm.bias_ih.data[: 2 * self.state_width] = torch.cat([-memory, memory])
        self.register_buffer("usual", torch.zeros(change.width))
        self.register_buffer("spread", torch.ones(change.width))
        self.register_buffer("sees_appearance", torch.zeros(1))

    def forward(self, window: Tensor) -> Attended:
        return self.rate(self.change(window), self.sees_appearance)

    def rate(self, described: Tensor, sees_appearance: Tensor) -> Attended:
        """From what `change` gave. `sees_appearance` is 0 or 1, for each clip or for all."""
        is_motion = torch.arange(self.change.width, device=described.device) < self.change.motion_width
        gain = torch.where(is_motion, 1.0, sees_appearance.view(-1, 1, 1, 1, 1)) / self.spread
        return super().forward((described - self.usual) * gain)


class AttentionNetwork(nn.Module):
    """Whole uint8 clips (batch, steps, height, width, 3) to class logits."""

    def __init__(self, settings: AttentionSettings, classes: int = 2) -> None:
        super().__init__()
        self.encoder = Encoder(settings)
        self.head = (ChangeHead if settings.change_lags else TemporalHead)(settings, self.encoder.width, classes)

    def forward(self, clips: Tensor) -> Attended:
        features = self.encoder.features(clips.flatten(0, 1))
        return self.head(features.unflatten(0, clips.shape[:2]))
