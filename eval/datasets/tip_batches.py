"""Training batches for the tracker: augmented crops with their target maps."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ...models.hrnet import STRIDE
from ...models.tracker import INSTRUMENT, LIMBUS, PUPIL, TIPS, cell_centres
from .augment import add_drawn_instrument, add_real_instruments, random_camera, random_lighting, random_view
from .clutter import add_clutter
from .simulated import eyeless_still
from .still import Still

STORED_LIMBUS_PX = 170
TIP_SIGMA_PX = 1.25 * STRIDE
EDGE_SOFTNESS_PX = 1.5
PHANTOM_SHARE, EYELESS_SHARE = 0.25, 0.03
DOUBTFUL_WEIGHT = 0.7
FEW_FRAMES = 10


class TipBatches:
    def __init__(self, real: Iterable[Still], crop: int) -> None:
        self.real = [still.scaled(STORED_LIMBUS_PX / still.limbus.long) for still in real if still.limbus]
        self.phantom: list[Still] = []
        self.clutter_share = 0.0
        self._crop = crop
        self._donors = [still for still in self.real if len(still.tips)]
        # Frames of one surgery look alike, so a surgery counts by the root of its number of frames.
        frames = Counter(still.surgery for still in self.real)
        chances = np.array([max(frames[still.surgery], FEW_FRAMES) ** -0.5 for still in self.real])
        self._chances = chances / chances.sum()

    def draw(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pictures, target maps, and the weight of each target cell."""
        pictures, targets, weights = zip(*(self._sample(rng) for _ in range(count)), strict=True)
        return np.stack(pictures), np.stack(targets), np.stack(weights)

    def _sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        still, seen = random_view(self._choose(rng), self._crop, rng)
        targets = target_maps(still)
        weights = np.ones_like(targets)
        # The eye goes on beyond the picture's edge, where the network cannot know its outline.
        weights[[LIMBUS, PUPIL]] = _cell_means(seen) > 0.5
        weights[PUPIL] *= still.pupil is not None or still.limbus is None
        weights *= DOUBTFUL_WEIGHT if still.doubtful else 1
        rgb = random_lighting(still, rng) if rng.random() < 0.5 else still.rgb
        return random_camera(rgb, rng) * seen[..., None], targets, weights

    def _choose(self, rng: np.random.Generator) -> Still:
        kind = rng.random()
        if kind < EYELESS_SHARE:
            return eyeless_still(rng)
        if kind < EYELESS_SHARE + PHANTOM_SHARE:
            return self.phantom[rng.integers(len(self.phantom))]
        still = self.real[rng.choice(len(self.real), p=self._chances)]
        if self.clutter_share and rng.random() < self.clutter_share:
            still = add_clutter(still, rng)
        if self._donors and rng.random() < 0.5:
            still = add_real_instruments(still, self._donors[rng.integers(len(self._donors))], rng)
        return add_drawn_instrument(still, rng) if rng.random() < 0.35 else still


def target_maps(still: Still) -> np.ndarray:
    height, width = still.instruments.shape
    x, y = np.meshgrid(cell_centres(width // STRIDE).numpy(), cell_centres(height // STRIDE).numpy())
    maps = np.zeros((4, *x.shape), np.float32)
    for tip in still.tips:
        row, column = round(tip.imag), round(tip.real)
        # A tip that the picture's edge has cut off is black, and no target.
        if 0 <= row < height and 0 <= column < width and still.rgb[row, column].any():
            maps[TIPS] = np.maximum(maps[TIPS], np.exp(-(np.abs(x + 1j * y - tip) ** 2) / (2 * TIP_SIGMA_PX**2)))
    for channel, ellipse in ((LIMBUS, still.limbus), (PUPIL, still.pupil)):
        if ellipse:
            # A soft edge makes the logits linear in distance, so the outline can be read between cells.
            maps[channel] = 0.5 + 0.5 * np.tanh(ellipse.depth(x, y) / (2 * EDGE_SOFTNESS_PX))
    maps[INSTRUMENT] = _cell_means(still.instruments) / 255
    return maps


def _cell_means(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape
    return pixels.reshape(height // STRIDE, STRIDE, width // STRIDE, STRIDE).mean((1, 3))
