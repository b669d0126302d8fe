"""Interest points and their descriptors, on scenes whose motion is known."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, special

from rhexis.configs import load_settings
from rhexis.eval.baselines.descriptors import HOF, HOG, LENGTH, MBH_X, MBH_Y, describe
from rhexis.eval.baselines.harris import Harris
from rhexis.eval.baselines.interest import PointFinder
from rhexis.stream import Frame

SETTINGS = load_settings().interest_points.model_copy(update={"short_side": 96})
ROWS, COLUMNS = np.mgrid[:96, :128]


def corner(x, y=48):
    """Bright to the left of and above that place."""
    return 30 + 200 * special.ndtr((x - COLUMNS) / 0.7) * special.ndtr((y - ROWS) / 0.7)


def found(scene, seconds, fps=30, **changes):
    finder, windows = PointFinder(SETTINGS.model_copy(update=changes)), []
    for time_s in np.arange(0, seconds, 1 / fps):
        grey = scene(time_s).round().clip(0, 255).astype(np.uint8)
        windows += finder.push(Frame.from_rgb(np.dstack([grey] * 3), time_s))
    windows += finder.finish()
    return [np.vstack(part) for part in zip(*windows, strict=True)]


def texture(seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(96, 128)), (0, 0), 2)
    return (128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("fps", [25, 30, 59.94])
@pytest.mark.parametrize("turn_s", [1.0, 1.37])
def test_a_corner_that_reverses_is_found_at_that_place_and_time(fps, turn_s):
    places, descriptors = found(lambda time_s: corner(80 - 30 * abs(time_s - turn_s)), 2.5, fps)
    ((tick, x, y, _),) = places
    assert tick / SETTINGS.rate_hz == pytest.approx(turn_s, abs=0.01)
    # Smoothing moves a corner inwards.
    assert (x, y) == pytest.approx((78, 47), abs=2)
    assert descriptors.shape == (1, 553)


@pytest.mark.parametrize("fps", [25, 30, 59.94])
@pytest.mark.parametrize("speed", [0, 10, 30, 60])
def test_steady_motion_has_no_points(fps, speed):
    assert len(found(lambda time_s: corner(speed * (time_s - 1) + 60, 40 + speed * time_s / 5), 2, fps)[0]) == 0


def test_a_still_picture_with_sensor_noise_has_no_points():
    rng, ground = np.random.default_rng(0), texture()
    assert len(found(lambda _: ground + rng.normal(0, 3, ground.shape), 3)[0]) == 0


@pytest.mark.parametrize("seconds", [0.01, 0.5])
def test_a_video_shorter_than_the_filters_has_no_points(seconds):
    assert found(lambda time_s: corner(60 + 9 * np.sin(20 * time_s)), seconds)[1].shape == (0, LENGTH)


def test_the_peaks_are_those_of_laptevs_function_on_the_whole_volume():
    volume = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 2000, (50, 64, 64)), 2).astype(np.float32)
    deviations = np.sqrt([2, 1, 1])

    def blurred(values, deviations):
        return ndimage.gaussian_filter(values, deviations, radius=np.ceil(3 * deviations).astype(int), mode="mirror")

    gradients = np.stack(np.gradient(blurred(volume.astype(float), deviations)), -1) * deviations
    moments = blurred(gradients[..., :, None] * gradients[..., None, :], np.sqrt([4, 2, 2, 0, 0]))
    response = blurred(np.linalg.det(moments) - 0.005 * np.trace(moments, 0, 3, 4) ** 3, np.full(3, 0.5))
    is_peak = (response == ndimage.maximum_filter(response, 3)) & (response > 1)
    harris = Harris(SETTINGS)
    peaks = np.vstack([harris.push(picture) for picture in volume])
    ours = {
        tuple(row[[0, 2, 1]].round().astype(int)): row[3] for row in peaks if 10 <= min(row[1:3]) <= max(row[1:3]) < 54
    }
    theirs = {
        tuple(at): response[*at] ** (1 / 6) for at in np.argwhere(is_peak[15:35, 10:54, 10:54]) + np.array([15, 10, 10])
    }
    assert len(theirs) > 10
    assert ours == pytest.approx(theirs, rel=1e-3)


def swaying(time_s):
    return corner(64 + (4 + 2 * time_s) * np.sin(9 * time_s))


def test_windows_leave_no_seam():
    whole, cut = (found(swaying, 5, window_s=window_s) for window_s in (6, 1))
    assert len(whole[0]) >= 10
    assert all(np.array_equal(*pair) for pair in zip(whole, cut, strict=True))


def test_each_window_keeps_its_strongest_and_a_short_one_its_share():
    everything, top = (found(swaying, 5, window_s=2, top=top)[0] for top in (1000, 2))
    windows = everything[:, 0].round() // 59
    wanted = [np.sort(everything[windows == at, 3])[-count:] for at, count in enumerate((2, 2, 1))]
    assert sorted(top[:, 3]) == sorted(np.concatenate(wanted))


def described(scene):
    return describe([scene(tick) for tick in range(19)], np.array([[9, 64, 48]]))[0] / 255


@pytest.mark.parametrize(
    ("shift_xy", "wanted"), [((1, 0), 0), ((1, 1), 1), ((0, 2), 2), ((-2, 0), 4), ((1, -1), 7), ((0, 0), 8)]
)
def test_a_known_shift_fills_its_own_bin_of_flow(shift_xy, wanted):
    flow = described(lambda tick: np.roll(texture(), np.multiply(tick, shift_xy), (1, 0)))[HOF].reshape(9, 9)
    assert (flow[:, wanted] > 0.95 * flow.sum(1)).all()
    assert np.linalg.norm(flow) == pytest.approx(1, abs=0.01)


def test_a_boundary_between_two_motions_shows_where_it_lies():
    """The lower half moves right, so the flow's x rises downwards, in the middle row of cells."""
    descriptor = described(lambda tick: np.where(ROWS >= 48, np.roll(texture(1), tick, 1), texture()))
    across = descriptor[MBH_X].reshape(5, 5, 8)
    assert across[..., 2].sum() > 0.5 * across.sum()
    assert across[2].sum() > 2 * max(across[0].sum(), across[4].sum())
    turned = described(lambda tick: np.where(COLUMNS >= 64, np.roll(texture(1), tick, 0), texture()))
    assert turned[MBH_Y].reshape(25, 8).sum(0).argmax() == 0


def test_a_still_scene_has_no_boundary_and_an_edge_has_its_own_gradient():
    descriptor = described(lambda _: np.where(ROWS > 51, 200, 20).astype(np.uint8))
    assert not descriptor[MBH_X.start :].any()
    assert np.argwhere(descriptor[HOG].reshape(3, 3, 8)).tolist() == [[2, column, 2] for column in range(3)]
