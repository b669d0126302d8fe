"""Gives each tip the identity that it had in the frames before."""

import math
from dataclasses import dataclass
from itertools import count

from .geometry import Tip
from .perception import Percept

# Two instruments, and room for one false peak.
MAX_TIPS = 3
MAX_GAP_S = 0.3
# Two tips that touch give one peak. The other's identity waits this long for them to part.
MAX_HIDDEN_S = 1.5
ESTABLISHED_S = 0.5
VELOCITY_MEMORY_S, MAX_COASTING_S = 0.1, 0.2
# In limbus diameters; 0.05 is about 0.6 mm.
REACH, REACH_PER_S, MAX_REACH = 0.05, 2.0, 0.17
SAME_INSTRUMENT = 0.09


@dataclass
class _Known:
    """In the eye's own coordinates, so that a pan moves no tip."""

    place: complex
    first_s: float
    seen_s: float
    accounted_s: float  # when it was last seen, or hidden by another tip
    velocity: complex = 0j

    @property
    def is_established(self) -> bool:
        return self.seen_s - self.first_s >= ESTABLISHED_S

    def reaches(self, place: complex, time_s: float) -> bool:
        return abs(place - self.place) <= min(REACH + REACH_PER_S * (time_s - self.seen_s), MAX_REACH)

    def expected(self, time_s: float) -> complex:
        return self.place + self.velocity * min(time_s - self.seen_s, MAX_COASTING_S)

    def move(self, place: complex, time_s: float) -> None:
        if (elapsed_s := time_s - self.seen_s) > 0:
            kept = math.exp(-elapsed_s / VELOCITY_MEMORY_S)
            self.velocity = kept * self.velocity + (1 - kept) * (place - self.place) / elapsed_s
        self.place, self.seen_s, self.accounted_s = place, time_s, time_s


class Identities:
    def __init__(self, first_id: int = 1) -> None:
        self._known: dict[int, _Known] = {}
        self._new_ids = count(first_id)

    def assign(self, time_s: float, percept: Percept) -> dict[int, Tip]:
        """Confident tips choose first, each the identity that was heading nearest to it."""
        self._known = {key: one for key, one in self._known.items() if time_s - one.accounted_s <= MAX_GAP_S}
        limbus = percept.limbus
        if limbus is None:
            return {}
        places = {
            tip: complex(tip.x - limbus.x, tip.y - limbus.y) / limbus.long for tip in percept.tips + percept.faint_tips
        }
        pairs = sorted(
            (tip in percept.faint_tips, abs(place - known.expected(time_s)), key, tip)
            for tip, place in places.items()
            for key, known in self._known.items()
            if known.reaches(place, time_s)
        )
        named: dict[int, Tip] = {}

        def is_apart(place: complex) -> bool:
            return all(abs(place - places[other]) > SAME_INSTRUMENT for other in named.values())

        for is_faint, _, key, tip in pairs:
            # Open jaws can give two peaks, so only an instrument that is already known may come close to another.
            may_touch = self._known[key].is_established and not is_faint and tip not in named.values()
            if key not in named and len(named) < MAX_TIPS and (may_touch or is_apart(places[tip])):
                named[key] = tip
        for tip in percept.tips:
            if len(named) < MAX_TIPS and is_apart(places[tip]):
                named[key := next(self._new_ids)] = tip
                self._known[key] = _Known(places[tip], time_s, time_s, time_s)
        for key, known in self._known.items():
            if key in named:
                known.move(places[named[key]], time_s)
            elif known.is_established and time_s - known.seen_s <= MAX_HIDDEN_S and not is_apart(known.place):
                known.accounted_s = time_s
        return named
