"""What gives way on a machine that is too slow for its bundle: the tips first, and the skill window last."""

import math
from collections import deque

from .backlog import BEHIND

THINNED = "tips were not sought, to keep the skill window whole"
# A frame that has waited this long gets no tips, unless none have been shown for this long.
LATE_S, STARVED_S = 0.2, 0.3
# Of so many analysed frames, so many must follow a loss. One stall, however long, is not slowness.
RECENT, LOSSES = 30, 6


class Thinning:
    def __init__(self) -> None:
        self.is_too_slow = False
        self._analysed_at, self._has_lost = -math.inf, False
        self._losses: deque[bool] = deque(maxlen=RECENT)

    def skips(self, decoded_at: float, now: float) -> bool:
        return now - decoded_at > LATE_S and now - self._analysed_at < STARVED_S

    def dropped(self, reason: str) -> None:
        self._has_lost |= reason in (BEHIND, THINNED)

    def analysed(self, now: float) -> None:
        self._losses.append(self._has_lost)
        self._analysed_at, self._has_lost = now, False
        self.is_too_slow = sum(self._losses) >= (1 if self.is_too_slow else LOSSES)
