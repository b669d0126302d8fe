"""What is particular to the methods on interest points. test_study.py runs them with all the others."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from rhexis.configs import load_settings
from rhexis.eval.phantom.video import write_video
from rhexis.eval.study.inputs.points import descriptors_of
from rhexis.eval.study.methods import METHODS
from rhexis.eval.study.methods.classical import NO_POINTS
from rhexis.eval.study.methods.method import Workbench

FIVE = "bow", "aug-bow", "dft-dct", "smt", "entropy"


@pytest.fixture(scope="module")
def fit(long_squares, tmp_path_factory):
    manifest = long_squares.manifest(tmp_path_factory.mktemp("classical") / "m.csv")
    return long_squares.study(manifest, ["bow"], ["paper"], study={"folds": 4})["bow", "paper"].fits[0][0]


def test_aug_bow_finds_the_planted_skill_in_new_surgeons(long_squares, tmp_path):
    results = long_squares.study(
        long_squares.manifest(tmp_path / "m.csv"), ["aug-bow"], ["surgeon"], study={"folds": 2}
    )
    assert results["aug-bow", "surgeon"].figures.auc > 0.7


@pytest.mark.parametrize("name", FIVE)
def test_each_is_an_estimator_that_scikit_learn_can_cross_validate(fit, name):
    scores = cross_val_score(
        METHODS[name](fit.method.settings), *fit.training, cv=2, scoring="roc_auc", error_score="raise"
    )
    assert scores.mean() > 0.7


@pytest.mark.parametrize("name", FIVE)
def test_validation_videos_only_choose_and_the_cache_changes_nothing(fit, name):
    """A model fitted with no validation at the chosen settings is the same model."""
    settings = fit.method.settings
    validated = METHODS[name](settings, bench=fit.method.bench).fit(*fit.training, fit.validation)
    chosen = settings.baselines.model_copy(update={key: (value,) for key, value in validated.chosen_.items()})
    alone = METHODS[name](settings.model_copy(update={"baselines": chosen}), bench=Workbench()).fit(*fit.training)
    assert alone.predict_proba(fit.test[:2]) == pytest.approx(validated.predict_proba(fit.test)[:2])


def test_the_validation_fold_chooses(fit):
    """The training videos themselves favour the closest fit, and with their labels flipped the loosest."""
    method = replace(fit, validation=fit.training).train()
    flipped = replace(fit, validation=fit.training._replace(labels=1 - fit.training.labels)).train()
    assert method.chosen_["c"] > flipped.chosen_["c"]


def test_a_still_or_a_very_short_video_gets_even_odds_and_a_reason(squares, wandering, tmp_path):
    write_video(still := tmp_path / "still.mp4", wandering(0, 1) * 45, 15)
    write_video(short := tmp_path / "short.mp4", wandering(1, 3), 15)
    rows = [*squares.rows[:10], squares.rows[0] | {"video": still}, squares.rows[1] | {"video": short}]
    manifest = squares.manifest(tmp_path / "m.csv", rows, surgeon=None, tips=None)
    for result in squares.study(manifest, FIVE, study={"folds": 2}).values():
        assert [result.unscored.get(at) for at in (1, 10, 11)] == [None, NO_POINTS, NO_POINTS]
        for indices, probabilities in result.blocks:
            assert np.isfinite(probabilities).all()
            assert (probabilities[indices >= 10] == 0.5).all()


def test_points_are_cached_by_content_and_settings(squares, tmp_path):
    def entry(rows, **changes):
        results = squares.study(squares.manifest(tmp_path / "m.csv", rows, surgeon=None), ["bow"], **changes)
        return results["bow", "paper"].fits[0][0].test[0].points

    first = entry(rows := squares.rows[:4])
    made = first.stat().st_mtime_ns
    for at, row in enumerate(rows):
        (tmp_path / f"copy{at}.mp4").write_bytes(row["video"].read_bytes())
    copies = [row | {"video": tmp_path / f"copy{at}.mp4"} for at, row in enumerate(rows)]
    assert entry(copies, baselines={"words": [3]}) == first
    assert first.stat().st_mtime_ns == made
    assert len(descriptors_of(first)) > len(descriptors_of(entry(rows, interest_points={"min_strength": 99})))


def test_the_paper_preset_has_the_grids_of_section_4_1_1():
    paper = load_settings("paper")
    grids = {key: sorted(value) if isinstance(value, tuple) else value for key, value in paper.baselines}
    assert grids == {
        "c": [0.1, 1, 10],
        "words": [25, 50, 100],
        "distances": ["euclidean", "mahalanobis"],
        "encodings": ["cumulative", "interspersed", "pyramid"],
        "n": [3, 5],
        "time_bins": 5,
        "frequencies": 50,
        "frequencies_kept": 30,
        "windows": [2, 4, 8, 16],
        "variances": [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3],
        "grey_levels": [8, 16, 32, 64, 128, 256],
        "textures_kept": 20,
        "m": [1, 2],
        "radii": [0.1, 0.15, 0.2, 0.25],
    }
