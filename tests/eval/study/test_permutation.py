"""The test over surgeons: against SciPy and by counting, then on simulated studies whose models are really fitted."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from rhexis.configs import load_settings
from rhexis.eval.study.fits import Fit
from rhexis.eval.study.folds import paper_folds, surgeon_folds
from rhexis.eval.study.methods import Duration
from rhexis.eval.study.methods.method import Method, Rated, Video
from rhexis.eval.study.questions import Question
from rhexis.eval.study.statistics.permutation import HeldOut, more_surgeons, permutation_tests, superiority_p
from rhexis.eval.study.study import Result, surgeon_tests

SETTINGS = load_settings()
MEASURES, FEATURES = 8, 32
# The deviation of a video about its surgeon's own style, whose deviation is 1.
VIDEO_NOISE = 0.5


def design(experts, novices, each=3):
    surgeons = np.repeat(np.arange(experts + novices), each)
    return (surgeons < experts).astype(int), surgeons.astype(str)


def alone(labels, surgeons, scores, is_learnt=False, seed=0):
    return permutation_tests(labels, surgeons, {"one": HeldOut(scores.astype(float), is_learnt)}, seed)["one"]


@pytest.mark.parametrize(("experts", "novices", "arrangements"), [(2, 2, 6), (2, 4, 15), (3, 3, 20), (4, 4, 70)])
@pytest.mark.parametrize("each", [1, 3, 40])
def test_a_perfect_ranking_is_one_arrangement_however_many_videos(experts, novices, arrangements, each):
    labels, surgeons = design(experts, novices, each)
    scores = -np.arange(len(labels))
    fixed, learnt = alone(labels, surgeons, scores), alone(labels, surgeons, scores, is_learnt=True)
    assert (fixed.arrangements, fixed.is_exact, fixed.surgeons) == (arrangements, True, experts + novices)
    assert fixed.p == pytest.approx(1 / arrangements)
    assert learnt.p >= 2 / arrangements
    assert alone(labels, surgeons, -scores).p == 1


@pytest.mark.parametrize("seed", range(5))
def test_with_a_video_each_it_is_mann_and_whitneys(seed):
    labels, surgeons = design(6, 6, 1)
    scores = np.random.default_rng(seed).normal(labels)
    theirs = stats.mannwhitneyu(scores[:6], scores[6:], alternative="greater", method="exact")
    assert alone(labels, surgeons, scores).p == pytest.approx(theirs.pvalue, abs=1e-3)


def test_chance_spans_the_aucs_of_every_way_to_call_two_of_six_surgeons_experts():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(6), rng.integers(2, 9, 6))
    scores = rng.normal(people)
    aucs = [roc_auc_score(np.isin(people, pair), scores) for pair in combinations(range(6), 2)]
    fixed, learnt = (alone((people < 2) * 1, people.astype(str), scores, is_learnt) for is_learnt in (False, True))
    assert fixed.chance == pytest.approx((min(aucs), max(aucs)))
    assert learnt.chance[0] < fixed.chance[0] < fixed.chance[1] < learnt.chance[1]


def test_too_many_arrangements_are_drawn_by_the_seed():
    labels, surgeons = design(12, 12, 1)
    scores = np.random.default_rng(0).normal(0.5 * labels)
    first, again = alone(labels, surgeons, scores), alone(labels, surgeons, scores)
    assert first == again != alone(labels, surgeons, scores, seed=1)
    theirs = stats.mannwhitneyu(scores[:12], scores[12:], alternative="greater", method="exact")
    assert (first.is_exact, first.p) == (False, pytest.approx(theirs.pvalue, abs=0.02))


@pytest.mark.parametrize("count", [4, 5])
def test_a_surgeon_with_both_classes_counts_once(count):
    surgeons = np.repeat(np.arange(count), 20).astype(str)
    labels = np.arange(len(surgeons)) % 2
    test = alone(labels, surgeons, labels)
    assert (test.p, test.passes, sum(test.more_surgeons) == 0) == (1 / 2**count, count == 5, count == 5)


def test_three_classes_are_tested_in_their_order():
    labels, surgeons = np.repeat([0, 1, 2], 4), np.repeat(np.arange(6), 2).astype(str)
    assert alone(labels, surgeons, labels).p == pytest.approx(1 / 90)
    assert alone(labels, surgeons, labels == 1).p > 0.3


@pytest.mark.parametrize(
    ("experts", "novices", "for_duration", "for_others"),
    [(0, 0, (3, 3), (4, 4)), (2, 2, (1, 1), (2, 2)), (2, 4, (0, 1), (0, 2)), (1, 40, (0, 1), (0, 1))],
)
def test_the_surgeons_said_to_be_lacking_are_enough(experts, novices, for_duration, for_others):
    for is_learnt, more in (False, for_duration), (True, for_others):
        assert more_surgeons(*design(experts, novices), is_learnt) == more
        labels, surgeons = design(experts + more[1], novices + more[0])
        assert alone(labels, surgeons, labels, is_learnt).passes


def test_surgeons_without_a_scored_video_do_not_count():
    labels, surgeons = design(6, 6)
    scores = np.where(np.isin(surgeons, ["0", "1", "6", "7"]), labels, np.nan)
    test = alone(labels, surgeons, scores)
    assert (test.p, test.surgeons, test.more_surgeons) == (pytest.approx(1 / 6), 4, (1, 1))
    methods = {"some": HeldOut(scores, False), "none": HeldOut(scores * np.nan), "all": HeldOut(1.0 * labels)}
    tests = permutation_tests(labels, surgeons, methods)
    assert [test.passes for test in tests.values()] == [False, False, True]


def test_the_best_of_many_useless_methods_is_no_likelier_to_pass_than_one():
    labels, surgeons = design(5, 5, 1)
    passes = []
    for seed in range(100):
        scores = np.random.default_rng(seed).normal(size=(10, 10))
        tests = permutation_tests(labels, surgeons, {str(at): HeldOut(one, False) for at, one in enumerate(scores)})
        passes.append(any(test.passes for test in tests.values()))
    assert np.mean(passes) <= 0.07


def test_few_videos_of_one_class_do_not_pass_for_a_difference():
    """Three experts with a video each have noisier means than nine novices with ten."""
    surgeons = np.repeat(np.arange(12), [1] * 3 + [10] * 9)
    labels, rng = (surgeons < 3).astype(int), np.random.default_rng(0)
    passes = [alone(labels, surgeons.astype(str), rng.normal(size=len(labels))).passes for _ in range(300)]
    assert np.mean(passes) <= 0.07


@pytest.mark.parametrize("each", [1, 30])
def test_methods_are_compared_by_surgeon_too(each):
    labels, surgeons = design(2, 2, each)
    right, wrong = HeldOut(1.0 * labels), HeldOut(-1.0 * labels)
    assert [superiority_p(labels, surgeons, *pair) for pair in ((right, wrong), (right, right))] == [1 / 16, 1]


@dataclass(frozen=True)
class Measured(Video):
    features: np.ndarray | None = None


class Ridge(Method):
    """As the yardsticks, on a few standardised measures with equal classes, but solved in one step."""

    columns = slice(MEASURES)

    def _learn(self, training, validation):
        features = np.array([video.features[self.columns] for video in training.videos])
        weights = 0.5 * len(features) / np.bincount(training.labels)[training.labels]
        self.centre_, scale = weights @ features / len(features), features.std(0)
        standard = (features - self.centre_) / scale
        weighted = standard.T * weights
        penalty = 4 * np.eye(len(scale))
        self.slopes_ = np.linalg.solve(weighted @ standard + penalty, weighted @ (4 * training.labels - 2)) / scale

    def _predict(self, videos):
        scores = expit((np.array([video.features[self.columns] for video in videos]) - self.centre_) @ self.slopes_)
        return np.column_stack([1 - scores, scores])


class Wide(Ridge):
    """As a network, with more features than there are surgeons."""

    columns = slice(MEASURES, None)


class FitInMemory(Fit):
    @cached_property
    def _trained(self):
        return self.method.fit(*self.training, self.validation)

    @cached_property
    def _probabilities(self):
        return self._trained.predict_proba(self.test)

    def probabilities(self):
        return self._probabilities

    def has_learnt(self):
        return self._trained.has_learnt_


def question_of(labels, surgeons, videos, folds):
    samples = [
        SimpleNamespace(labels={"skill": label}, surgeon_key=surgeon, duration_s=video.duration_s)
        for label, surgeon, video in zip(labels, surgeons, videos, strict=True)
    ]
    return Question("skill", samples, folds)


def result_of(name, kind, question, videos):
    labels, fits = question.labels, []
    for split in question.folds.splits:
        test = [videos[at] for at in split.test]
        fits.append([])
        for rotation in split.rotations:
            training, validation = (Rated([videos[at] for at in part], labels[part]) for part in rotation)
            method = kind(SETTINGS, len(question.classes))
            fits[-1].append(FitInMemory(method, training, validation if validation.videos else None, test, None))
    return Result(name, question, fits)


def combined(*members):
    fits = [[fit for own in fold for fit in own] for fold in zip(*(one.fits for one in members), strict=True)]
    return Result("combined", members[0].question, fits)


@cache
def cohort(experts, novices, is_named, seed):
    """Each surgeon has from three to eight videos. Balancing folds is slow, so several studies share a cohort."""
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(experts + novices), rng.integers(3, 9, experts + novices))
    labels, durations_s = (people < experts).astype(int), np.ones(len(people))
    if is_named:
        return labels, people, surgeon_folds(labels, durations_s, people, SETTINGS.study.folds, seed)
    return labels, people, paper_folds(labels, durations_s, np.arange(len(people)), SETTINGS.study.folds, seed)


def simulated_study(experts, novices, is_named, signal, seed):
    """Experts are `signal` deviations of style apart in duration, two more measures and three of the features."""
    labels, people, folds = cohort(experts, novices, is_named, seed // 50)
    rng = np.random.default_rng([experts, novices, seed])
    styles = rng.normal(size=(experts + novices, MEASURES + FEATURES))
    styles[:experts, [0, 1, 2, MEASURES, MEASURES + 1, MEASURES + 2]] -= signal
    features = rng.normal(styles[people], VIDEO_NOISE)
    videos = [Measured(60 * np.exp(0.3 * one[0]), features=one) for one in features]
    question = question_of(labels, people.astype(str) if is_named else [""] * len(people), videos, folds)
    kinds = {"duration": Duration, "motion": Ridge, "attention": Wide}
    results = [result_of(name, kind, question, videos) for name, kind in kinds.items()]
    return [*results, combined(*results[1:])]


def passes(results):
    return any(test.passes for test in surgeon_tests(results).values())


@pytest.mark.parametrize(
    ("experts", "novices", "is_named"), [(2, 2, True), (2, 4, True), (4, 4, True), (4, 4, False)], ids=str
)
def test_at_most_7_in_100_studies_pass_on_surgeons_styles_alone(experts, novices, is_named):
    """Whether a bundle may take any of the methods, or one was named beforehand."""
    outcomes = []
    for seed in range(200):
        results = simulated_study(experts, novices, is_named, 0, seed)
        outcomes.append([passes(results), *(passes([one]) for one in results)])
    assert np.mean(outcomes, 0).max() <= 0.07


def test_a_real_signal_passes_with_six_surgeons_of_each_class():
    """Two deviations give duration an AUC of 0.90. The second figure is of the fitted methods without it."""
    outcomes = []
    for seed in range(200):
        results = simulated_study(6, 6, True, 2, seed)
        outcomes.append([passes(results), passes(results[1:])])
    assert np.mean(outcomes, 0).min() >= 0.8
