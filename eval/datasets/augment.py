"""Makes a few hundred real frames stand for many eyes, lamps and cameras."""

import cv2
import numpy as np

from .still import Still


def random_lighting(still: Still, rng: np.random.Generator) -> np.ndarray:
    """The picture with another iris and red reflex, and under a lamp that may light little more than the eye."""
    if not (still.limbus and still.pupil):
        return still.rgb
    height, width = still.instruments.shape
    # The gains are smooth, so they are worked out at a quarter of the resolution.
    x, y = np.meshgrid(*(np.arange(1.5, side, 4, dtype=np.float32) for side in (width, height)))
    in_limbus, in_pupil = still.limbus.depth(x, y), still.pupil.depth(x, y)
    pupil = np.clip(0.5 + in_pupil / 4, 0, 1)
    iris = np.clip(0.5 + in_limbus / 8, 0, 1) * (1 - pupil)
    iris_gain = rng.normal(0.1, 0.45) + rng.normal(0.15, 0.2) * np.array([-0.3, 0.4, 1])
    pupil_gain = rng.normal(0.1, 0.35) + rng.normal(0.1, 0.3) * np.array([0, 0.8, 1])
    beyond_beam = np.maximum(0, -in_limbus / still.limbus.long - rng.uniform(0, 0.4))
    shadow = -(beyond_beam**2) * rng.uniform(0, 25) * (rng.random() < 0.6)
    gains = np.exp(iris[..., None] * iris_gain + pupil[..., None] * pupil_gain + shadow[..., None])
    return cv2.multiply(still.rgb, cv2.resize(gains.astype(np.float32), (width, height)), dtype=cv2.CV_8U)


def random_camera(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another lamp, white balance, focus, sensor and codec."""
    height, width = rgb.shape[:2]
    mean = np.array(cv2.mean(rgb, (rgb[..., 0] > 30).view(np.uint8))[:3]) + 1
    balance = (mean.mean() / mean) ** rng.uniform(-0.2, 1.1) * rng.lognormal(0, 0.07, 3)
    saturation, contrast = rng.lognormal(0, 0.3), rng.lognormal(0.05, 0.25)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.03, (3, 3))
    matrix = rng.lognormal(0.1, 0.25) * mixing * balance
    rgb = cv2.transform(rgb, np.column_stack([contrast * matrix, (1 - contrast) * matrix @ mean]))
    rgb = cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.22)).astype(np.uint8))
    if rng.random() < 0.5:
        light = rng.lognormal(0, rng.uniform(0.1, 0.45), (4, 4))
        light[[0, 0, -1, -1], [0, -1, 0, -1]] *= rng.random()
        light = cv2.resize(cv2.convertScaleAbs(light, alpha=100), (width, height), interpolation=cv2.INTER_CUBIC)
        rgb = cv2.multiply(rgb, cv2.merge([light] * 3), scale=0.01)
    for _ in range(rng.poisson(0.7)):
        centre, axes = rng.integers(0, (width, height)).tolist(), rng.integers(1, (6, 3)).tolist()
        cv2.ellipse(rgb, centre, axes, rng.uniform(0, 180), 0, 360, (255, 252, 245), cv2.FILLED, cv2.LINE_AA)
    if rng.random() < 0.3:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.3, 1.1))
    if rng.random() < 0.3:
        grain = rng.integers(0, 256, rgb.shape, np.uint8)
        weight = rng.uniform(0, 0.08)
        rgb = cv2.addWeighted(rgb, 1, grain, weight, -128 * weight)
    if rng.random() < 0.25:
        encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        rgb = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return rgb
