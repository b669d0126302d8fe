import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rhexis.eval.phantom.scene import LONGEST_S, Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream import read_frames

SMALL = (160, 120)


def test_a_seed_gives_one_case():
    assert np.array_equal(Phantom(3, SMALL).render(5), Phantom(3, SMALL).render(5))
    assert not np.array_equal(Phantom(3, SMALL).render(5), Phantom(5, SMALL).render(5))


@pytest.mark.parametrize("seed", range(8))
def test_skill_changes_the_motion_and_never_the_look(seed):
    expert, novice = (Phantom(seed, SMALL, is_expert) for is_expert in (True, False))
    assert expert.truth(5).tips[0] != novice.truth(5).tips[0]
    novice.motion = expert.motion
    assert np.array_equal(novice.render(5), expert.render(5))


def test_the_classes_differ_and_overlap():
    cases = [Phantom(seed, (16, 12)) for seed in range(300)]
    assert 0.85 < roc_auc_score([case.expert for case in cases], [-case.path_length_mm(7) for case in cases]) < 0.98
    assert 12 < min(case.duration_s for case in cases) < max(case.duration_s for case in cases) < LONGEST_S


@pytest.mark.parametrize("seed", range(12))
def test_the_drawn_instrument_ends_at_the_true_tip_and_passes_through_the_incision(seed):
    phantom, mask = Phantom(seed), np.zeros((480, 640), np.uint8)
    time_s = phantom.duration_s - 3
    phantom.render(time_s, mask)
    truth = phantom.truth(time_s)
    view = truth.limbus.long / 11.7 * np.exp(1j * truth.limbus.angle_rad)
    mouth = complex(truth.limbus.x, truth.limbus.y) + 1.15 * view * phantom.motion.incision
    rows, columns = np.nonzero(mask > 100)
    # Turned so that the shaft lies along the real axis from the tip, in millimetres.
    drawn = (columns + 1j * rows - truth.tips[0]) / np.exp(1j * np.angle(mouth - truth.tips[0])) / abs(view)
    shaft = drawn[(abs(drawn.imag) < 0.8) & (drawn.real > -1)].real
    assert shaft.min() == pytest.approx(0, abs=0.1)
    assert shaft.max() > 0.9 * abs(mouth - truth.tips[0]) / abs(view)


@pytest.mark.parametrize("size_wh", [(320, 240), (1280, 720)])
def test_a_written_video_keeps_its_colours_and_rate(tmp_path, size_wh):
    write_video(tmp_path / "red.mp4", [np.full((*size_wh[::-1], 3), (200, 40, 40), np.uint8)] * 3, 59.94)
    last = list(read_frames(tmp_path / "red.mp4"))[-1]
    assert last.rgb.mean((0, 1)) == pytest.approx((200, 40, 40), abs=3)
    assert last.time == pytest.approx(2 / 59.94)
