import numpy as np
import pytest

from rhexis.eval.datasets.annotations.meaning import Silhouette
from rhexis.eval.datasets.keypoints import Posed, augmented, mirrored_order
from rhexis.eval.datasets.pasting import add_drawn_instrument, add_real_instruments, add_silhouette
from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.eval.datasets.tip_batches import target_maps
from rhexis.eval.datasets.views import random_view
from rhexis.eval.train.held_out import matched_errors
from rhexis.stream.engine.outline import fit_outline

ROD = Silhouette([np.array([-0.02j, 0.02j, 2 + 0.03j, 2 - 0.03j])], 0j)


@pytest.mark.parametrize("seed", range(12))
def test_labels_follow_the_picture_through_any_view_and_pasting(seed):
    rng = np.random.default_rng(seed)
    (still,), (donor,) = phantom_stills(seed, 1), phantom_stills(seed + 100, 1)
    view = still.warped(random_view(still, 224, 154 if seed % 2 else None, rng), (224, 224))
    view = add_drawn_instrument(add_silhouette(add_real_instruments(view, donor, rng), ROD, rng), rng)
    rows, columns = np.nonzero(view.instruments > 20)
    for tip in view.tips:
        if 0 <= tip.real < 223 and 0 <= tip.imag < 223 and view.rgb[round(tip.imag), round(tip.real)].any():
            assert np.abs(columns + 1j * rows - tip).min() < 0.06 * view.limbus.long
    assert view.pupil.long / view.limbus.long == pytest.approx(still.pupil.long / still.limbus.long, rel=0.09)


def test_target_maps_decode_to_their_labels():
    (still,) = phantom_stills(1, 1)
    inside = target_maps(still, np.ones_like(still.instruments))[1].clip(1e-6, 1 - 1e-6)
    limbus = fit_outline(np.log(inside / (1 - inside))).mapped(np.array([[4, 0, 1.5], [0, 4, 1.5]]))
    assert limbus[:4] == pytest.approx(still.limbus[:4], abs=0.2)


@pytest.mark.parametrize(
    ("names", "order"),
    [(["tip"], [0]), (["a", "b"], None), (["Left", "base", "right"], [2, 1, 0]), (["left_a", "right_b"], None)],
)
def test_only_names_that_say_their_side_are_mirrored(names, order):
    assert mirrored_order(names) == order


@pytest.mark.parametrize("seed", range(8))
def test_a_named_heatmap_follows_its_point_and_left_stays_on_the_left(seed):
    picture = np.zeros((192, 256, 3), np.uint8)
    picture[98:103, 78:83] = picture[88:93, 168:173] = 255
    posed = Posed(picture, (512, 384), np.array([160.5 + 200.5j, 340.5 + 180.5j, np.nan]))
    rgb, maps = augmented(posed, [1, 0, 2], np.random.default_rng(seed))
    left, right = (4 * np.array(np.unravel_index(heat.argmax(), heat.shape)) + 2 for heat in maps[:2])
    assert left[1] < right[1]
    assert all(rgb[row - 2 : row + 2, column - 2 : column + 2].max() > 150 for row, column in (left, right))
    assert not maps[2].any()


def test_one_detection_finds_one_tip_at_most():
    assert matched_errors(np.array([0j, 3]), np.array([2 + 0j, 50]), 5) == [1]
    assert matched_errors(np.array([0j]), np.empty(0, complex), 5) == []
