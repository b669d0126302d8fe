import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from rhexis.eval.study.report import published
from rhexis.eval.study.statistics.calibration import calibrate, reliability
from rhexis.eval.study.statistics.figures import figures_of
from rhexis.eval.study.statistics.proportions import accuracies, against_rest, mean_recall, wilson
from rhexis.eval.study.statistics.ranking import percentile_interval

# For each class: its videos in the paper's Table 1, how many were called right, and how many were called that class.
# Then Table 3's sensitivity, specificity, PPV and NPV, each with its interval, in hundredths.
TABLE_3 = {
    ("cf", "keypoints"): [
        (14, 0, 1, [0, 0, 22, 99, 94, 100, 0, 0, 95, 86, 77, 91]),
        (39, 25, 42, [64, 48, 77, 72, 59, 81, 60, 44, 73, 75, 63, 85]),
        (46, 39, 56, [85, 72, 92, 68, 55, 79, 70, 57, 80, 84, 70, 92]),
    ],
    ("rf", "keypoints"): [
        (23, 8, 13, [35, 19, 55, 93, 86, 97, 62, 36, 82, 83, 73, 89]),
        (33, 15, 28, [45, 30, 62, 80, 69, 88, 54, 36, 70, 75, 63, 83]),
        (43, 36, 58, [84, 70, 92, 61, 48, 72, 62, 49, 73, 83, 69, 91]),
    ],
    ("cf", "attention"): [
        (14, 1, 2, [7, 0, 31, 99, 94, 100, 50, 3, 97, 87, 78, 92]),
        (39, 24, 40, [62, 46, 75, 73, 61, 83, 60, 45, 74, 75, 62, 84]),
        (46, 38, 57, [83, 69, 91, 64, 51, 76, 67, 54, 78, 81, 67, 90]),
    ],
    ("rf", "attention"): [
        (23, 4, 14, [17, 7, 37, 87, 77, 93, 29, 12, 55, 78, 68, 85]),
        (33, 12, 31, [36, 22, 53, 71, 59, 81, 39, 24, 56, 69, 57, 79]),
        (43, 32, 54, [74, 60, 85, 61, 48, 72, 59, 46, 71, 76, 61, 86]),
    ],
}
# Micro and macro accuracy. The paper prints the first's bounds in reverse.
TABLE_2 = {
    ("cf", "keypoints"): [65, 55, 73, 76, 67, 84],
    ("rf", "keypoints"): [60, 50, 69, 73, 64, 81],
    ("cf", "attention"): [64, 54, 72, 76, 66, 83],  # It prints 0.67 for 0.6646, as if rounded twice.
    ("rf", "attention"): [48, 39, 58, 66, 56, 74],
}


def confusion_with(rows):
    """One of the matrices with these margins and this diagonal; the tables cannot tell them apart."""
    actual, right, called = np.array([row[:3] for row in rows]).T
    missed, false = actual - right, called - right
    for a in range(100):
        c = false[2] - (missed[0] - a)
        matrix = np.diag(right) + np.array([[0, a, missed[0] - a], [missed[1] - c, 0, c], [0, false[1] - a, 0]])
        matrix[2, 0] = actual[2] - matrix[2].sum()
        if matrix.min() >= 0:
            assert (matrix.sum(0).tolist(), matrix.sum()) == (called.tolist(), 99)
            return matrix
    raise AssertionError


def a_surgeon_a_video(confusion):
    return np.repeat(np.eye(confusion.size, dtype=int), confusion.ravel(), 0).reshape(-1, *confusion.shape)


def hundredths(shares):
    return [round(100 * value) for share in shares.values() for value in share]


@pytest.mark.parametrize("key", TABLE_3)
def test_the_papers_tables_follow_from_their_counts(key):
    confusion = a_surgeon_a_video(confusion_with(TABLE_3[key]))
    assert hundredths(accuracies(confusion)) == TABLE_2[key]
    assert [round(100 * value) for value in published.ACCURACY[key]] == TABLE_2[key][::3]
    for label, (name, row) in enumerate(zip(("2/3", "4", "5"), TABLE_3[key], strict=True)):
        assert hundredths(against_rest(confusion, label)) == row[3]
        assert [round(100 * value) for value in published.AGAINST_REST[*key, name]] == row[3][::3]


@pytest.mark.parametrize("trials", [5, 39, 99])
def test_wilson_is_scipys_and_wider_only_beside_the_ends(trials):
    for successes in range(trials + 1):
        theirs, ours = stats.binomtest(successes, trials).proportion_ci(method="wilson"), wilson(successes, trials)
        assert ours.low < theirs.low if successes == 1 else ours.low == pytest.approx(theirs.low, abs=1e-12)
        assert ours.high > theirs.high if successes == trials - 1 else ours.high == pytest.approx(theirs.high)


def predictions(seed, classes, count=90, signal=1.0):
    """With many ties."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, count, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    odds = np.exp((signal * np.eye(classes)[labels] + rng.normal(size=(count, classes))).round())
    return labels, (odds / odds.sum(1, keepdims=True)).round(9)


def pooled(labels, probabilities, surgeons=None, bootstraps=200):
    surgeons = np.arange(len(labels)) if surgeons is None else surgeons
    return figures_of(labels, [(np.arange(len(labels)), probabilities)], True, surgeons, bootstraps, 0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("classes", [2, 3])
def test_figures_agree_with_scikit_learn(seed, classes):
    labels, probabilities = predictions(seed, classes)
    figures, called = pooled(labels, probabilities), probabilities.argmax(1)
    scores = probabilities[:, 1] if classes == 2 else probabilities
    assert figures.auc == pytest.approx(metrics.roc_auc_score(labels, scores, multi_class="ovo"))
    assert figures.accuracies()["micro_accuracy"].value == pytest.approx(metrics.accuracy_score(labels, called))
    assert mean_recall(figures.confusion) == pytest.approx(metrics.balanced_accuracy_score(labels, called))
    for label in range(classes):
        precision, recall, *_ = metrics.precision_recall_fscore_support(labels == label, called == label)
        ours = [share.value for share in figures.against_rest(label).values()]
        assert ours == pytest.approx([recall[1], recall[0], precision[1], precision[0]])
    if classes == 2:
        between = np.linspace(0.013, 0.993, 50)
        theirs = np.interp(between, *metrics.roc_curve(labels, scores)[:2])
        assert np.interp(between, *figures.roc) == pytest.approx(theirs, abs=1e-5)


def test_the_interval_and_a_paired_difference_agree_with_scipys_bootstrap():
    labels, first = predictions(0, 2)
    second = (first + predictions(1, 2)[1]) / 2

    def auc(labels, scores, axis=-1):
        positives, ranks = labels.sum(axis), stats.rankdata(scores, axis=axis)
        return ((ranks * labels).sum(axis) / positives - (positives + 1) / 2) / (labels.shape[axis] - positives)

    def both(labels, a, b, axis):
        return np.array([auc(labels, a, axis), auc(labels, a, axis) - auc(labels, b, axis)])

    data = labels, first[:, 1], second[:, 1]
    low, high = stats.bootstrap(data, both, paired=True, method="percentile", rng=0).confidence_interval
    ours, other = (pooled(labels, one, bootstraps=10_000) for one in (first, second))
    assert ours.auc_ci == pytest.approx((low[0], high[0]), abs=0.01)
    assert percentile_interval(ours.replicates - other.replicates) == pytest.approx((low[1], high[1]), abs=0.01)


def test_ten_copies_of_each_surgeons_video_narrow_no_interval():
    labels, probabilities = predictions(2, 2, 40)
    once = pooled(labels, probabilities)
    copied = pooled(*(np.repeat(one, 10, 0) for one in (labels, probabilities, np.arange(40))))
    assert copied.auc_ci == pytest.approx(once.auc_ci)
    for ours, theirs in (copied.accuracies(), once.accuracies()), (copied.against_rest(1), once.against_rest(1)):
        assert np.array(list(ours.values())) == pytest.approx(np.array(list(theirs.values())))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("each", [0, 2, 9, 10])
def test_intervals_need_ten_surgeons_in_every_class(classes, each):
    labels, probabilities = predictions(0, classes, 300)
    # The first class has `each` surgeons, and the others one for every video. With none, nobody is named.
    surgeons = np.where(labels, np.arange(300) + 10, np.arange(300) % each) if each else np.full(300, "")
    figures = pooled(labels, probabilities, surgeons)
    shares = [*figures.accuracies().values(), *figures.against_rest(1).values()]
    bounds = [figures.auc_ci, *(bound for share in shares for bound in share[1:])]
    assert {bound is not None for bound in bounds} == {each == 10}
    assert ("(" in figures.auc_text) == (each == 10)


def test_a_perfect_ranking_is_as_certain_as_the_comparisons_that_were_made():
    labels = np.tile([0, 1], 10)
    perfect = np.eye(2)[labels]
    low, high = pooled(labels, perfect).auc_ci
    assert (low, high) == (pytest.approx(0.81, abs=0.01), 1)
    assert pooled(labels, 1 - perfect).auc_ci == pytest.approx((0, 1 - low))
    pairs = [(pair, perfect[pair]) for pair in np.split(np.arange(20), 10)]
    ten_of_ten = stats.binomtest(10, 10).proportion_ci(method="wilson")
    assert figures_of(labels, pairs, False, np.arange(20), 200, 0).auc_ci == pytest.approx(tuple(ten_of_ten))


def test_an_offset_between_test_folds_changes_no_grouped_auc():
    labels, probabilities = predictions(3, 2)
    folds = np.array_split(np.argsort(labels + np.random.default_rng(0).normal(size=90)), 3)
    shifted = [
        expit(np.log(probabilities[fold, 1] / probabilities[fold, 0]).round(3) - 3 * at)
        for at, fold in enumerate(folds)
    ]
    blocks = [(fold, np.column_stack([1 - scores, scores])) for fold, scores in zip(folds, shifted, strict=True)]
    grouped, together = (figures_of(labels, blocks, pools, np.zeros(90), 200, 0) for pools in (False, True))
    aucs = [metrics.roc_auc_score(labels[fold], probabilities[fold, 1]) for fold in folds]
    assert grouped.auc == pytest.approx(np.average(aucs, weights=[np.bincount(labels[f]).prod() for f in folds]))
    assert np.trapezoid(*grouped.roc[::-1]) == pytest.approx(grouped.auc)
    assert together.auc < grouped.auc - 0.2


def test_reliability_agrees_with_scikit_learn_where_classes_are_equal():
    labels, scores = np.tile([0, 1], 100), np.random.default_rng(0).random(200)
    ours = reliability(labels, np.column_stack([1 - scores, scores]))
    assert ours.brier == pytest.approx(metrics.brier_score_loss(labels, scores))
    assert np.allclose([ours.came_true, ours.said], calibration_curve(labels, scores, n_bins=5))


def test_calibration_recovers_the_true_odds_whatever_the_classes_shares():
    rng = np.random.default_rng(0)
    labels = (rng.random(20_000) < 0.2).astype(int)
    true_log_odds = rng.normal(2 * labels - 1, 2**0.5)
    calibration = calibrate(labels, expit(true_log_odds / 3 + 1), np.bincount(labels))
    assert (calibration.slope, calibration.intercept) == pytest.approx((3, -3), abs=0.15)
    few = np.repeat([0, 1], 5)
    assert calibrate(few, 0.3 + 0.4 * few, np.bincount(few)).of(0.7) == pytest.approx(6 / 7, abs=0.01)
