"""Each feature against a library's, or a plain one written from its definition."""

from collections import Counter
from itertools import combinations

import antropy
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage.feature import graycomatrix, graycoprops
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut
from sklearn.svm import SVC

from rhexis.eval.baselines.entropy import approximate_entropies, cross_entropies
from rhexis.eval.baselines.events import Events
from rhexis.eval.baselines.ngrams import Grams, TfIdf
from rhexis.eval.baselines.selection import RIDGE, forward_selection
from rhexis.eval.baselines.spectra import lowest_frequencies
from rhexis.eval.baselines.svm import LinearSvm
from rhexis.eval.baselines.texture import NAMES, neighbours, textures
from rhexis.eval.baselines.vocabulary import Vocabulary

RADII = 0.1, 0.25, 0.9, 2.0


def bursts(seed, words=4, ticks=200):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.gamma(1, 1, (words, 1)) * (1.1 + np.sin(np.arange(ticks) / 7)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("m", [2, 3])
def test_apen_is_antropys(seed, m):
    counts = bursts(seed)
    theirs = [[antropy.app_entropy(one, m, tolerance=r * one.std()) for r in RADII] for one in counts.astype(float)]
    assert approximate_entropies(counts, m, RADII) == pytest.approx(np.array(theirs))


def plain_xapen(first, second, m, radius):
    def phi(length):
        ours, theirs = (
            [(one[at : at + length] - one.mean()) / (one.std() or 1) for at in range(len(one) - length + 1)]
            for one in (first, second)
        )
        return np.log(np.maximum((cdist(ours, theirs, "chebyshev") <= radius).sum(1), 1) / len(ours)).mean()

    return phi(m) - phi(m + 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("m", [1, 2])
def test_xapen_and_apen_follow_the_definition(seed, m):
    counts = bursts(seed)
    for ours, pairs in (
        (cross_entropies, combinations(counts, 2)),
        (approximate_entropies, zip(counts, counts, strict=True)),
    ):
        plain = [[plain_xapen(*pair, m, radius) for radius in RADII] for pair in pairs]
        assert ours(counts, m, RADII) == pytest.approx(np.array(plain))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("variance", "levels"), [(1e-5, 8), (1e-6, 16), (1e-4, 256)])
def test_textures_are_scikit_images_and_haralicks(seed, variance, levels):
    counts = bursts(seed, ticks=151)
    rows = textures(neighbours(counts, 3), variance, levels).reshape(3, 20)
    for row, window in zip(rows, np.array_split(counts.T / 1000, 3), strict=True):
        kernel = np.exp(-cdist(window, window, "sqeuclidean") / (2 * variance))
        greys, angles = np.minimum(kernel * levels, levels - 1).astype(np.uint8), np.arange(4) * np.pi / 4
        matrix = graycomatrix(greys, [1], angles, levels, symmetric=True, normed=True).mean(3, keepdims=True)
        names = {
            name: name for name in ("contrast", "correlation", "dissimilarity", "homogeneity", "variance", "entropy")
        }
        wanted = {ours: graycoprops(matrix, theirs).item() for ours, theirs in (names | {"energy": "ASM"}).items()}
        p, (i, j) = matrix[..., 0, 0], np.indices((levels, levels))
        sums = np.array([p[i + j == k].sum() for k in range(2 * levels)])
        gaps = np.array([p[abs(i - j) == k].sum() for k in range(levels)])
        apart, mean = np.outer(p.sum(1), p.sum(0)), (p * i).sum()

        def entropy(shares, of=None):
            return -(shares[shares > 0] * np.log((shares if of is None else of)[shares > 0])).sum()

        wanted |= {
            "autocorrelation": (p * i * j).sum(),
            "cluster prominence": (p * (i + j - 2 * mean) ** 4).sum(),
            "cluster shade": (p * (i + j - 2 * mean) ** 3).sum(),
            "maximum probability": p.max(),
            "sum average": sums @ np.arange(2 * levels),
            "sum variance": np.cov(np.arange(2 * levels), aweights=sums, bias=True).item(),
            "sum entropy": entropy(sums),
            "difference variance": np.cov(np.arange(levels), aweights=gaps, bias=True).item(),
            "difference entropy": entropy(gaps),
            "information measure 1": (entropy(p) - entropy(p, apart)) / entropy(p.sum(1)),
            "information measure 2": np.sqrt(1 - np.exp(-2 * (entropy(apart) - entropy(p)))),
            "inverse difference normalised": (p / (1 + abs(i - j) / levels)).sum(),
            "inverse difference moment normalised": (p / (1 + (i - j) ** 2 / levels**2)).sum(),
        }
        assert dict(zip(NAMES, row, strict=True)) == pytest.approx(wanted)


def test_a_rhythm_shows_at_its_own_frequency():
    ticks = np.arange(400)
    counts = np.array([2 + np.cos(2 * np.pi * 7 * ticks / 400), 2 + np.cos(np.pi * 11 * (ticks + 0.5) / 400)])
    dft, dct = lowest_frequencies(counts, 50).reshape(2, 2, 50)
    assert np.flatnonzero(dft[0] > 1e-6).tolist() == [0, 7]
    assert np.flatnonzero(np.abs(dct[1]) > 1e-6).tolist() == [0, 11]


@pytest.mark.parametrize(
    "counts", [np.zeros((3, 1), int), np.zeros((3, 90), int), np.eye(3, 2, dtype=int), 900 * np.eye(3, 40, dtype=int)]
)
def test_an_empty_a_short_or_a_bursting_series_has_defined_features(counts):
    entropies = (kind(counts, 2, RADII) for kind in (approximate_entropies, cross_entropies))
    features = lowest_frequencies(counts, 50), textures(neighbours(counts, 16), 1e-8, 8), *entropies
    assert [one.size for one in features] == [300, 320, 12, 12]
    assert all(np.isfinite(one).all() for one in features)


def events(seed, count=300):
    rng = np.random.default_rng(seed)
    return Events(rng.integers(3, size=count).astype(np.uint8), np.sort(rng.uniform(0, 99, count)), 100, 3)


def plain_grams(video, encoding, n, edges):
    for length in range(1, n + 1) if encoding == "pyramid" else [n]:
        for at in range(len(video.words) - length + 1):
            words, times = video.words[at : at + length], video.times[at : at + length]
            spans = [times[-1] - times[0]] if encoding == "cumulative" else np.diff(times)
            yield tuple(words), tuple(sum(span >= edge for edge in edges) for span in spans)


@pytest.mark.parametrize("encoding", ["interspersed", "cumulative", "pyramid"])
@pytest.mark.parametrize("n", [2, 3, 5])
def test_ngrams_and_their_weights_follow_the_definition(encoding, n):
    training, others = [events(seed, 3000) for seed in range(4)], [events(9), events(8, 2), events(7, 0)]
    grams = Grams.learn(training, encoding, n, 5)
    pairs = {
        pair
        for video in training + others
        for pair in zip(grams.codes(video), plain_grams(video, encoding, n, grams.edges), strict=True)
    }
    assert len(pairs) == len({code for code, _ in pairs}) == len({gram for _, gram in pairs})
    bins = Counter(
        gram[1][-1] for video in training for gram in plain_grams(video, encoding, n, grams.edges) if gram[1]
    )
    assert np.array(list(bins.values())) / bins.total() == pytest.approx([0.2] * 5, abs=0.002)

    theirs = TfidfVectorizer(analyzer=lambda video: list(plain_grams(video, encoding, n, grams.edges)), min_df=2)
    codes = list(map(grams.codes, training + others))
    ours, theirs = TfIdf().fit(codes[:4]).transform(codes), theirs.fit(training).transform(training + others)
    assert (ours @ ours.T).toarray() == pytest.approx((theirs @ theirs.T).toarray())


def test_the_motion_class_matrix_counts_each_word_at_its_tick():
    video = Events(np.array([1, 1, 0, 1], np.uint8), np.array([0.2, 0.4, 0.7, 2.1]), 4, 3)
    assert video.counts().tolist() == [[0, 1, 0, 0], [2, 0, 1, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("distance", ["euclidean", "mahalanobis"])
def test_words_are_the_nearest_centres_by_that_distance_and_not_the_other(distance):
    points = np.random.default_rng(0).multivariate_normal([128, 128], [[900, 560], [560, 400]], 4000).astype(np.uint8)
    words = Vocabulary.learn([points[:1000], points[1000:]], 6, distance, 0).words(points)
    centres = [points[words == word].mean(0) for word in range(6)]
    for other, inverse in ("euclidean", np.eye(2)), ("mahalanobis", np.linalg.inv(np.cov(points.T))):
        agreement = np.mean(cdist(points, centres, "mahalanobis", VI=inverse).argmin(1) == words)
        assert (agreement > 0.95) == (other == distance)


def test_fewer_descriptors_than_words_still_make_a_vocabulary():
    same = np.full((3, 5), 7, np.uint8)
    assert all(len(set(Vocabulary.learn([same], 50, one, 0).words(same))) == 1 for one in ("euclidean", "mahalanobis"))


class RidgeWithConstant(Ridge):
    def fit(self, features, targets):
        return super().fit(np.column_stack([features, np.ones(len(features))]), targets)

    def predict(self, features):
        return super().predict(np.column_stack([features, np.ones(len(features))]))


@pytest.mark.parametrize("classes", [2, 3])
def test_forward_selection_is_scikit_learns(classes):
    rng, labels = np.random.default_rng(classes), np.arange(12) % classes
    features, targets = (
        rng.normal(size=(12, 7)) + labels[:, None] * rng.uniform(0, 1, 7),
        2 * np.eye(classes)[labels] - 1,
    )
    ridge, how = (
        RidgeWithConstant(RIDGE, fit_intercept=False),
        {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"},
    )
    theirs = SequentialFeatureSelector(ridge, n_features_to_select=3, **how).fit(features, targets)
    assert sorted(forward_selection(features, labels, 3)) == theirs.get_support(True).tolist()


def test_the_svm_is_a_linear_one_with_equal_classes():
    rng, labels = np.random.default_rng(0), np.arange(30) % 3 == 0
    features = 5 + 3 * rng.normal(size=(40, 6))
    scale = np.sqrt(features[:30].var(0).sum())
    theirs = SVC(kernel="linear", class_weight="balanced", tol=1e-6).fit(features[:30] / scale, labels)
    ours = LinearSvm(features[:30], labels.astype(int), 1, 2).probabilities(features[30:])
    assert np.log(ours[:, 1] / ours[:, 0]) / 2 == pytest.approx(
        theirs.decision_function(features[30:] / scale), abs=1e-3
    )
    assert (
        LinearSvm(np.ones((4, 2)), np.array([0, 2, 0, 2]), 1, 3).probabilities(np.eye(2)).tolist()
        == [[0.5, 0, 0.5]] * 2
    )
