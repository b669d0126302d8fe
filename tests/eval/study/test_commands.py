"""`evaluate`, as a person runs it."""

import csv
import json
import os
import signal

import pytest
from sklearn.metrics import roc_auc_score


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
    brief = {"epoch_steps": 4}
    config = squares.config(tmp_path / "c.toml", study={"folds": 3}, attention_training=brief, tcn_training=brief)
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
    assert all(one["n"] == 16 and one["auc_ci"] is None for one in results)
    assert [one["p"] is not None for one in results] == [folds == "surgeon" for _, folds, _ in expected]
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
