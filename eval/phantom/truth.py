"""A phantom's true measures: the engine's definitions, on the tip without tremor and a faultless eye."""

import numpy as np

from ...configs import MeasureSettings
from ...stream.engine.geometry import Tip
from ...stream.engine.measures import Measures, measure
from ...stream.engine.track import Track, TrackedFrame
from ...stream.engine.trajectory import WOUND_MM
from .motion import LIMBUS_MM, RATE_HZ
from .scene import Phantom

EVERY = 4


def true_measures(phantom: Phantom, settings: MeasureSettings) -> Measures:
    rows = []
    for index, tip_mm in enumerate(phantom.motion.intended[::EVERY]):
        time_s = index * EVERY / RATE_HZ
        limbus = phantom.truth(time_s).limbus
        tip = complex(limbus.x, limbus.y) + tip_mm * limbus.long / LIMBUS_MM * np.exp(1j * limbus.angle_rad)
        rows.append(TrackedFrame(index, time_s, phantom.size_wh, limbus, None, {1: Tip(tip.real, tip.imag, 1)}).row())
    measures = measure(Track(np.array(rows)), 0, phantom.duration_s, settings)
    # The path needs no definition but geometry, so it is not taken from the engine.
    measures["path_length_mm"] = round(phantom.path_length_mm(LIMBUS_MM / 2 - WOUND_MM), 2)
    return measures
