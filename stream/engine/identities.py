"""Gives each tip the identity that it had in the frames before."""

from itertools import count

from .geometry import Tip
from .perception import Percept

MAX_TIPS = 3
MAX_GAP_S = 0.3
# In limbus diameters; 0.05 is about 0.6 mm.
REACH, REACH_PER_S, MAX_REACH = 0.05, 2.0, 0.17
SAME_INSTRUMENT = 0.09


class Identities:
    def __init__(self) -> None:
        self._last_seen: dict[int, tuple[float, complex]] = {}
        self._new_ids = count(1)

    def assign(self, time_s: float, percept: Percept) -> dict[int, Tip]:
        """Match in the eye's own coordinates, so that a pan moves no tip. Confident tips choose first."""
        self._last_seen = {key: seen for key, seen in self._last_seen.items() if time_s - seen[0] <= MAX_GAP_S}
        limbus = percept.limbus
        if limbus is None:
            return {}
        places = {
            tip: complex(tip.x - limbus.x, tip.y - limbus.y) / limbus.long for tip in percept.tips + percept.faint_tips
        }
        pairs = sorted(
            (tip in percept.faint_tips, abs(place - last_place), key, tip)
            for tip, place in places.items()
            for key, (last_s, last_place) in self._last_seen.items()
            if abs(place - last_place) <= min(REACH + REACH_PER_S * (time_s - last_s), MAX_REACH)
        )
        named: dict[int, Tip] = {}

        def is_free(tip: Tip) -> bool:
            # Open jaws can give two peaks.
            apart = all(abs(places[tip] - places[other]) > SAME_INSTRUMENT for other in named.values())
            return apart and len(named) < MAX_TIPS

        for _, _, key, tip in pairs:
            if key not in named and is_free(tip):
                named[key] = tip
        for tip in percept.tips:
            if is_free(tip):
                named[next(self._new_ids)] = tip
        self._last_seen |= {key: (time_s, places[tip]) for key, tip in named.items()}
        return named
