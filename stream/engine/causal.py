"""The engine's causal stage: takes frames in order, and gives identities and windows."""

from dataclasses import dataclass

from ..bundle import Bundle
from .identities import Identities
from .perception import Percept
from .track import TrackedFrame
from .windows import RollingWindow, Sampler, Window


@dataclass(frozen=True)
class Arrival:
    """A frame that has been admitted, and awaits its percept."""

    index: int
    time_s: float
    size_wh: tuple[int, int]
    ticks: range

    @property
    def needs_encoding(self) -> bool:
        return bool(self.ticks)


class Engine:
    """Call `admit` and then `advance` for each frame, both in order. Perception may run ahead between the two."""

    def __init__(self, bundle: Bundle) -> None:
        skill = bundle.manifest.skill
        self._identities = Identities()
        self._sampler = skill and Sampler(skill.attention.rate_hz)
        self._window = skill and RollingWindow(skill.attention)

    def admit(self, index: int, time_s: float, size_wh: tuple[int, int]) -> Arrival:
        return Arrival(index, time_s, size_wh, self._sampler.ticks(time_s) if self._sampler else range(0))

    def advance(self, arrival: Arrival, percept: Percept) -> tuple[TrackedFrame, list[Window]]:
        """The frame's result, and the windows that it completes."""
        tips = self._identities.assign(arrival.time_s, percept)
        frame = TrackedFrame(arrival.index, arrival.time_s, arrival.size_wh, percept.limbus, percept.pupil, tips)
        if not (self._window and percept.encoding):
            return frame, []
        windows = (self._window.push(tick, arrival.time_s, percept.encoding) for tick in arrival.ticks)
        return frame, [window for window in windows if window]
