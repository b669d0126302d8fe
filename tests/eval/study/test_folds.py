import numpy as np
import pytest

from rhexis.configs import load_settings
from rhexis.eval.study.folds import given_folds, paper_folds, surgeon_folds
from rhexis.eval.study.methods import Duration
from rhexis.eval.study.methods.method import Rated, Video
from rhexis.eval.study.statistics.figures import figures_of

# The surgeons of each class, and the share of videos that are rated against their surgeon's class.
COHORTS = [(2, 2, 0), (2, 4, 0), (3, 5, 0.2), (2, 30, 0), (4, 9, 0), (8, 12, 0), (8, 12, 0.3)]


def cohort(experts, novices, flipped, seed=0):
    rng = np.random.default_rng(seed)
    surgeons = np.repeat(np.arange(experts + novices), rng.integers(2, 9, experts + novices))
    labels = ((surgeons < experts) ^ (rng.random(len(surgeons)) < flipped)).astype(int)
    return labels, rng.uniform(20, 120, len(labels)), surgeons


def test_the_papers_folds_are_balanced_and_rotate():
    labels, durations_s = np.repeat([1, 0], [52, 47]), np.random.default_rng(0).lognormal(4, 0.5, 99)
    splits = paper_folds(labels, durations_s, np.arange(99), 5, 0).splits
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(99))
    assert np.ptp([np.bincount(labels[split.test]) for split in splits], axis=0).tolist() == [1, 1]
    totals_s = [durations_s[split.test].sum() for split in splits]
    assert np.ptp(totals_s) < 0.01 * np.mean(totals_s)
    for split in splits:
        others = [other.test.tolist() for other in splits if other is not split]
        assert [validation.tolist() for _, validation in split.rotations] == others
    again, other = (paper_folds(labels, durations_s, np.arange(99), 5, seed).splits[0].test for seed in (0, 1))
    assert again.tolist() == splits[0].test.tolist() != other.tolist()


@pytest.mark.parametrize("shape", COHORTS)
def test_no_surgeon_is_on_two_sides_and_every_video_is_tested(shape):
    labels, durations_s, surgeons = cohort(*shape)
    folds = surgeon_folds(labels, durations_s, surgeons, 5, 0)
    assert set(np.concatenate([split.test for split in folds.splits])) == set(range(len(labels)))
    for split in folds.splits:
        for parts in ((split.test, *rotation) for rotation in split.rotations):
            assert sorted(np.concatenate(parts)) == list(range(len(labels)))
            assert sum(len(set(surgeons[part])) for part in parts) == len(set(surgeons))
            assert all(len(set(labels[part])) == 2 for part in parts if len(part))


@pytest.mark.parametrize(
    ("experts", "novices", "splits", "validates"),
    [(2, 4, 8, False), (2, 30, 2, False), (4, 9, 4, True), (8, 12, 5, True)],
)
def test_few_surgeons_give_pairs_or_fewer_folds(experts, novices, splits, validates):
    folds = surgeon_folds(*cohort(experts, novices, 0), 5, 0)
    assert (len(folds.splits), folds.validates) == (splits, validates)


@pytest.mark.parametrize("shape", COHORTS)
def test_a_constant_predictor_scores_one_half_under_every_scheme(shape):
    labels, durations_s, surgeons = cohort(*shape)
    settings, same = load_settings(), np.array([Video(30.0)] * len(labels))
    by_name = given_folds([str(at % 3 if label else min(at % 7, 2)) for at, label in enumerate(labels)])
    grouped = surgeon_folds(labels, durations_s, surgeons, 5, 0)
    for folds in (grouped, by_name, paper_folds(labels, durations_s, np.arange(len(labels)), 5, 0)):
        fitted, priors = [], []
        for split in folds.splits:
            training, validation = split.rotations[0]
            method = Duration(settings).fit(
                same[training], labels[training], Rated(same[validation], labels[validation])
            )
            fitted.append((split.test, method.predict_proba(same[split.test]).round(6)))
            priors.append((split.test, np.tile(np.bincount(labels[training]) / len(training), (len(split.test), 1))))
        # The classes' shares differ from fold to fold, and are what biases a pooled AUC.
        for blocks in [fitted] if folds.pooled else [fitted, priors]:
            figures = figures_of(labels, blocks, folds.pooled, surgeons, 100, 0)
            assert figures.auc == 0.5
            assert figures.auc_ci in (None, (0.5, 0.5))
