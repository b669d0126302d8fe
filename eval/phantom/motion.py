"""How the simulated surgeon moves. All of skill is here; nothing here decides how the case looks."""

from dataclasses import dataclass

import numpy as np

RATE_HZ = 240
LIMBUS_MM = 11.7
INCISION_RADIUS_MM = 5.7
# Far enough out for the instrument to be beyond any field of view.
PARKED_RADIUS_MM = 30.0
CYSTOTOME, FORCEPS = 0, 1


@dataclass(frozen=True)
class Motion:
    """Samples at RATE_HZ, in millimetres from the limbus's centre. Points are complex, x + iy."""

    incision: complex
    intended: np.ndarray  # the tip without tremor
    tip: np.ndarray
    instrument: np.ndarray
    jaws: np.ndarray  # 0 closed, 1 open
    tear_radius: float
    tear_start: float
    torn: np.ndarray  # signed angle of the tear so far
    eye_shift: np.ndarray  # how far the instrument drags the eye

    @property
    def duration_s(self) -> float:
        return (len(self.tip) - 1) / RATE_HZ


def band_noise(rng: np.random.Generator, count: int, low_hz: float, high_hz: float) -> np.ndarray:
    """Complex noise of unit mean square at RATE_HZ, with no power outside the band."""
    length = 2 ** int(np.ceil(np.log2(max(count, 2 * RATE_HZ / low_hz))))
    frequency = np.abs(np.fft.fftfreq(length, 1 / RATE_HZ))
    band = np.flatnonzero((frequency >= low_hz) & (frequency <= high_hz))
    spectrum = np.zeros(length, complex)
    spectrum[band] = (rng.normal(size=len(band)) + 1j * rng.normal(size=len(band))) / frequency[band]
    noise = np.fft.ifft(spectrum)
    return noise[:count] / np.sqrt(np.mean(np.abs(noise) ** 2))


class _Script:
    """Strings minimum-jerk strokes together."""

    def __init__(self, tip: complex, instrument: int) -> None:
        self.tip, self.instrument, self.jaws, self.torn = tip, instrument, 0.0, 0.0
        self.strokes: list[np.ndarray] = []

    def stroke(self, seconds: float, to: complex | None = None, jaws: float | None = None, turn: float = 0) -> None:
        """Go straight `to` a point, or tear by `turn` radians round the centre, or hold still."""
        time = np.linspace(0, 1, max(2, round(seconds * RATE_HZ)) + 1)[1:]
        done = time**3 * (10 - 15 * time + 6 * time**2)
        tip = self.tip * np.exp(1j * turn * done) if to is None else self.tip + (to - self.tip) * done
        opening = self.jaws + (0 if jaws is None else jaws - self.jaws) * done
        torn = self.torn + turn * done
        self.strokes.append(np.stack([tip, np.full(len(time), self.instrument), opening, torn]))
        self.tip, self.jaws, self.torn = tip[-1], opening[-1], torn[-1]

    def reach(self, to: complex, speed_mm_s: float, jaws: float | None = None) -> None:
        self.stroke(0.25 + abs(to - self.tip) / speed_mm_s, to, jaws)


def plan_motion(rng: np.random.Generator, expert: bool, incision_angle: float) -> Motion:
    """One capsulorhexis. Ability is normal about each class's mean, so a good novice beats a poor expert."""
    ability = rng.normal(1.4 if expert else -1.4)
    clumsiness = 1 / (1 + np.exp(0.9 * ability))

    def trait(deft: float, clumsy: float) -> float:
        return (deft + (clumsy - deft) * clumsiness) * rng.lognormal(0, 0.12)

    def near(point: complex, spread_mm: float) -> complex:
        return point + complex(*rng.normal(0, spread_mm, 2))

    grasps = max(3, round(trait(3.5, 8)))
    tear_speed, reach_speed = trait(2.3, 1.6), trait(4.0, 4.8)
    hesitation_s, miss_chance = trait(0.1, 0.6), min(0.7, trait(0.05, 0.6))
    wobble_mm, tremor_mm, drag = trait(0.02, 0.22), trait(0.008, 0.04), trait(0.03, 0.15)

    outward = np.exp(1j * incision_angle)
    incision = INCISION_RADIUS_MM * outward
    radius, start, direction = rng.uniform(2.3, 2.8), rng.uniform(0, 2 * np.pi), rng.choice([-1, 1])
    opener, tearer = [(CYSTOTOME, FORCEPS), (FORCEPS, FORCEPS), (CYSTOTOME, CYSTOTOME)][
        rng.choice(3, p=[0.5, 0.3, 0.2])
    ]

    script = _Script(incision, opener)
    script.reach(near(0, 0.3), reach_speed)
    script.stroke(0.2 + hesitation_s)
    script.reach(radius * np.exp(1j * start), tear_speed)
    if tearer != opener:
        script.reach(incision, reach_speed)
        script.stroke(0.7, PARKED_RADIUS_MM * outward)
        script.instrument = tearer
        script.stroke(rng.uniform(0.2, 1.0))
        script.stroke(0.9, incision)
    for turn in 2 * np.pi * direction * rng.dirichlet(np.full(grasps, 12)):
        edge = radius * np.exp(1j * (start + script.torn))
        script.reach(near(0.65 * edge, 0.3), reach_speed, jaws=1)
        for _ in range(min(3, rng.geometric(1 - miss_chance) - 1)):
            script.reach(near(edge, 0.35), reach_speed, jaws=0)
            script.reach(near(0.65 * edge, 0.4), reach_speed, jaws=1)
        script.stroke(0.05 + rng.exponential(hesitation_s))
        script.reach(edge, reach_speed, jaws=0)
        script.stroke(0.3 + abs(turn) * radius / tear_speed, turn=turn)
    script.reach(near(0, 0.4), reach_speed)
    script.reach(incision, reach_speed)

    planned, instrument, jaws, torn = np.concatenate(script.strokes, axis=1)
    count = len(planned)
    # The wound steadies the instrument: the hand's errors grow with the length inside the eye.
    depth = np.clip(((incision - planned) / outward).real / 3, 0, 1)
    intended = planned + wobble_mm * depth * band_noise(rng, count, 0.6, 2.2)
    return Motion(
        incision=incision,
        intended=intended,
        tip=intended + tremor_mm * band_noise(rng, count, 8, 12),
        instrument=instrument.real.astype(int),
        jaws=jaws.real,
        tear_radius=radius,
        tear_start=start,
        torn=torn.real,
        eye_shift=drag * depth * intended,
    )
