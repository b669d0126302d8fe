"""Makes a few hundred real frames stand for many eyes, instruments and microscopes."""

from dataclasses import replace

import cv2
import numpy as np

from ..phantom.instruments import Steel, affine, draw_instrument
from ..phantom.motion import LIMBUS_MM
from .still import Still


def _centre(still: Still) -> complex:
    assert still.limbus
    return complex(still.limbus.x, still.limbus.y)


def _turn(rng: np.random.Generator) -> complex:
    return np.exp(2j * np.pi * rng.random())


def random_turn(rng: np.random.Generator) -> np.ndarray:
    """The 2x2 matrix of a rotation by any angle."""
    return affine(_turn(rng), 0j)[:, :2].astype(np.float32)


def _with_tips(still: Still, rgb: np.ndarray, cover: np.ndarray, tips: np.ndarray, rng: np.random.Generator) -> Still:
    """The still with new instruments on it, unless they hide one of its own tips."""
    height, width = cover.shape
    rows, columns = np.clip(np.imag(still.tips), 0, height - 1), np.clip(np.real(still.tips), 0, width - 1)
    if cover[rows.astype(int), columns.astype(int)].any():
        return still
    rgb = _fade_in_wound(still, rgb, tips, rng)
    return replace(still, rgb=rgb, instruments=np.maximum(still.instruments, cover), tips=np.append(still.tips, tips))


def _fade_in_wound(still: Still, rgb: np.ndarray, tips: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A shaft grows faint in the cornea's tunnel. Without this lesson, the network puts a second tip there."""
    assert still.limbus
    px_per_mm = still.limbus.long / LIMBUS_MM
    middle, reach = rng.uniform(0.3, 1.2) * px_per_mm, rng.uniform(0.7, 1.6) * px_per_mm
    if (np.abs(still.limbus.depth(np.real(tips), np.imag(tips)) - middle) < reach).any():
        return rgb
    height, width = rgb.shape[:2]
    depth = still.limbus.depth(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None])
    fade = (rng.uniform(0.2, 1) * np.clip(2 - 2 * np.abs(depth - middle) / reach, 0, 1)).astype(np.float32)
    return cv2.blendLinear(still.rgb, rgb, fade, 1 - fade)


def add_drawn_instrument(still: Still, rng: np.random.Generator) -> Still:
    assert still.limbus
    px_per_mm = still.limbus.long / LIMBUS_MM
    tip = _centre(still) + px_per_mm * 6 * rng.random() ** 0.8 * _turn(rng)
    rgb, cover = still.rgb.copy(), np.zeros_like(still.instruments)
    draw_instrument(rgb, tip, px_per_mm * _turn(rng), int(rng.integers(3)), Steel.draw(rng), rng.random() ** 2, cover)
    return _with_tips(still, rgb, cover, np.array([tip]), rng)


def add_real_instruments(still: Still, donor: Still, rng: np.random.Generator) -> Still:
    """Paste the donor's instruments, turned about the eye, so that each part keeps the kind of tissue behind it."""
    assert still.limbus and donor.limbus
    factor = still.limbus.long / donor.limbus.long * rng.uniform(0.85, 1.15) * _turn(rng)
    shift = _centre(still) + complex(*rng.normal(0, 0.06 * still.limbus.long, 2)) - factor * _centre(donor)
    height, width = still.instruments.shape
    moved = donor.warped(affine(factor, shift), (width, height))
    opacity = cv2.GaussianBlur(moved.instruments, (0, 0), rng.uniform(0.5, 1.2)) * np.float32(rng.uniform(0.8, 1) / 255)
    # Match the two lamps' colours, or the paste would stand out more than any real instrument.
    gains = (np.add(cv2.mean(still.rgb), 1) / np.add(cv2.mean(donor.rgb), 1)) ** 0.7
    rgb = cv2.blendLinear(cv2.transform(moved.rgb, np.diag(gains[:3])), still.rgb, opacity, 1 - opacity)
    return _with_tips(still, rgb, moved.instruments, moved.tips, rng)


def random_view(still: Still, side: int, rng: np.random.Generator) -> tuple[Still, np.ndarray]:
    """A square crop at any zoom, angle and handedness, and the mask of its pixels that come from the picture."""
    if still.limbus:
        limbus_px = np.clip(rng.lognormal(np.log(115), 0.27), 50, 210)
        still = still.scaled(limbus_px / still.limbus.long)
    height, width = still.instruments.shape
    focus = complex(rng.uniform(0, width), rng.uniform(0, height))
    if still.limbus and rng.random() < 0.85:
        focus = _centre(still) + complex(*rng.normal(0, 0.15 * side, 2))
        if len(still.tips) and rng.random() < 0.5:
            focus = (focus + rng.choice(still.tips)) / 2
        focus = complex(np.clip(focus.real, 0, width), np.clip(focus.imag, 0, height))
    # Upright views are kept common, as only they show the level black bars of a letterboxed picture.
    turn = _turn(rng) if rng.random() < 0.6 else 1j ** rng.integers(4)
    linear = affine(turn, 0j)[:, :2] @ np.diag([rng.choice([-1, 1]), rng.uniform(0.92, 1.08)])
    matrix = np.column_stack([linear, side / 2 - linear @ (focus.real, focus.imag)])
    return still.warped(matrix, (side, side)), cv2.warpAffine(np.ones_like(still.instruments), matrix, (side, side))


def random_lighting(still: Still, rng: np.random.Generator) -> np.ndarray:
    """The picture with another iris and red reflex, and under a lamp that may light little more than the eye."""
    if not (still.limbus and still.pupil):
        return still.rgb
    height, width = still.instruments.shape
    # The gains are smooth, so they are worked out at half the resolution.
    x, y = np.meshgrid(*(np.arange(0.5, side, 2, dtype=np.float32) for side in (width, height)))
    in_limbus, in_pupil = still.limbus.depth(x, y), still.pupil.depth(x, y)
    pupil = np.clip(0.5 + in_pupil / 2, 0, 1)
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
