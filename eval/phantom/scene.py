"""A whole simulated case: the eye, the motion, the microscope, and the truth about each frame."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from ...stream.engine.geometry import Ellipse
from .anatomy import Anatomy, paint_eye
from .instruments import PROBE, Steel, affine, draw_instrument
from .motion import LIMBUS_MM, RATE_HZ, band_noise, plan_motion

# The camera's moves are drawn for this long whatever the case's length, so that they cannot depend on skill.
LONGEST_S = 130
NOISE_MARGIN = 64

# The expert and the novice of a seed share their eye.
_painted_eye = lru_cache(maxsize=2)(paint_eye)


@dataclass(frozen=True)
class Truth:
    """What one frame shows, in its pixels. The working tip comes first, and may lie outside the picture."""

    tips: list[complex]
    limbus: Ellipse
    pupil: Ellipse
    jaws: float


@cache
def _noise(width: int, height: int) -> np.ndarray:
    """Sensor noise about 128, with a deviation of 32. Frames take random cuts, as fresh noise is slow to draw."""
    shape = (height + NOISE_MARGIN, width + NOISE_MARGIN, 3)
    return np.random.default_rng(0).normal(128, 32, shape).clip(0, 255).round().astype(np.uint8)


class Phantom:
    """A seeded case. The seed alone fixes the look; `expert`, by default true for even seeds, changes the motion."""

    def __init__(self, seed: int, size_wh: tuple[int, int] = (640, 480), expert: bool | None = None) -> None:
        self.seed, self.size_wh = seed, size_wh
        self.expert = seed % 2 == 0 if expert is None else expert
        look = np.random.default_rng([seed, 0])
        self._anatomy, self._steel = Anatomy.draw(look), Steel.draw(look)
        incision_angle = look.uniform(0, 2 * np.pi)
        self.motion = plan_motion(np.random.default_rng([seed, 1, self.expert]), self.expert, incision_angle)

        width, height = size_wh
        self._px_per_mm = look.uniform(0.5, 0.8) * height / LIMBUS_MM
        roll = np.exp(1j * (look.normal(0, 0.3) + np.pi * look.integers(2)))
        self._rest = complex(width - 1, height - 1) / 2 + complex(*look.normal(0, 0.035 * height, 2))
        count = LONGEST_S * RATE_HZ
        zoom = np.exp(look.uniform(0, 0.09) * np.real(band_noise(look, count, 0.02, 0.12)))
        self._view = self._px_per_mm * roll * zoom
        self._drift = look.uniform(0.15, 0.7) * band_noise(look, count, 0.03, 0.8)
        self._blur_mm = look.uniform(0.012, 0.04) * np.exp(0.6 * np.real(band_noise(look, count, 0.05, 0.3)))

        # A second instrument steadies the eye through a side port in some cases.
        self._side_port = np.exp(1j * (incision_angle + look.choice([-1, 1]) * look.uniform(1.1, 1.9)))
        self._probe_tip = self._side_port * look.uniform(4.3, 5.4) if look.random() < 0.3 else None
        self._bubbles = [
            (look.uniform(0.5, 4.5) * np.exp(2j * np.pi * look.random()), look.uniform(0.12, 0.5), look.normal(0, 0.02))
            for _ in range(look.integers(5))
        ]
        glare = complex(*look.normal(0, 1.1, 2))
        self._glares = [
            (glare + complex(*look.normal(0, 0.4, 2)), look.uniform(0.08, 0.24)) for _ in range(look.integers(1, 4))
        ]
        self._noise_level = look.uniform(1, 5)
        x, y = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in size_wh))
        vignette = np.exp(-(look.uniform(0, 1.1) ** 2) * (x**2 + y**2))
        gains = look.uniform(0.75, 1.15) * look.uniform(0.95, 1.05, 3)
        self._light = cv2.merge([cv2.convertScaleAbs(vignette, alpha=128 * gain) for gain in gains])

    @property
    def duration_s(self) -> float:
        return self.motion.duration_s

    def times(self, fps: float) -> np.ndarray:
        return np.arange(int(self.duration_s * fps) + 1) / fps

    def path_length_mm(self, within_mm: float) -> float:
        """The true path of the working tip, without tremor, while it is this near the limbus's centre."""
        intended = self.motion.intended
        return float(np.abs(np.diff(intended))[np.abs(intended[1:]) <= within_mm].sum())

    def truth(self, time_s: float) -> Truth:
        now, view, centre = self._pose(time_s)
        tips = [self.motion.tip[now], *([] if self._probe_tip is None else [self._probe_tip])]
        scale, angle = abs(view), float(np.angle(view))
        pupil, pupil_px = centre + view * self._anatomy.pupil_centre, scale * self._anatomy.pupil_diameter
        return Truth(
            [centre + view * tip for tip in tips],
            Ellipse(centre.real, centre.imag, scale * LIMBUS_MM, scale * self._anatomy.limbus_short, angle),
            Ellipse(pupil.real, pupil.imag, pupil_px, pupil_px, 0.0),
            float(self.motion.jaws[now]),
        )

    def render(self, time_s: float, mask: np.ndarray | None = None) -> np.ndarray:
        """The RGB frame at this time. The instruments' coverage is drawn into `mask`."""
        now, view, centre = self._pose(time_s)
        motion, scale = self.motion, abs(view)
        eye = _painted_eye(self._anatomy, self._px_per_mm)
        factor = view / self._px_per_mm
        to_picture = affine(factor, centre - factor * (len(eye) // 2) * (1 + 1j))
        picture = cv2.warpAffine(eye, to_picture, self.size_wh, borderMode=cv2.BORDER_REPLICATE)

        def fixed_point(points_mm: np.ndarray) -> np.ndarray:
            pixels = 16 * (centre + view * points_mm)
            return np.stack([pixels.real, pixels.imag], -1).round().astype(np.int32)

        def circle(onto: np.ndarray, at_mm: complex, radius_mm: float, colour: tuple[int, ...], width: int) -> None:
            at = fixed_point(np.array(at_mm)).tolist()
            cv2.circle(onto, at, round(16 * radius_mm * scale), colour, width, cv2.LINE_AA, 4)

        faint, stroke = picture.copy(), max(1, round(0.06 * scale))
        edge = motion.tear_radius * np.exp(1j * (motion.tear_start + np.linspace(0, motion.torn[now], 48)))
        cv2.polylines(faint, [fixed_point(edge)], False, (60, 22, 18), stroke, cv2.LINE_AA, 4)
        for start, radius, turn_rate in self._bubbles:
            at = start * np.exp(1j * turn_rate * time_s)
            circle(faint, at, radius, (10, 5, 5), 2 * stroke)
            circle(faint, at + 0.3 * radius, 0.2 * radius, (255, 255, 255), cv2.FILLED)
        picture = cv2.addWeighted(picture, 0.55, faint, 0.45, 0)

        if self._probe_tip is not None:
            draw_instrument(
                picture, centre + view * self._probe_tip, view * self._side_port, PROBE, self._steel, 0, mask
            )
        # The shaft pivots in the wound's outer mouth; outside the eye it is simply drawn straight back.
        tip, mouth = motion.tip[now], 1.15 * motion.incision
        shaft = mouth - tip if abs(tip) < abs(motion.incision) else mouth
        kind, jaws = motion.instrument[now], motion.jaws[now]
        draw_instrument(picture, centre + view * tip, view * shaft / abs(shaft), kind, self._steel, jaws, mask)

        picture = cv2.multiply(picture, self._light, scale=1 / 128)
        for at, radius in self._glares:
            # The lamp's reflection moves about half as far as the eye.
            circle(picture, at - 0.5 * (centre - self._rest) / view, radius, (255, 252, 245), cv2.FILLED)
        picture = cv2.GaussianBlur(picture, (0, 0), self._blur_mm[now] * scale)
        width, height = self.size_wh
        left, top = np.random.default_rng([self.seed, 2, now]).integers(NOISE_MARGIN, size=2)
        weight = self._noise_level / 32
        return cv2.addWeighted(picture, 1, _noise(width, height)[top:, left:][:height, :width], weight, -128 * weight)

    def _pose(self, time_s: float) -> tuple[int, complex, complex]:
        """The motion's sample, and the factor and shift that take the eye's millimetres to pixels."""
        now = min(round(time_s * RATE_HZ), len(self.motion.tip) - 1)
        view = self._view[now]
        return now, view, self._rest + view * (self._drift[now] + self.motion.eye_shift[now])
