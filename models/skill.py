"""The two skill models, as one set of weights."""

from torch import nn

from ..configs import AttentionSettings, TcnSettings
from .attention import AttentionNetwork
from .tcn import Tcn

EXPERT = 1


class SkillNetworks(nn.Module):
    def __init__(self, attention: AttentionSettings, tcn: TcnSettings | None) -> None:
        super().__init__()
        self.attention = AttentionNetwork(attention)
        self.tcn = tcn and Tcn(tcn)
