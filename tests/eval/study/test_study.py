"""The methods under cross-validation, on videos whose cues are known."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from rhexis.configs import load_settings
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.phantom.video import write_video
from rhexis.eval.study.inputs.frames import starting_encoder
from rhexis.eval.study.inputs.source import load
from rhexis.eval.study.methods import METHODS, NAMES, Motion, TipAttention, network
from rhexis.eval.study.methods.attention import _flip_and_turn, _tips_at_ticks, frames_of
from rhexis.eval.study.supplies import Supplies
from rhexis.eval.train.pretrained import fetch
from rhexis.stream import InputError
from rhexis.stream.bundle.folder import SHIPPED
from rhexis.stream.video import video_id

# With two folds, nothing validates and a method needs only two models.
TWO_FOLDS = {"study": {"folds": 2}}
END_TO_END = {
    "study": {"pretrained": '""'},
    "study_attention": {"widths": [8, 16], "change_lags": [], "feature_width": 0, "window": 4, "hop": 4},
    "attention_training": {"epochs": 3, "epoch_steps": 2, "batch": 2, "schedule": '"plateau"'},
}


@pytest.fixture(scope="module")
def planted(squares, tmp_path_factory):
    return squares.study(
        squares.manifest(tmp_path_factory.mktemp("planted") / "m.csv"), NAMES, ["surgeon"], **TWO_FOLDS
    )


# aug-bow finds too little in three seconds, and test_classical.py gives it longer videos.
@pytest.mark.parametrize("method", [name for name in NAMES if name != "aug-bow"])
def test_every_method_finds_the_planted_skill_in_new_surgeons(planted, method):
    # Three seconds of one square have only a few interest points, and a slow one may have none.
    least = 0.7 if method in METHODS and METHODS[method].reads_points else 0.8 if method == "duration" else 0.95
    assert planted[method, "surgeon"].figures.auc > least


def test_the_combination_weighs_its_members_equally(planted):
    members = [planted[name, "surgeon"].blocks[0][1] for name in ("attention", "keypoints", "motion")]
    assert planted["combined", "surgeon"].blocks[0][1] == pytest.approx(np.mean(members, 0), abs=2e-6)


def test_shuffled_labels_give_chance_for_every_method(squares, tmp_path):
    aucs = []
    for seed in range(4):
        skills = np.random.default_rng(seed).permutation([row["skill"] for row in squares.rows])
        results = squares.study(squares.manifest(tmp_path / "m.csv", skill=skills), NAMES, **TWO_FOLDS)
        aucs.append([[results[method, kind].figures.auc for method in NAMES] for kind in ("surgeon", "paper")])
    # One AUC of 32 videos has a deviation of about 0.13.
    assert np.abs(np.mean(aucs, (0, 1)) - 0.5).max() < 0.15


def test_a_surgeons_colour_passes_for_skill_only_where_surgeons_are_not_held_out(squares, tmp_path):
    by_surgeon = ["expert" if row["surgeon"] in ("S0", "S3", "S5", "S6") else "novice" for row in squares.rows]
    results = squares.study(squares.manifest(tmp_path / "m.csv", skill=by_surgeon), ["attention"], study={"folds": 4})
    flattered, honest = results["attention", "paper"], results["attention", "surgeon"]
    assert flattered.figures.auc > 0.95
    assert flattered.chosen()["appearance", True] > flattered.chosen()["appearance", False]
    assert honest.figures.auc < flattered.figures.auc - 0.25


def test_a_test_folds_labels_and_other_videos_do_not_reach_its_predictions(squares, tmp_path):
    rows = [row | {"fold": at // 2 % 4} for at, row in enumerate(squares.rows[:16])]
    # In fold 0, one video is gone and the others have the opposite label.
    changed = [row | {"skill": squares.rows[at ^ (row["fold"] == 0)]["skill"]} for at, row in enumerate(rows)][1:]
    quick = {"attention_training": {"epoch_steps": 5}, "tcn_training": {"epoch_steps": 5}}
    methods = "attention", "keypoints", "bow", "aug-bow", "dft-dct", "smt", "entropy", "motion", "duration"
    before, after = (
        squares.study(squares.manifest(tmp_path / "m.csv", one), methods, ["paper"], **quick) for one in (rows, changed)
    )
    for key in before:
        assert after[key].blocks[0][1] == pytest.approx(before[key].blocks[0][1][1:], abs=2e-6)
        assert after[key].blocks[1][1] != pytest.approx(before[key].blocks[1][1], abs=2e-6)


def test_supervised_attention_rests_on_the_tip(planted):
    shares = []
    for name in ("tip-attention", "attention"):
        fit = planted[name, "surgeon"].fits[0][0]
        method, video = fit.train(), planted["tip-attention", "surgeon"].fits[0][0].test[1]
        ends = frames_of(video.frames).clip_ends
        spatial = method._attend(method._clips([video] * len(ends), ends)).spatial.detach().numpy()
        columns, rows = (_tips_at_ticks(video.frames, video.tips, 14.75)[ends - 1, 0] * (8, 6)).astype(int).T
        shares.append(spatial[np.arange(len(ends)), -1, rows, columns].mean())
    assert shares[0] > max(5 / 48, 2 * shares[1])


def test_a_killed_network_resumes_to_the_same_weights_and_its_encoder_learns(squares, tmp_path, monkeypatch):
    manifest = squares.manifest(tmp_path / "m.csv", squares.rows[:4], surgeon=None)
    fit = squares.study(manifest, ["attention"], **END_TO_END)["attention", "paper"].fits[0][0]
    fit, shares = replace(fit, validation=fit.training), []
    unbroken = fit.train().network.state_dict()
    monkeypatch.setattr(network, "CHECKPOINT_EVERY_S", 0)

    def die(share):
        if share > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit.train(die)
    resumed = fit.train(shares.append).network.state_dict()
    assert shares == pytest.approx([5 / 6, 1])
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)
    start = starting_encoder(fit.method.shape, None).state_dict()["levels.0.0.weight"]
    assert not torch.allclose(resumed["encoder.levels.0.0.weight"], start)


def test_the_paper_preset_trains_as_section_4_2_says():
    paper = load_settings("paper")
    shape, attention, tcn = paper.study_attention, paper.attention_training, paper.tcn_training
    assert shape == paper.attention
    assert (shape.window, shape.hop, shape.rate_hz, shape.change_lags) == (64, 32, 59 / 4, ())
    assert (attention.epochs, attention.learning_rate, attention.schedule, attention.weight_decay) == (
        100,
        1e-2,
        "plateau",
        0,
    )
    assert (tcn.epochs, tcn.learning_rate, tcn.schedule, tcn.weight_decay) == (50, 1e-3, "constant", 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_tip_follows_its_picture_through_a_flip_and_turn(seed):
    clip = np.zeros((2, 192, 256, 3), np.uint8)
    clip[:, 58:62, 78:82] = 255
    view = _flip_and_turn(clip, np.random.default_rng(seed))
    assert view @ (80 / 256, 60 / 192, 1) * (256, 192) == pytest.approx(
        np.argwhere(clip[1, ..., 0]).mean(0)[::-1], abs=2
    )


def test_pretrained_weights_load_in_order_and_the_wrong_ones_are_refused():
    settings = load_settings()
    weights = fetch(settings.study.pretrained, "")
    picture = torch.zeros(3, 64, 64, 3, dtype=torch.uint8)
    picture[:2, 20:40] = torch.tensor([200, 190])[:, None, None, None]
    picture[2, :, 20:40] = 200
    first, dimmer, turned = starting_encoder(settings.study_attention, weights).features(picture)
    assert (first - dimmer).norm() < (first - turned).norm() / 5
    with pytest.raises(InputError, match="not the weights of the ResNet"):
        starting_encoder(load_settings("paper").study_attention, weights)


def test_marked_tips_give_their_true_velocity_by_frame_or_by_time(squares, tmp_path):
    rows = [dict(row) for row in squares.rows[:4]]
    (tmp_path / "time.csv").write_text(
        "Time;x;y\n" + "".join(f"0:0{at // 5},{at % 5 * 2};{at * 2};30\n" for at in range(18))
    )
    (tmp_path / "frame.csv").write_text("frame,x,y\n" + "".join(f"{at * 3},{at * 2},30\n" for at in range(18)))
    rows[0]["tips"], rows[2]["tips"] = tmp_path / "time.csv", tmp_path / "frame.csv"
    result = squares.study(squares.manifest(tmp_path / "m.csv", rows, surgeon=None), ["motion"])["motion", "paper"]
    videos = {
        at: video
        for split, fits in zip(result.question.folds.splits, result.fits, strict=True)
        for at, video in zip(split.test, fits[0].test, strict=True)
    }
    for at in (0, 2):
        assert np.median(load(videos[at].tips, "velocities")[0], 0) == pytest.approx([10 / 96 * 20, 0], abs=0.01)


def tracker_that_saw(folder, *videos):
    shutil.copytree(SHIPPED / "default", folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["training_data"] = [{"terms": "", "videos": list(videos)}]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return str(folder)


def test_no_tracker_is_tested_on_what_it_learnt_from(squares, tmp_path):
    settings = load_settings()
    cohort = read_cohort(squares.manifest(tmp_path / "m.csv", tips=None), [], settings.picture)
    models = tracker_that_saw(tmp_path / "a", "0"), tracker_that_saw(tmp_path / "b", video_id(squares.rows[4]["video"]))
    supplies, samples = Supplies(cohort, settings, models, False, tmp_path / "cache", "cpu"), cohort.samples
    chosen = [
        supplies.tips_for(Motion, [samples[at]], by_surgeon).bundle.name
        for at in (0, 1, 4)
        for by_surgeon in (False, True)
    ]
    assert chosen == ["b", "b", "a", "b", "a", "a"]
    with pytest.raises(InputError, match="rows 2, 6: the tracker has learnt from these videos"):
        supplies.tips_for(Motion, [samples[1], samples[5]], True)


def test_for_the_monitor_marked_tips_only_guide_attention(squares, tmp_path):
    settings = load_settings()
    cohort = read_cohort(squares.manifest(tmp_path / "m.csv"), [], settings.picture)
    supplies = Supplies(cohort, settings, ["default"], False, tmp_path / "cache", "cpu", for_monitor=True)
    sources = [type(supplies.tips_for(method, [], False)).__name__ for method in (TipAttention, Motion)]
    assert sources == ["MarkedSource", "TrackedSource"]


def test_a_copy_that_was_trimmed_rescaled_and_encoded_anew_is_caught(squares, wandering, tmp_path):
    rows = [
        {"video": tmp_path / f"{at}.mp4", "skill": "NE"[at % 2], "tips": squares.rows[0]["tips"]} for at in range(6)
    ]
    for at, row in enumerate(rows[:5]):
        write_video(row["video"], wandering(at, 240), 30)
    copy = [cv2.resize(picture, (160, 120)) // 2 + 40 for picture in wandering(1, 240)[37:]]
    write_video(rows[5]["video"], (copy[int(at * 1.2)] for at in range(165)), 25, crf=32)
    with pytest.raises(InputError) as refusal:
        squares.study(squares.manifest(tmp_path / "m.csv", rows), ["duration"])
    (fault,) = (line for line in str(refusal.value).splitlines() if "duplicate" in line)
    assert "rows 3, 7" in fault
    assert squares.study(tmp_path / "m.csv", ["duration"], study={"max_likeness": 1})
