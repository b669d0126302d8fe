"""Training batches for the tracker: augmented views with their target maps."""

from collections import Counter

import cv2
import numpy as np

from ...models.hrnet import STRIDE
from ...models.tracker import INSTRUMENT, LIMBUS, PUPIL, TIPS, cell_centres
from ...stream.engine.eye_crop import SIDE
from .annotations.meaning import Silhouette
from .augment import random_camera, random_lighting
from .clutter import add_clutter
from .pasting import add_drawn_instrument, add_real_instruments, add_silhouette
from .simulated import eyeless_still
from .still import Still
from .views import random_view

TIP_SIGMA_PX = 1.25 * STRIDE
EDGE_SOFTNESS_PX = 1.5
PHANTOM_SHARE, EYELESS_SHARE, WHOLE_FRAME_SHARE = 0.14, 0.03, 0.16
PASTED_SHARE, SILHOUETTE_SHARE, DRAWN_SHARE = 0.45, 0.25, 0.12
DOUBTFUL_WEIGHT = 0.65  # both of a frame's chance to be drawn and of its loss
FEW_FRAMES = 10

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]


class TipBatches:
    """`eye_crop` is the side of the engine's crop, or 0 for a tracker that sees whole frames only."""

    def __init__(self, real: list[Still], silhouettes: list[Silhouette], phantom: list[Still], eye_crop: int) -> None:
        self._real, self._silhouettes, self._phantom = real, silhouettes, phantom
        self._limbus_px = eye_crop / SIDE
        self._donors = [s for s in real if len(s.tips) and s.limbus and s.knows_masks and not s.doubtful]
        self._chances, self._donor_chances = _chances(real), _chances(self._donors)

    def draw(self, rng: np.random.Generator, count: int, side: int, clutter_share: float) -> Batch:
        """Pictures, target maps, and the weight of each target cell."""
        pictures, targets, weights = zip(*(self._sample(rng, side, clutter_share) for _ in range(count)), strict=True)
        return np.stack(pictures), np.stack(targets), np.stack(weights)

    def _sample(self, rng: np.random.Generator, side: int, clutter_share: float) -> Batch:
        kind = rng.random()
        is_real = kind >= EYELESS_SHARE + PHANTOM_SHARE
        if is_real:
            whole = self._real[rng.choice(len(self._real), p=self._chances)]
        else:
            whole = eyeless_still(rng) if kind < EYELESS_SHARE else self._phantom[rng.integers(len(self._phantom))]
        matrix = random_view(whole, side, self._limbus_px if rng.random() > WHOLE_FRAME_SHARE else None, rng)
        still = whole.warped(matrix, (side, side))
        seen = cv2.warpAffine(np.ones_like(whole.instruments), matrix, (side, side))
        if is_real and still.limbus:
            still = self._busier(still, rng, clutter_share)

        targets = target_maps(still, seen)
        weights = np.ones_like(targets)
        # The eye goes on beyond the picture's edge, where the network cannot know its outline.
        weights[[LIMBUS, PUPIL]] = _cell_means(seen) > 0.5
        weights[PUPIL] *= still.pupil is not None or still.limbus is None
        weights[INSTRUMENT] *= still.knows_masks
        weights *= DOUBTFUL_WEIGHT if still.doubtful else 1
        rgb = random_lighting(still, rng) if rng.random() < 0.4 else still.rgb
        return cv2.copyTo(random_camera(rgb, rng), seen), targets, weights

    def _busier(self, still: Still, rng: np.random.Generator, clutter_share: float) -> Still:
        if rng.random() < clutter_share:
            still = add_clutter(still, rng)
        if self._donors and rng.random() < PASTED_SHARE:
            donor = self._donors[rng.choice(len(self._donors), p=self._donor_chances)]
            still = add_real_instruments(still, donor, rng)
        if self._silhouettes and rng.random() < SILHOUETTE_SHARE:
            return add_silhouette(still, self._silhouettes[rng.integers(len(self._silhouettes))], rng)
        return add_drawn_instrument(still, rng) if rng.random() < DRAWN_SHARE else still


def _chances(stills: list[Still]) -> np.ndarray:
    """Frames of one surgery look alike, so a surgery counts by the root of its number of frames."""
    frames = Counter(still.surgery for still in stills)
    chances = np.array([max(frames[still.surgery], FEW_FRAMES) ** -0.5 for still in stills])
    chances[[still.doubtful for still in stills]] *= DOUBTFUL_WEIGHT
    return chances / chances.sum()


def cell_places(size_wh: tuple[int, int]) -> np.ndarray:
    """x + iy of each cell's centre."""
    x, y = (cell_centres(side // STRIDE).numpy() for side in size_wh)
    return x + 1j * y[:, None]


def heatmap(cells: np.ndarray, tip: complex) -> np.ndarray:
    return np.exp(-(np.abs(cells - complex(tip)) ** 2) / (2 * TIP_SIGMA_PX**2))


def target_maps(still: Still, seen: np.ndarray) -> np.ndarray:
    """`seen` marks the pixels that come from the picture."""
    cells, (width, height) = cell_places(still.size_wh), still.size_wh
    maps = np.zeros((4, *cells.shape), np.float32)
    for tip in still.tips:
        row, column = round(tip.imag), round(tip.real)
        if 0 <= row < height and 0 <= column < width and seen[row, column]:
            maps[TIPS] = np.maximum(maps[TIPS], heatmap(cells, tip))
    for channel, ellipse in ((LIMBUS, still.limbus), (PUPIL, still.pupil)):
        if ellipse:
            # A soft edge makes the logits linear in distance, so the outline can be read between cells.
            maps[channel] = 0.5 + 0.5 * np.tanh(ellipse.depth(np.real(cells), np.imag(cells)) / (2 * EDGE_SOFTNESS_PX))
    maps[INSTRUMENT] = _cell_means(still.instruments * seen) / 255
    return maps


def _cell_means(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels.astype(np.float32), None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
