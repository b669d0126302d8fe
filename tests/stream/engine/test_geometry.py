import numpy as np
import pytest

from rhexis.stream import Frame
from rhexis.stream.engine.geometry import Ellipse
from rhexis.stream.engine.letterbox import letterbox, to_source
from rhexis.stream.engine.outline import fit_outline
from rhexis.stream.engine.shaft import has_shaft

X, Y = np.meshgrid(np.arange(64.0), np.arange(48.0))


@pytest.mark.parametrize(
    ("matrix", "wanted"),
    [
        ([[2, 0, 1], [0, 2, 3]], (21, 43, 16, 8, 0.5)),
        ([[0, -1, 0], [1, 0, 0]], (-20, 10, 8, 4, 0.5 + np.pi / 2)),
        ([[-1, 0, 0], [0, 1, 0]], (-10, 20, 8, 4, np.pi - 0.5)),
    ],
)
def test_an_ellipse_follows_an_affine_map(matrix, wanted):
    assert Ellipse(10, 20, 8, 4, 0.5).mapped(np.array(matrix, float)) == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(30))
def test_an_outline_is_read_between_cells_even_when_partly_out_of_the_picture(seed):
    rng = np.random.default_rng(seed)
    long = rng.uniform(15, 44)
    eye = Ellipse(rng.uniform(24, 40), rng.uniform(6, 42), long, long * rng.uniform(0.8, 0.95), rng.uniform(0.1, 3))
    assert fit_outline(3 * eye.depth(X, Y)) == pytest.approx(eye, abs=0.06)


@pytest.mark.parametrize(
    ("instrument", "place", "wanted"),
    [
        ((np.abs(X - Y) < 1) & (X >= 20), 20 + 20j, True),
        ((np.abs(X - 30) < 1) & (Y >= 44), 30 + 44j, True),
        (np.hypot(X - 20, Y - 20) < 2, 20 + 20j, False),
        ((np.abs(X - 50) < 1) & (Y >= 20), 20 + 20j, False),
    ],
    ids=["shaft", "shaft that leaves the picture", "speck", "shaft elsewhere"],
)
def test_a_tip_needs_a_shaft(instrument, place, wanted):
    assert has_shaft(np.where(instrument, 5.0, -5.0).astype(np.float32), place, 30) == wanted


def test_a_stray_patch_does_not_move_the_outline():
    eye = Ellipse(36, 24, 30, 26, 1)
    logits = 3 * eye.depth(X, Y)
    logits[2:8, 2:8] = 5
    assert fit_outline(logits) == pytest.approx(eye, abs=0.06)


@pytest.mark.parametrize(
    "logits",
    [
        np.full(X.shape, -5.0),
        np.full(X.shape, 5.0),
        X - 30.5,
        8.5 - np.abs(X - 30),
        3 * Ellipse(32, 24, 50, 12, 0).depth(X, Y),
        0.05 * Ellipse(32, 24, 30, 30, 0).depth(X, Y),
        np.random.default_rng(0).normal(0, 5, X.shape),
    ],
    ids=["nothing", "everything", "half", "bar", "sliver", "unsure", "noise"],
)
def test_other_shapes_are_no_eye(logits):
    assert fit_outline(logits) is None


@pytest.mark.parametrize("size_wh", [(640, 480), (1920, 1080), (480, 640), (721, 541)])
def test_a_place_in_the_letterbox_maps_back_to_the_source(size_wh):
    rgb = np.zeros((*size_wh[::-1], 3), np.uint8)
    rgb[300:341, 200:241] = 255
    light = letterbox(Frame.from_rgb(rgb), (256, 192))[..., 1].astype(float)
    centroid = light.sum(0) @ np.arange(256), light.sum(1) @ np.arange(192), light.sum()
    assert to_source(size_wh, (256, 192)) @ centroid / light.sum() == pytest.approx((220, 320), abs=0.3)
