"""What a study says with few surgeons, and of videos that a method cannot score."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console
from rich.progress import Progress
from sklearn.metrics import roc_auc_score

from rhexis.configs import load_settings
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.study.methods import Duration
from rhexis.eval.study.methods.method import Video
from rhexis.eval.study.questions import questions_of
from rhexis.eval.study.report.caveats import limits
from rhexis.eval.study.report.files import write_study
from rhexis.eval.study.report.terminal import auc_tables
from rhexis.eval.study.statistics.permutation import HeldOut
from rhexis.eval.study.study import NOTHING_LEARNT, cross_validate
from rhexis.eval.study.supplies import Supplies


def run(squares, folder, pathless, **columns):
    """Motion and duration on twelve videos by six surgeons: the results, and the supplies that a report needs."""
    (unseen := folder / "unseen.csv").write_text("frame,x,y\n0,10,10\n1,,\n")
    rows = [row | {"tips": unseen} if at in pathless else row for at, row in enumerate(squares.rows[:12])]
    surgeons = [f"S{at // 2 % 3}{at % 2}" for at in range(12)]
    settings = load_settings(squares.config(folder / "m.toml", study={"folds": 3}))
    manifest = squares.manifest(folder / "m.csv", rows, **{"surgeon": surgeons, **columns})
    cohort = read_cohort(manifest, [], settings.picture)
    supplies = Supplies(cohort, settings, ["default"], False, squares.folder / "cache", "cpu")
    questions, _ = questions_of(cohort, [], settings.study)
    return cross_validate(questions, ["motion", "duration"], supplies, Progress(disable=True)), supplies


@pytest.fixture(scope="module")
def study(squares, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    results, supplies = run(squares, folder, [4, 6, 10], cf=[3, 5, 4, 5, 3, 4] * 2)
    write_study(folder, results, supplies, limits(results, supplies, []))
    return results, folder


def test_unscored_videos_leave_every_figure_of_every_target(study):
    results, _ = study
    for result in (one for one in results if one.method == "motion"):
        assert sorted(result.unscored) == [4, 6, 10]
        scored = [counts.scored for counts in result.coverage.values()]
        assert result.figures.confusion.sum(1).tolist() == scored
    by_target = {one.question.target: one.record()["coverage"] for one in results if one.method == "motion"}
    assert by_target["skill"] == {"novice": {"scored": 3, "videos": 6}, "expert": {"scored": 6, "videos": 6}}
    assert [counts["scored"] for counts in by_target["cf"].values()] == [1, 4, 4]


def test_being_unscored_is_no_evidence_of_a_class(study):
    """This model gives 0.6 to all that it can score, so even odds for half the novices would give it 0.75."""
    result = replace(next(one for one in study[0] if one.question.folds.pooled))
    vars(result)["blocks"] = [
        (indices, np.where(np.isin(indices, list(result.unscored))[:, None], 0.5, [0.4, 0.6]))
        for indices, _ in result.blocks
    ]
    assert result.figures.auc == 0.5
    assert result.figures.confusion.tolist() == [[0, 3], [0, 6]]


def test_a_combination_scores_only_what_all_its_members_do(study):
    motion, duration = study[0][:2]
    fits = [[*first, *second] for first, second in zip(duration.fits, motion.fits, strict=True)]
    assert replace(motion, method="combined", fits=fits).unscored == motion.unscored != duration.unscored


def test_methods_are_compared_on_the_videos_that_both_scored(study):
    motion, duration = [one for one in study[0] if one.question.folds.pooled][:2]
    with (study[1] / "predictions.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if (row["target"], row["folds"]) == ("skill", "paper")]
    unscored = {row["video"] for row in rows if row["unscored"]}
    assert {(row["score"], row["predicted"]) for row in rows if row["unscored"]} == {("", "")}
    aucs = []
    for method in ("motion", "duration"):
        own = [row for row in rows if row["method"] == method and row["video"] not in unscored]
        aucs.append(roc_auc_score([row["label"] == "expert" for row in own], [float(row["score"]) for row in own]))
    assert motion.difference(duration) == (pytest.approx(aucs[0] - aucs[1]), None, None)


def test_few_surgeons_get_a_p_and_the_spread_of_chance_and_no_interval(study, page):
    results, folder = study
    record = json.loads((folder / "study.json").read_text())
    for one in record["results"]:
        shares = [one["micro_accuracy"], *(share for own in one["classes"].values() for share in own.values() if share)]
        assert {one["auc_ci"], one["bootstrap_by"], *(bound for share in shares for bound in share[1:])} == {None}
        assert (one["p"] is not None, one["chance_auc"] is not None) == (one["folds"] == "surgeon",) * 2
    assert {one["auc_ci"] for one in record["differences"]} == {None}
    assert any("3 of 6 rated novice, 6 of 6 rated expert" in note for note in record["limits"])

    duration = record["results"][1]
    shown = f"{duration['p']:.3f}", "{:.2f} to {:.2f}".format(*duration["chance_auc"])
    console = Console(width=80, record=True)
    console.print(auc_tables(results))
    page.goto((folder / "report.html").as_uri())
    for text in (console.export_text(), page.locator(".headline").first.inner_text()):
        assert all(figure in text for figure in shown)
    assert page.locator("td small", has_text=" to ").filter(has_not_text="published").count() == 0
    assert page.locator(".coverage tbody tr").first.inner_text().split() == ["motion", "3", "of", "6", "6", "of", "6"]


def test_durations_auc_for_three_classes_is_that_of_shorter_is_better(study):
    duration = study[0][-1]
    labels, lengths_s = duration.question.labels, np.array([one.duration_s for one in duration.question.samples])
    aucs = [
        roc_auc_score(labels[labels != other] == top, -lengths_s[labels != other])
        for other, top in enumerate([2, 2, 1])
    ]
    assert (duration.question.target, duration.figures.auc) == ("cf", pytest.approx(np.mean(aucs)))


def test_a_method_that_has_not_beaten_chance_beats_no_other(study):
    """Three and three surgeons are enough for a fixed order, and too few for the same order if it was learnt."""
    duration = study[0][1]
    learnt, backwards = replace(duration), replace(duration)
    vars(learnt)["held_out"] = HeldOut(duration.held_out.scores)
    vars(backwards)["held_out"] = HeldOut(-duration.held_out.scores)
    assert (duration.clearly_beats(backwards), learnt.clearly_beats(backwards)) == (True, False)


def test_a_fold_whose_model_learnt_nothing_scores_nothing(squares, tmp_path):
    """Only one novice has a path, so no model that holds that surgeon out has seen a novice."""
    (motion, *_), _ = run(squares, tmp_path, [2, 4, 8, 10])
    assert {motion.unscored[0], motion.unscored[6]} == {NOTHING_LEARNT}
    assert (motion.figures, motion.test, motion.coverage["novice"]) == (None, None, (0, 6))


def test_without_surgeons_there_is_no_p_and_no_interval(squares, tmp_path):
    results, supplies = run(squares, tmp_path, [], surgeon=None)
    assert {(one.record()["p"], one.record()["auc_ci"]) for one in results} == {(None, None)}
    assert "add a `surgeon` column" in limits(results, supplies, [])[0]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(10))
def test_shorter_is_better_whatever_the_training_videos_say(classes, seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(9) % classes
    training = [Video(length_s) for length_s in rng.lognormal(4 + rng.normal() * labels, 0.3)]
    method = Duration(load_settings(), classes).fit(training, labels)
    probabilities = method.predict_proba([Video(length_s) for length_s in (30, 50, 51, 90)])
    assert (np.diff(probabilities @ np.arange(classes)) < 0).all()
