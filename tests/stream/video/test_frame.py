from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rhexis.stream import Frame, read_frames
from rhexis.stream.video import frame as frame_module

SIZES_WH = [(64, 48), (101, 77), (160, 120), (224, 224)]


def noise(seed=0):
    return np.random.default_rng(round(seed * 100)).integers(0, 256, (120, 160, 3), dtype=np.uint8)


@pytest.mark.parametrize("size_wh", SIZES_WH)
def test_resized_is_contiguous_rgb(record, scene, size_wh):
    rgb = next(read_frames(record())).resized(size_wh)
    assert (rgb.shape, rgb.dtype, rgb.flags.c_contiguous) == ((*size_wh[::-1], 3), np.uint8, True)
    assert scene.patch_colour(rgb) == pytest.approx(scene.RED, abs=2)


def test_resized_averages_areas():
    block_means = noise().reshape(30, 4, 40, 4, 3).mean((1, 3))
    assert np.abs(Frame.from_rgb(noise()).resized((40, 30)) - block_means).max() <= 2


def test_from_rgb_keeps_its_own_exact_copy():
    source = noise()
    frame = Frame.from_rgb(source, time=1.5)
    source[:] = 0
    frame.resized(frame.size_wh)[:] = 0
    assert (frame.time, frame.size_wh) == (1.5, (160, 120))
    assert np.array_equal(frame.rgb, noise())
    assert np.array_equal(Frame.from_rgb(noise()[::-1, 3:]).rgb, noise()[::-1, 3:])


@pytest.mark.parametrize("array", [noise()[..., 0], noise().astype(float), noise()[:0], np.zeros((4, 4, 4), np.uint8)])
def test_from_rgb_refuses_other_arrays(array):
    with pytest.raises(ValueError, match="expected height x width x 3 of uint8"):
        Frame.from_rgb(array)


def test_threads_give_identical_pixels_while_decoding_goes_on(record):
    def convert(frame):
        return b"".join(rgb.tobytes() for rgb in (*map(frame.resized, SIZES_WH), frame.rgb))

    path = record(times_s=np.arange(40) / 25, draw=noise)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(convert, read_frames(path))) == [convert(frame) for frame in read_frames(path)]


def test_alternating_sizes_reuse_their_scalers(record, monkeypatch):
    built, build = [], frame_module.VideoReformatter
    monkeypatch.setattr(frame_module, "VideoReformatter", lambda: built.append(1) or build())
    with ThreadPoolExecutor(1) as fresh_thread:
        list(fresh_thread.map(lambda frame: [frame.resized(size) for size in SIZES_WH], read_frames(record())))
    assert len(built) == len(SIZES_WH)
