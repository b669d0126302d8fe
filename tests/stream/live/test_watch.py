import numpy as np
import pytest

from rhexis.eval.phantom.scene import Phantom
from rhexis.stream.live.watch import PictureWatch

PHANTOM = Phantom(3, (320, 240))


def faults(picture_at):
    watch = PictureWatch()
    return [watch.fault(picture_at(index), index / 60) for index in range(90)]


@pytest.mark.parametrize("repeats", [1, 2, 4])
def test_a_slow_camera_behind_a_fast_dongle_is_live(repeats):
    assert set(faults(lambda index: PHANTOM.render(index // repeats * repeats / 60))) == {None}


def test_a_still_scene_with_sensor_noise_is_live_and_so_is_a_dim_one():
    still, rng = PHANTOM.render(5), np.random.default_rng(0)
    for gain in (1, 0.2):
        noisy = np.clip(gain * still + rng.normal(0, 1, (90, *still.shape)), 0, 255).astype(np.uint8)
        assert set(faults(noisy.__getitem__)) == {None}


def test_a_no_signal_card_is_frozen_within_half_a_second():
    card = np.full((240, 320, 3), (0, 0, 200), np.uint8)
    assert set(faults(lambda _: card)[31:]) == {"the picture is frozen"}
