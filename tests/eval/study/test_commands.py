"""`evaluate` and `train skill`, as a person runs them."""

import csv
import json
import os
import signal

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream import analyze, open_case
from rhexis.stream.engine.scoring import UNFAMILIAR


def test_a_killed_study_resumes_and_writes_its_report(rhexis, squares, tmp_path, wait_until, page):
    surgeons = ["=1+1", "<b>x</b>", "C", "D"]
    rows = [
        {"Film": row["video"], "Who": surgeons[at // 4], "Flap": cf, "Rhexis": rf, "rater": rater, "tips": row["tips"]}
        for at, row in enumerate(squares.rows[:16])
        for rater, (cf, rf) in zip(
            "AB", [[(2, 3), (3, 3.5)], [(5, 5), (5, 5)], [(4, 4), (4.5, 4)], [(5, 4), (5, 4)]][at % 4], strict=True
        )
    ]
    columns = [part for pair in ("video=Film", "surgeon=who", "cf=flap", "rf=Rhexis") for part in ("--column", pair)]
    config = squares.config(tmp_path / "c.toml", study={"folds": 3}, attention_training={"epoch_steps": 20})
    command = (
        "evaluate",
        squares.manifest(tmp_path / "m.csv", rows),
        *columns,
        "--config",
        config,
        "--method",
        "attention",
        "keypoints",
    )

    first, cache = rhexis.start(*command), tmp_path / "rhexis-cache"
    assert first.stderr.readline().startswith("Expect")
    wait_until(lambda: len(list(cache.glob("*.npz"))) > 3 * 16 + 10, 120)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    kept = {path: path.stat().st_mtime_ns for path in cache.glob("*.npz")}
    results = rhexis.json(*command)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}

    methods = "attention", "keypoints", "motion", "duration"
    expected = [
        (target, folds, method)
        for target in ("skill", "cf", "rf")
        for folds in ("surgeon", "paper")
        for method in methods
    ]
    assert [(one["target"], one["folds"], one["method"]) for one in results] == expected
    assert all(one["n"] == 16 and one["auc_ci"][0] <= one["auc"] <= one["auc_ci"][1] for one in results)
    record = json.loads((tmp_path / "study" / "study.json").read_text())
    assert (record["results"], record["settings"]["study"]["folds"], "torch" in record["versions"]) == (
        results,
        3,
        True,
    )
    with (tmp_path / "study" / "predictions.csv").open(encoding="utf-8-sig") as file:
        table = list(csv.DictReader(file))
    assert {row["surgeon"] for row in table} == {"'=1+1", *surgeons[1:]}
    own = [row for row in table if (row["target"], row["folds"], row["method"]) == ("skill", "paper", "duration")]
    auc = roc_auc_score([row["label"] == "expert" for row in own], [float(row["score"]) for row in own])
    assert (len(own), auc) == (16, pytest.approx(results[7]["auc"], abs=1e-4))

    page.goto((tmp_path / "study" / "report.html").as_uri())
    headline = page.locator(".headline").first.inner_text()
    assert headline.index("Surgeons held out") < headline.index("paper's folds") < headline.index("0.79")
    assert f"{results[7]['auc']:.2f}" in headline
    assert "is frozen" in page.inner_text("#departures")
    assert "fixed beforehand" in page.locator(".warning").first.inner_text()
    assert page.locator("#agreement tbody tr").count() == 2
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--method", "magic"), "--method magic: expected attention"),
        (("--target", "cf"), "`cf` needs two classes with two videos each, and has none"),
        (("--column", "cf=flap"), "fits none of `video`, `surgeon`"),
        (("--out", "."), "study.json: already exists, and Rhexis did not write it"),
    ],
)
def test_bad_options_are_refused_before_any_work(rhexis, squares, tmp_path, options, cause):
    (tmp_path / "study.json").write_text('{"hypothesis": "mine"}')
    assert cause in rhexis.refusal("evaluate", squares.manifest(tmp_path / "m.csv", squares.rows[:4]), *options)
    assert not (tmp_path / "rhexis-cache").exists()


def train(rhexis, squares, manifest, **changes):
    config = squares.config(manifest.with_suffix(".toml"), study={"folds": 2}, **changes)
    (trained,) = rhexis.json(
        "train", "skill", manifest, "--out", "bundle", "--config", config, "--cache", squares.folder / "cache"
    )
    return trained


def test_a_bundle_replays_its_offline_scores_and_withholds_on_other_footage(rhexis, squares, tmp_path, clip, page):
    trained = train(rhexis, squares, squares.manifest(tmp_path / "m.csv", squares.rows[:16]))
    assert list(trained["withheld"]) == ["keypoints"]
    novice, expert = trained["scores"][:2]
    assert 0.02 < novice["attention"] < 0.5 < expert["attention"] < 0.98
    for offline in (novice, expert):
        (case,) = rhexis.json("replay", offline["video"], "--model", "bundle", "--speed", "max", "--headless")
        (segment,) = case["segments"]
        assert segment["skill"] == {"attention": pytest.approx(offline["attention"], abs=0.002), "keypoints": None}
        assert "tip motion model was not trained" in segment["withheld"]
    assert open_case(tmp_path / case["folder"])["segments"] == case["segments"]
    assert "16 videos of 4 held-out surgeons: video 1.00" in case["model"]["validation"]["study"]["note"]
    (segment,) = analyze(clip, tmp_path / "bundle")["segments"]
    assert (segment["skill"], segment["withheld"]) == (None, UNFAMILIAR)
    stored = (tmp_path / "bundle" / "manifest.json").read_text()
    assert "tip_threshold" in json.loads(stored)["tracker"] and (tmp_path / "bundle/tracker.onnx").exists()
    assert not any(private in stored for private in ("S0", ".mp4", str(squares.folder)))

    assert "one score only" in rhexis.run("analyze", expert["video"], "--model", "bundle").stdout
    assert rhexis.run("report", case["folder"], "--out", "debrief.html").returncode == 0
    assert "held-out surgeons" in (tmp_path / "debrief.html").read_text("utf-8")
    page.goto(rhexis.serve("replay", expert["video"], "--model", "bundle", "--speed", "0.4")[1])
    page.get_by_text("One score only").wait_for()
    assert (float(page.inner_text("#attention")) > 0.5, page.inner_text("#keypoints")) == (True, "\N{EN DASH}")


def test_a_model_that_may_be_chance_gives_no_score(rhexis, squares, tmp_path):
    unrelated = ["NNEE"[at % 4] for at in range(16)]
    trained = train(rhexis, squares, squares.manifest(tmp_path / "m.csv", squares.rows[:16], skill=unrelated))
    assert trained["results"][0]["auc_ci"][0] < 0.5
    case = analyze(squares.rows[0]["video"], tmp_path / "bundle", out=tmp_path / "cases")
    assert case["segments"][0]["skill"] is None
    assert "video model may be no better than chance" in case["segments"][0]["withheld"]
    with open(f"{case['folder']}/clips.csv") as file:  # noqa: PTH123
        assert {row["expert"] for row in csv.DictReader(file)} == {""}


def test_on_eyes_both_models_match_the_engine_within_marks(rhexis, squares, tmp_path):
    """A novice here is the phantom in slow motion."""
    rows = []
    for seed in range(10):
        phantom, video = Phantom(100 + 2 * seed, (256, 192)), tmp_path / f"{seed}.mp4"
        times_s = 2 + np.arange(66) / 15 * (1 if seed % 2 else 0.3)
        write_video(video, map(phantom.render, times_s), 15, x264_params="cpu-independent=1")
        rows.append({"video": video, "skill": "NE"[seed % 2], "start": 0.5, "end": 4.2})
    trained = train(rhexis, squares, squares.manifest(tmp_path / "m.csv", rows), tcn_training={"epoch_steps": 80})
    assert trained["withheld"] == {}
    assert sum(one["keypoints"] is not None for one in trained["scores"]) >= 6
    for offline in trained["scores"]:
        (segment,) = analyze(offline.pop("video"), tmp_path / "bundle", start_s=0.5, end_s=4.2)["segments"]
        assert segment["skill"] == pytest.approx(offline, abs=0.002)


def test_one_expert_surgeon_or_too_few_videos_make_no_bundle(rhexis, squares, tmp_path):
    lone = ["A" if row["skill"] == "expert" else row["surgeon"] for row in squares.rows]
    command = "train", "skill", tmp_path / "m.csv", "--out", "bundle"
    squares.manifest(tmp_path / "m.csv", surgeon=lone)
    assert "recognise that person" in rhexis.refusal(*command)
    squares.manifest(tmp_path / "m.csv", squares.rows[:8])
    assert "there are 4 and 4" in rhexis.refusal(*command)


def test_a_class_whose_videos_are_all_too_short_makes_no_bundle(rhexis, squares, tmp_path):
    manifest = squares.manifest(tmp_path / "m.csv", squares.rows[:10], surgeon=None, end=["", 0.5] * 5)
    config = squares.config(tmp_path / "c.toml", study={"folds": 2})
    result = rhexis.run(
        "train", "skill", manifest, "--out", "bundle", "--config", config, "--cache", squares.folder / "cache"
    )
    assert (result.returncode, "one class has no video that holds a whole clip" in result.stderr) == (2, True)
