import numpy as np
import pytest
import torch
from safetensors.torch import load_model

from rhexis.configs import load_settings
from rhexis.models.skill import EXPERT, SkillNetworks
from rhexis.stream import analyze, read_frames
from rhexis.stream.case.tables import read_clips
from rhexis.stream.engine.letterbox import overview_of
from rhexis.stream.engine.perception import Encoding
from rhexis.stream.engine.windows import RollingWindow, Sampler

SETTINGS = load_settings().attention


def windows_of(times_s):
    sampler, rolling = Sampler(SETTINGS), RollingWindow(SETTINGS)
    pushed = (rolling.push(tick, t, Encoding(np.array(t), 0)) for t in times_s for tick in sampler.ticks(t))
    return [window for window in pushed if window]


@pytest.mark.parametrize("fps", [12, 25, 30, 50, 59.94, 240])
def test_clips_lie_on_one_grid_at_any_frame_rate(fps):
    clips = [window for window in windows_of(np.arange(0, 10, 1 / fps)) if window.is_clip]
    assert [clip.start_s for clip in clips] == pytest.approx(np.array([0, 32, 64]) / 14.75)
    for clip in clips:
        sampled_s = [float(encoding.features) for encoding in clip.encodings]
        assert sampled_s == pytest.approx(clip.start_s + np.arange(64) / 14.75, abs=max(1 / fps, 0.01))
        assert not clip.has_holes


def test_only_windows_that_span_a_gap_have_holes():
    times_s = np.arange(0, 20, 1 / 30)
    windows = windows_of(times_s[(times_s < 8) | (times_s > 9)])
    assert all(window.has_holes for window in windows if window.start_s < 8.8 and window.end_s > 8.1)
    assert not any(window.has_holes for window in windows if window.start_s > 9 or window.end_s < 7.9)


def test_the_cached_rolling_window_equals_pytorch_on_the_whole_clip(clip, tmp_path, demo_networks):
    bundle = demo_networks.bundle
    skill = SkillNetworks(bundle.manifest.skill.attention, bundle.manifest.skill.tcn).eval()
    load_model(skill, bundle.files["skill.safetensors"])
    pictures = [overview_of(frame, bundle.tracker) for frame in read_frames(clip)]
    sampled = np.stack([pictures[int(np.ceil(30 * (tick / 14.75 - 0.008)))] for tick in range(128)])
    with torch.no_grad():
        whole_clips = torch.from_numpy(np.stack([sampled[first : first + 64] for first in (0, 32, 64)]))
        wanted = skill.attention(whole_clips).logits.softmax(1)[:, EXPERT].numpy()

    case = analyze(clip, "demo", out=tmp_path)
    assert np.ptp(wanted) > 0.05
    assert [stored.expert for stored in read_clips(tmp_path / "clip")] == pytest.approx(wanted, abs=1e-4)
    assert case["segments"][0]["skill"]["attention"] == pytest.approx(wanted.mean(), abs=2e-4)
