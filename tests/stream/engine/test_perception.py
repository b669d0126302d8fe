"""The shipped tracker, and the crop that follows the eye."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from rhexis.eval.phantom.scene import Phantom
from rhexis.stream import Frame, read_frames
from rhexis.stream.engine.causal import Engine
from rhexis.stream.engine.eye_crop import resampled
from rhexis.stream.engine.geometry import Ellipse
from rhexis.stream.engine.letterbox import letterbox
from rhexis.stream.engine.perception import Percept, TipFinder
from rhexis.stream.video import read_image

PHANTOM = Phantom(10, (640, 480))
RGB, TRUTH = PHANTOM.render(12), PHANTOM.truth(12)


@pytest.fixture(scope="module")
def finder(demo_networks):
    return TipFinder.of(demo_networks)


def found_in(finder, rgb, eye=None):
    frame = Frame.from_rgb(rgb)
    return finder.find(letterbox(frame, finder.settings.picture_wh), frame.size_wh, eye)


def assert_true(percept, shift=0j):
    tolerance = 0.02 * TRUTH.limbus.long
    assert min(abs(complex(tip.x, tip.y) - shift - TRUTH.tips[0]) for tip in percept.tips) < tolerance
    assert abs(complex(*percept.limbus[:2]) - shift - complex(*TRUTH.limbus[:2])) < tolerance
    assert percept.limbus.long == pytest.approx(TRUTH.limbus.long, rel=0.04)


@pytest.mark.parametrize(
    "eye",
    [None, TRUTH.limbus, TRUTH.limbus._replace(x=30), TRUTH.limbus._replace(long=90), Ellipse(-900, 5000, 99, 99, 0)],
    ids=["unknown", "right", "moved", "zoomed", "beyond the frame"],
)
def test_a_stale_place_of_the_eye_changes_nothing(finder, eye):
    assert_true(found_in(finder, RGB, eye))


@pytest.mark.parametrize(
    ("left", "top", "size_wh"), [(500, 100, (1280, 720)), (0, -150, (640, 330)), (0, 400, (640, 900))]
)
def test_an_eye_anywhere_in_any_frame_is_found_in_source_pixels(finder, left, top, size_wh):
    rgb = cv2.warpAffine(RGB, np.array([[1.0, 0, left], [0, 1, top]]), size_wh)
    assert_true(found_in(finder, rgb), complex(left, top))


def test_the_whole_frame_is_looked_at_on_a_grid_of_time_and_when_its_size_changes(demo_networks):
    engine, looked = Engine(demo_networks), []
    picture = letterbox(Frame.from_rgb(RGB), demo_networks.bundle.tracker.picture_wh)
    for index in range(40):
        size_wh = (640, 480) if index < 30 else (320, 240)
        arrival = engine.admit(index, index / 25, size_wh, lambda index=index: looked.append(index) or picture)
    assert looked == [0, 13, 25, 30, 38]
    assert arrival.eye.long == pytest.approx(TRUTH.limbus.long / 2, rel=0.05)


@pytest.mark.parametrize("step", [0.7, 1.5, 2.5, 5])
def test_a_view_at_any_scale_keeps_a_spot_in_its_place(step):
    x, y = np.meshgrid(np.arange(401), np.arange(333))
    spot = (255 * np.exp(-((x - 60.3) ** 2 + (y - 50.7) ** 2) / 50)).astype(np.uint8)
    view = resampled(spot, np.array([[step, 0, 11], [0, step, 7]]), (128, 128)).astype(float)
    centroid = np.array([view.sum(0) @ np.arange(128), view.sum(1) @ np.arange(128)]) / view.sum()
    assert step * centroid + (11, 7) == pytest.approx((60.3, 50.7), abs=0.1)


@pytest.mark.parametrize("size_wh", [(1, 1), (8, 8), (3000, 4), (4, 3000)])
def test_a_sliver_of_a_picture_has_no_eye(finder, size_wh):
    assert found_in(finder, cv2.resize(RGB, size_wh), TRUTH.limbus).limbus is None


def test_a_scene_of_other_surgery_has_no_eye_and_no_tip(finder, real_data):
    videos = sorted(real_data.parent.glob("jigsaws/Knot_Tying/video/*"))[::4]
    if not videos:
        pytest.skip("no JIGSAWS videos")
    for video in videos:
        for frame in islice(read_frames(video), 0, 500, 100):
            assert found_in(finder, frame.rgb) == Percept([], [], None, None)


@pytest.mark.parametrize("number", [730, 940, 1080])
def test_the_fine_texture_of_a_marking_ring_gives_no_wrong_eye(finder, real_data, number):
    rgb = read_image(real_data / f"cadis/Video24/Images/Video24_frame{number:06}.jpg").rgb
    limbus = found_in(finder, rgb).limbus
    assert limbus is None or limbus.long == pytest.approx(455, rel=0.05)


def test_catching_up_between_frames_changes_no_result_and_spares_each_frame_a_pass(demo_networks, clip):
    frames, results = list(islice(read_frames(clip), 60, 100)), []
    for is_idle_between in (False, True):
        engine, rows, passes = Engine(demo_networks), [], []
        finder = engine._finder
        engine._finder = replace(finder, network=lambda one, to=passes, net=finder.network: to.append(1) or net(one))
        for index, frame in enumerate(frames):
            picture = letterbox(frame, finder.settings.picture_wh)
            passes.clear()
            arrival = engine.admit(index, frame.time, frame.size_wh, lambda picture=picture: picture)
            rows.append((arrival.eye, engine.perceive(arrival, picture).tips))
            if is_idle_between:
                assert len(passes) == 1 + (index == 0)
                engine.catch_up()
        results.append(rows)
    assert results[0] == results[1]
    assert len({eye for eye, _ in results[0]}) == 3
