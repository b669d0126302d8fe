import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from rhexis.eval.jigsaws import measures
from rhexis.eval.jigsaws.methods.bof import chi_squared, intersection
from rhexis.eval.jigsaws.published import published_micro


def test_accuracies_are_scikit_learns_on_the_folds_together():
    rng = np.random.default_rng(0)
    truths = [rng.choice([1, 2, 5, 11], size) for size in (30, 200, 70)]
    guesses = [
        np.where((rng.random(len(one)) < 0.6) & (one != 5), one, rng.choice([1, 2, 9], len(one))) for one in truths
    ]
    ours, pair = measures.accuracies(truths, guesses), (np.hstack(truths), np.hstack(guesses))
    precision, recall, *_ = metrics.precision_recall_fscore_support(*pair, labels=[1, 2, 5, 11], zero_division=0)
    theirs = [metrics.accuracy_score(*pair), recall.mean(), recall.std(), precision.mean(), precision.std()]
    keys = "micro", "macro", "macro_std", "precision", "precision_std"
    assert [ours[key] / 100 for key in keys] == pytest.approx(theirs)


def test_the_beta_fit_recovers_a_beta_and_is_absent_where_none_fits():
    truth = stats.beta(20, 6)
    fit = measures.beta_fit(100 * truth.rvs(20_000, 0))
    assert (fit["mean"], *fit["interval"]) == pytest.approx(
        100 * np.array([truth.mean(), *truth.interval(0.95)]), abs=0.4
    )
    assert [measures.beta_fit(one) for one in ([80], [100, 100], [0, 100, 100])] == [None] * 3


@pytest.mark.parametrize(
    ("truth", "guess", "edit", "f1"),
    [
        ("11112222", "11112222", 100, (100, 100, 100)),
        ("11112222", "12222222", 100, (100, 100, 50)),
        ("11112222", "33333333", 0, (0, 0, 0)),
        ("1111111122", "1113111122", 50, (66.67, 66.67, 66.67)),
        ("112233", "113333", 66.67, (80, 80, 80)),
        ("1122", "2211", 0, (0, 0, 0)),
    ],
)
def test_edit_score_and_segmental_f1(truth, guess, edit, f1):
    ours = measures.segmental(*([np.array(list(one), int)] for one in (truth, guess)))
    assert (ours["edit"], *ours["f1"].values()) == pytest.approx((edit, *f1), abs=0.01)


def test_regression_ranks_only_where_it_may():
    given = np.array([10, 20, 30, 14]), np.array([12, 11, 27, 14.0]), np.array([0, 1, 2, 0])
    ours = measures.regression(*given, True)
    assert (ours["error"], ours["similarity"], ours["auc"]) == (3.5, 82.5, 1)
    assert ours["spearman"] == pytest.approx(stats.spearmanr(*given[:2])[0])
    assert [measures.regression(*given, False)[key] for key in ("auc", "spearman")] == [None, None]


def test_the_histogram_kernels_are_equations_1_and_2():
    first, second = np.random.default_rng(0).dirichlet(np.ones(6), (2, 4))
    a, b = first[:, None], second
    assert intersection(first, second) == pytest.approx(np.minimum(a, b).sum(2))
    distances = -metrics.pairwise.additive_chi2_kernel(first, second)
    assert chi_squared(first, second, distances) == pytest.approx((2 * a * b / (a + b)).sum(2))


@pytest.mark.parametrize(
    ("run", "wanted"),
    [
        ("Needle_Passing segmentation sc-crf louo", (69.16, False)),
        ("Knot_Tying classification lds loso", (81.67, True)),
        ("Suturing segmentation sc-crf loso", (None, False)),
        ("Suturing skill mfa-hmm loto", (None, False)),
        ("Suturing classification bof louo", (None, False)),
    ],
)
def test_a_run_gets_its_own_published_cell(run, wanted):
    assert tuple(published_micro(*run.split()).values()) == wanted
