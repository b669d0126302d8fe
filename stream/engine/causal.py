"""The engine's causal stage: takes frames in order, and gives identities and windows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..bundle import Networks
from .appearance import UNKNOWN_APPEARANCE, AppearanceMeter, thumbnail_of
from .geometry import Ellipse
from .identities import MAX_TIPS, Identities
from .letterbox import overview
from .perception import Encoding, Percept, TipFinder
from .track import TrackedFrame
from .windows import RollingWindow, Sampler, Window

LOCATE_EVERY_S = 0.5


@dataclass(frozen=True)
class Arrival:
    """A frame that has been admitted, and awaits its percept."""

    index: int
    time_s: float
    size_wh: tuple[int, int]
    ticks: range
    eye: Ellipse | None  # where the last pass over a whole frame found it


class Engine:
    """Each frame goes through `admit`, `perceive` and `advance`. Only `perceive` may run ahead, on any thread."""

    def __init__(self, networks: Networks, first_index: int = 0) -> None:
        """`first_index` is above 0 where it takes over a case, whose identities must not be given out again."""
        attention = networks.bundle.manifest.attention
        self._networks, self._finder = networks, TipFinder.of(networks)
        self._eye: Ellipse | None = None
        self._located: tuple[int, tuple[int, int]] | None = None
        self._to_locate: tuple[np.ndarray, tuple[int, int]] | None = None
        self._meter = AppearanceMeter()
        self._identities = Identities(first_index * MAX_TIPS + 1)
        self._sampler = attention and Sampler(attention)
        self._window = attention and RollingWindow(attention)

    def admit(self, index: int, time_s: float, size_wh: tuple[int, int], picture: Callable[[], np.ndarray]) -> Arrival:
        """The letterboxed `picture` is asked for only on a fixed grid of the source's time, to locate the eye."""
        self.catch_up()
        slot = math.floor(time_s / LOCATE_EVERY_S), size_wh
        if self._finder.settings.eye_crop and slot != self._located:
            is_followed = self._eye and self._located == (slot[0] - 1, size_wh)
            self._to_locate, self._located = (picture(), size_wh), slot
            # While the eye is followed, its new place serves from the next frame on, and this one need not wait.
            if not is_followed:
                self.catch_up()
        return Arrival(index, time_s, size_wh, self._sampler.ticks(time_s) if self._sampler else range(0), self._eye)

    def catch_up(self) -> None:
        """Do now, between two frames, what the next would wait for. No result depends on whether this is called."""
        if self._to_locate:
            self._eye, self._to_locate = self._finder.whole(*self._to_locate).limbus, None

    def perceive(self, arrival: Arrival, picture: np.ndarray) -> Percept:
        percept = self._finder.find(picture, arrival.size_wh, arrival.eye, arrival.index)
        encoding = self._encode(picture) if arrival.ticks else None
        return replace(percept, encoding=encoding, thumbnail=thumbnail_of(picture, arrival.size_wh))

    def advance(self, arrival: Arrival, percept: Percept) -> tuple[TrackedFrame, list[Window]]:
        """The frame's result, and the windows that it completes."""
        tips = self._identities.assign(arrival.time_s, percept)
        appearance = UNKNOWN_APPEARANCE
        if percept.thumbnail is not None:
            appearance = self._meter.read(arrival.time_s, percept.thumbnail)
        frame = TrackedFrame(
            arrival.index, arrival.time_s, arrival.size_wh, percept.limbus, percept.pupil, tips, appearance
        )
        return frame, self._windows(arrival.ticks, arrival.time_s, percept.encoding) if percept.encoding else []

    def skim(self, time_s: float, picture: np.ndarray) -> list[Window]:
        """In place of all three, for a frame whose tips there is no time for."""
        ticks = self._sampler and self._sampler.ticks(time_s)
        return self._windows(ticks, time_s, self._encode(picture)) if ticks else []

    def _encode(self, picture: np.ndarray) -> Encoding:
        return Encoding(*self._networks.encode(overview(picture, self._finder.settings.size_wh)))

    def _windows(self, ticks: range, time_s: float, encoding: Encoding) -> list[Window]:
        assert self._window
        return [window for tick in ticks if (window := self._window.push(tick, time_s, encoding))]
