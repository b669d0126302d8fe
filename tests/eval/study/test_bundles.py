"""`train skill`: which model earns a bundle, and that the engine then gives the study's own scores."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from rich.progress import Progress

from rhexis.configs import load_settings
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.eval.study.bundling.gate import more_surgeons_to_pass
from rhexis.eval.study.bundling.verdict import judge
from rhexis.eval.study.deploy import train_bundle
from rhexis.eval.study.statistics.permutation import PermutationTest
from rhexis.stream import InputError, analyze, mark_case
from rhexis.stream.engine.scoring import UNFAMILIAR
from rhexis.stream.engine.summary import UNMARKED
from rhexis.stream.engine.timed_scoring import NO_EYE

TRACKER_FILES = {"manifest.json", "tracker.onnx", "tracker.safetensors"}
# Whether the engine agrees with the study does not depend on how much the networks have learnt.
SMALL_NETWORKS = {
    "study": {"folds": 2, "pretrained": '""'},
    "study_attention": {"widths": [4, 8, 8], "depths": [1, 1, 1], "feature_width": 4},
    "attention_training": {"epoch_steps": 20},
}


@pytest.fixture
def train(squares, tmp_path):
    """In this process, and with the one cache that all the study's tests share."""

    def train(rows, method=None, unproven=False, **columns):
        manifest = squares.manifest(tmp_path / "m.csv", rows, **columns)
        settings = load_settings(squares.config(tmp_path / "c.toml", **SMALL_NETWORKS))
        cohort, out = read_cohort(manifest, [], settings.picture), tmp_path / "bundle"
        cache, progress = squares.folder / "cache", Progress(disable=True)
        deployed = train_bundle(cohort, out, method, ["default"], settings, cache, "cpu", progress, unproven)
        files = {path.name for path in out.glob("[!.]*")}
        return SimpleNamespace(folder=out, files=files, deployed=deployed, **deployed.record())

    return train


@pytest.fixture(scope="module")
def eyes(tmp_path_factory):
    """Twelve surgeons with a video each. A novice is the phantom in slow motion, and takes longer."""
    folder, rows = tmp_path_factory.mktemp("eyes"), []
    for seed in range(12):
        phantom, is_expert, video = Phantom(100 + 2 * seed, (256, 192)), seed % 2, folder / f"{seed}.mp4"
        end_s = (2.6 if is_expert else 3.4) + seed / 50
        times_s = 2 + np.arange(round(15 * end_s) + 1) / 15 * (1 if is_expert else 0.3)
        write_video(video, map(phantom.render, times_s), 15, x264_params="cpu-independent=1")
        rows.append({"video": video, "surgeon": f"S{seed}", "skill": "NE"[is_expert], "start": 0.5, "end": end_s})
    return rows


def segment_of(row, bundle, **options):
    (segment,) = analyze(row["video"], bundle, start_s=row["start"], end_s=row["end"], **options)["segments"]
    return segment


def test_by_default_duration_is_shipped_where_nothing_beats_it(train, eyes, squares, tmp_path):
    trained = train(eyes)
    assert (trained.method, trained.notice, trained.files) == ("duration", None, TRACKER_FILES)
    assert f"The method is duration: {trained.why}." in trained.deployed.account()
    assert trained.p.keys() == {"duration", "motion", "keypoints", "attention", "combined"}
    assert trained.p["duration"] <= 0.05
    novice, expert = trained.scores[:2]
    assert 0.05 < novice["duration"] < 0.5 < expert["duration"] < 0.95

    case = analyze(eyes[0]["video"], trained.folder, start_s=0.5, end_s=eyes[0]["end"], out=tmp_path / "cases")
    assert case["segments"][0]["skill"] == {"attention": None, "keypoints": None, "duration": novice["duration"]}
    (moved,) = mark_case(case["folder"], [{"start_s": 0.5, "end_s": eyes[1]["end"]}])["segments"]
    assert moved["skill"]["duration"] == expert["duration"]

    assert analyze(eyes[0]["video"], trained.folder)["segments"][0]["withheld"] == UNMARKED
    assert segment_of(squares.rows[0] | {"start": 0, "end": 2.5}, trained.folder)["withheld"] == NO_EYE


@pytest.mark.parametrize(
    ("method", "graphs"),
    [("motion", set()), ("keypoints", {"tcn.onnx"}), ("combined", {"encoder.onnx", "head.onnx", "tcn.onnx"})],
)
def test_the_engine_gives_the_studys_own_score(train, eyes, method, graphs):
    trained = train(eyes, method, unproven=True)
    assert {name for name in trained.files - TRACKER_FILES if name.endswith(".onnx") and "half" not in name} == graphs
    scored = [(row, scores) for row, scores in zip(eyes, trained.scores, strict=True) if scores[method] is not None]
    assert len(scored) >= 8
    for row, offline in scored[:3]:
        del offline["video"]
        assert segment_of(row, trained.folder)["skill"] == pytest.approx(offline, abs=0.002)


def test_a_method_that_clearly_beats_a_simpler_one_is_chosen_instead(squares, tmp_path):
    """An expert's square is always quicker, and its video only tends to be shorter."""
    methods = ["duration", "motion"]
    manifest = squares.manifest(tmp_path / "m.csv", end=[1.6, 1.4, 2.0, 1.8] * 8)
    studied = squares.study(manifest, methods, ["surgeon"], **SMALL_NETWORKS)
    verdict = judge({method: result for (method, _), result in studied.items()}, None, methods, methods, False)
    assert verdict.tests["duration"].passes
    assert verdict.choice == (
        "motion",
        "motion clearly beats duration; motion is the simplest that no other clearly beats",
    )


def test_an_unproven_network_replays_its_offline_scores_and_withholds_on_other_footage(rhexis, squares, tmp_path, clip):
    manifest = squares.manifest(tmp_path / "m.csv", squares.rows[:16])
    config = squares.config(tmp_path / "c.toml", study={"folds": 2})
    options = "--out", "bundle", "--config", config, "--cache", squares.folder / "cache", "--method", "attention"
    result = rhexis.run("train", "skill", manifest, *options, "--unproven", "--json")
    assert 'Every score will be labelled "unproven model": with these 4 surgeons' in result.stderr
    trained = json.loads(result.stdout)
    assert (trained["notice"], list(trained["withheld"])) == ("unproven model", ["keypoints"])
    novice, expert = trained["scores"][:2]
    assert 0.02 < novice["attention"] < 0.5 < expert["attention"] < 0.98

    (case,) = rhexis.json("replay", expert["video"], "--model", "bundle", "--speed", "max", "--headless")
    (segment,) = case["segments"]
    assert segment["skill"] == {"attention": pytest.approx(expert["attention"], abs=0.002), "keypoints": None}
    assert "tip motion model was not trained" in segment["withheld"]
    assert case["model"]["notice"] == "unproven model"
    assert "16 videos of 4 held-out surgeons: video 1.00" in case["model"]["validation"]["study"]["note"]
    (segment,) = analyze(clip, tmp_path / "bundle", end_s=3)["segments"]
    assert (segment["skill"], segment["withheld"]) == (None, UNFAMILIAR)
    stored = (tmp_path / "bundle" / "manifest.json").read_text()
    assert "tip_threshold" in json.loads(stored)["tracker"]
    assert not any(private in stored for private in ("S0", ".mp4", str(squares.folder)))


def surgeons_of(rows, experts, novices):
    """Even rows are novices', and odd ones experts'."""
    return [f"E{at // 2 % experts}" if at % 2 else f"N{at // 2 % novices}" for at in range(len(rows))]


@pytest.mark.parametrize(
    ("design", "method", "cause"),
    [
        (None, None, "names no surgeons.*at least 3 experts and 3 novices"),
        ((2, 2), None, "at least 2 more surgeons: 1 expert and 1 novice"),
        ((2, 4), None, "at least 1 more surgeon: 1 expert"),
        ((1, 6), None, "at least 1 more surgeon: 1 expert"),
        ((3, 3), "motion", "at least 2 more surgeons: 1 expert and 1 novice"),
        ((3, 3), "bow", "a bundle can hold one of duration, motion"),
    ],
)
def test_too_few_surgeons_are_told_how_many_more_before_any_work(
    train, squares, tmp_path, capsys, design, method, cause
):
    rows = squares.rows[:12]
    with pytest.raises(InputError, match=cause):
        train(rows, method, surgeon=design and surgeons_of(rows, *design))
    assert "Expect" not in capsys.readouterr().out
    assert not (tmp_path / "bundle").exists()


def test_with_three_of_each_only_duration_can_pass_and_no_network_is_trained(train, squares):
    rows = squares.rows[:12]
    trained = train(rows, surgeon=surgeons_of(rows, 3, 3), end=[2.6, 1.6] * 6)
    assert (trained.method, trained.p, trained.notice) == ("duration", {"duration": 0.05}, None)
    assert [result["method"] for result in trained.results] == ["duration", "motion"]
    # Three surgeons of a class make a model sure to 4 in 5. Their six videos would make it 7 in 8.
    assert [row["duration"] for row in trained.scores[:2]] == pytest.approx([1 / 5, 4 / 5], abs=0.001)


def test_a_model_that_may_be_chance_makes_a_bundle_only_as_unproven(train, squares, tmp_path):
    rows = squares.rows[:12]
    columns = {"surgeon": surgeons_of(rows, 3, 3), "end": [2.6, 1.6] * 6, "skill": "EN" * 6}
    with pytest.raises(InputError, match=r"duration 0\.00 \(p = 1\)\. It needs over 18 more surgeons.*--unproven"):
        train(rows, "duration", **columns)
    assert not (tmp_path / "bundle").exists()
    trained = train(rows, "duration", unproven=True, **columns)
    assert analyze(rows[0]["video"], trained.folder, end_s=2.6)["model"]["notice"] == "unproven model"


def test_the_nearer_the_miss_the_fewer_more_surgeons():
    advice = [more_surgeons_to_pass(PermutationTest(p, None, 12, 924, True, (0, 0))) for p in (0.051, 0.1, 0.4)]
    assert [text.split(",")[0] for text in advice] == [
        "It needs about 1 more surgeon",
        "It needs about 8 more surgeons",
        "It needs over 36 more surgeons",
    ]


def test_too_few_videos_or_none_that_a_method_can_score_make_no_bundle(train, squares):
    with pytest.raises(InputError, match="there are 4 and 4"):
        train(squares.rows[:8], unproven=True)
    with pytest.raises(InputError, match=r"motion cannot be trained.*no eye"):
        train(squares.rows[:12], "motion", unproven=True, end=[2.6, 1.6] * 6)
    with pytest.raises(InputError, match="one class has no video that it can score, because it holds no whole clip"):
        train(squares.rows[:10], "attention", unproven=True, surgeon=None, end=[2.6, 0.5] * 5)
