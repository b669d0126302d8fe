"""The decoder against brute force, and each model on data drawn from it."""

from functools import partial
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy import linalg, optimize, stats
from sklearn.linear_model import orthogonal_mp

from rhexis.eval.jigsaws.methods.grammar import left_to_right
from rhexis.eval.jigsaws.methods.semi_markov import Potentials, segments_of, sums, train_weights
from rhexis.eval.jigsaws.methods.skip_chain import decode_skipping, train_chains
from rhexis.eval.jigsaws.semantic.objects import cheapest
from rhexis.eval.jigsaws.sequences import curves, dynamics
from rhexis.eval.jigsaws.sequences.decoder import best_path
from rhexis.eval.jigsaws.sequences.emissions import Gaussians, Symbols, factored, shrunk
from rhexis.eval.jigsaws.sequences.hmm import Hmm, log
from rhexis.eval.jigsaws.sequences.sparse import Dictionary

SEEDS = range(6)
FULL = partial(shrunk, 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("steps", "longest"), [(1, 1), (6, 1), (6, 3), (4, 6)])
def test_the_decoder_equals_brute_force(seed, steps, longest):
    rng = np.random.default_rng(seed)
    scores, transitions, (first, last) = (rng.normal(size=size) for size in ((steps, longest, 3), (3, 3), (2, 3)))
    transitions[0, 1] = first[2] = -np.inf
    tried = []
    for cuts in (cuts for count in range(steps) for cuts in combinations(range(1, steps), count)):
        spans = list(pairwise([0, *cuts, steps]))
        for states in product(range(3), repeat=len(spans)) if max(b - a for a, b in spans) <= longest else ():
            own = sum(scores[b - 1, b - a - 1, state] for (a, b), state in zip(spans, states, strict=True))
            total = own + sum(transitions[pair] for pair in pairwise(states)) + first[states[0]] + last[states[-1]]
            tried.append((total, [(*span, state) for span, state in zip(spans, states, strict=True)]))
    path = best_path(scores, transitions, first, last)
    assert (path.score, segments_of(path)) == (pytest.approx(max(tried)[0]), max(tried)[1])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("skip", [2, 3, 9])
def test_a_skip_chain_equals_brute_force(seed, skip):
    rng = np.random.default_rng(seed)
    scores, pairs = rng.normal(size=(7, 3)), 2 * rng.normal(size=(3, 3))
    paths = np.array(list(product(range(3), repeat=7)))
    totals = scores[np.arange(7), paths].sum(1) + pairs[paths[:, :-skip], paths[:, skip:]].sum(1)
    assert decode_skipping(scores, pairs, skip).tolist() == paths[totals.argmax()].tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tree_of_springs_equals_brute_force(seed):
    rng, parents = np.random.default_rng(seed), np.array([-1, 3, 3, 0, 0])
    costs = [rng.normal(size=size) for size in (2, 3, 4, 3, 2)]
    springs = {child: rng.normal(size=(len(costs[parents[child]]), len(costs[child]))) for child in (3, 4, 1, 2)}

    def energy(at):
        return sum(map(np.take, costs, at, strict=True)) + sum(
            one[at[parents[child]], at[child]] for child, one in springs.items()
        )

    assert tuple(cheapest(costs, springs, parents)) == min(product(*(range(len(one)) for one in costs)), key=energy)


class Given:
    def log_densities(self, frames):
        return frames


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("spread", [1, 2000])
def test_forward_and_backward_equal_brute_force_however_sure_the_frames_are(seed, spread):
    rng = np.random.default_rng(seed)
    model = Hmm(np.eye(3)[0], np.array([[0.7, 0.3, 0], [0, 0.6, 0.4], [0, 0, 0.9]]), Given(), np.array([0, 0, 0.1]))
    frames, paths = spread * rng.normal(size=(6, 3)), np.array(list(product(range(3), repeat=6)))
    totals = frames[np.arange(6), paths].sum(1) + log(model.transitions)[paths[:, :-1], paths[:, 1:]].sum(1)
    totals += log(model.start)[paths[:, 0]] + log(model.exits)[paths[:, -1]]
    chances, one_hot = np.exp(totals - np.logaddexp.reduce(totals)), np.eye(3)[paths]
    posteriors, moves = model.posteriors(np.vstack([frames, frames]), np.array([0, 6, 12]))
    assert model.log_likelihoods([frames[:2], frames]).tolist() == [-np.inf, pytest.approx(np.logaddexp.reduce(totals))]
    assert posteriors[6:] == pytest.approx(np.tensordot(chances, one_hot, 1), abs=1e-9)
    assert moves == pytest.approx(2 * np.einsum("p,pti,ptj->ij", chances, one_hot[:, :-1], one_hot[:, 1:]), abs=1e-9)


TRANSITIONS = np.array([[0.9, 0.08, 0.02], [0.05, 0.8, 0.15], [0.1, 0.1, 0.8]])


def walk(rng, steps):
    states = [0]
    for draw in rng.random(steps - 1):
        states.append(np.searchsorted(TRANSITIONS[states[-1]].cumsum(), draw))
    return np.array(states)


def test_baum_welch_recovers_gaussians_and_agrees_with_hmmlearn():
    rng, means = np.random.default_rng(0), np.array([[0, 0], [3, 0], [0, 4.0]])
    roots, states = np.array([np.eye(2), [[1, 0], [0.8, 0.5]], [[0.5, 0], [0, 1.5]]]), walk(rng, 12_000)
    frames = means[states] + (roots[states] @ rng.normal(size=(len(states), 2, 1)))[..., 0]
    guess = Gaussians(np.ones((3, 1)), means[:, None] * 0.6 + 0.5, np.tile(2 * np.eye(2), (3, 1, 1, 1)), FULL)
    fitted = Hmm(np.full(3, 1 / 3), np.full((3, 3), 1 / 3), guess).fitted(np.split(frames, 4), 15)
    assert fitted.transitions == pytest.approx(TRANSITIONS, abs=0.03)
    assert fitted.emissions.means[:, 0] == pytest.approx(means, abs=0.08)
    assert fitted.emissions.covariances[:, 0] == pytest.approx(roots @ roots.mT, abs=0.15)

    theirs = GaussianHMM(3, "full", n_iter=15, tol=-np.inf, init_params="", covars_prior=0)
    theirs.startprob_, theirs.transmat_ = np.full(3, 1 / 3), np.full((3, 3), 1 / 3)
    theirs.means_, theirs.covars_ = guess.means[:, 0], guess.covariances[:, 0]
    theirs.fit(frames, [3000] * 4)
    assert fitted.transitions == pytest.approx(theirs.transmat_)
    assert fitted.emissions.covariances[:, 0] == pytest.approx(theirs.covars_)
    assert fitted.log_likelihoods([frames])[0] == pytest.approx(theirs.score(frames))
    assert fitted.decode(frames).states.tolist() == theirs.predict(frames).tolist()


def test_baum_welch_recovers_symbols():
    rng, chances = np.random.default_rng(0), np.array([[0.8, 0.1, 0.1, 0], [0.1, 0.7, 0.1, 0.1], [0, 0.1, 0.3, 0.6]])
    symbols = (chances[walk(rng, 30_000)].cumsum(1) < rng.random((30_000, 1))).sum(1)
    fitted = Hmm(np.full(3, 1 / 3), np.full((3, 3), 1 / 3), Symbols(0.2 * chances + 0.2, 0.01)).fitted([symbols], 80)
    assert fitted.transitions == pytest.approx(TRANSITIONS, abs=0.03)
    assert fitted.emissions.chances == pytest.approx(chances, abs=0.03)


def test_a_gesture_recovers_how_long_its_phases_last():
    rng, leaving = np.random.default_rng(0), np.array([0.5, 0.05, 0.2])
    segments = [rng.normal(np.repeat([0, 5, -5], rng.geometric(leaving)))[:, None] for _ in range(800)]
    fitted = left_to_right(segments, 3, partial(Gaussians.start, components=1, shape=FULL), 30)
    assert 1 - fitted.transitions.diagonal() == pytest.approx(leaving, rel=0.1)
    assert fitted.exits == pytest.approx([0, 0, 0.2], rel=0.1)


def test_a_mixture_of_factor_analysers_is_recovered():
    rng = np.random.default_rng(0)
    loadings, noise, which = rng.normal(size=(2, 8, 2)), rng.uniform(0.1, 0.5, (2, 8)), (rng.random(20_000) < 0.3) * 1
    frames = (loadings[which] @ rng.normal(size=(20_000, 2, 1)))[..., 0] + rng.normal(
        6 * which[:, None], noise[which] ** 0.5
    )
    mixture = Gaussians.start(frames, ones := np.ones((20_000, 1)), 2, partial(factored, 2, 1e-3))
    for _ in range(10):
        mixture = mixture.refitted(frames, ones)
    order, covariances = np.argsort(-mixture.weights[0]), loadings @ loadings.mT + noise[:, None] * np.eye(8)
    assert mixture.weights[0, order] == pytest.approx([0.7, 0.3], abs=0.01)
    assert mixture.covariances[0, order] == pytest.approx(covariances, rel=0.06, abs=0.1)
    parts = zip(mixture.weights[0], mixture.means[0], mixture.covariances[0], strict=True)
    density = sum(weight * stats.multivariate_normal(mean, spread).pdf(frames[:9]) for weight, mean, spread in parts)
    assert mixture.log_densities(frames[:9])[:, 0] == pytest.approx(np.log(density))


def unit_rows(rng, count, width):
    rows = rng.normal(size=(count, width))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("sparsity", [1, 3, 6])
def test_matching_pursuit_is_scikit_learns(sparsity):
    rng = np.random.default_rng(0)
    atoms, frames = unit_rows(rng, 40, 12), rng.normal(size=(300, 12))
    codes, theirs = (
        Dictionary(atoms, sparsity).encode(frames),
        orthogonal_mp(atoms.T, frames.T, n_nonzero_coefs=sparsity).T,
    )
    assert codes.coefficients == pytest.approx(np.take_along_axis(theirs, codes.atoms, 1), abs=1e-3)
    assert codes.errors == pytest.approx(((frames - theirs @ atoms) ** 2).sum(1), abs=1e-3)


def test_ksvd_recovers_the_atoms():
    rng = np.random.default_rng(0)
    atoms, weights = unit_rows(rng, 20, 30), rng.uniform(0.5, 2, (300, 2)) * rng.choice([-1, 1], (300, 2))
    frames = np.einsum("tk,tkd->td", weights, atoms[rng.random((300, 20)).argsort(1)[:, :2]])
    learnt = Dictionary.learn(frames + rng.normal(0, 0.01, frames.shape), 20, 2, 60)
    assert np.mean(np.abs(atoms @ learnt.atoms.T).max(1) > 0.99) >= 0.9


@pytest.mark.parametrize("frames", [np.zeros((5, 4)), np.ones((5, 4)), np.ones((1, 4))])
def test_a_dictionary_of_too_few_or_equal_frames_still_codes(frames):
    codes = Dictionary.learn(frames, 300, 3, 3).encode(np.vstack([frames, np.eye(4)]))
    assert np.isfinite(codes.coefficients).all()
    assert codes.errors[0] == pytest.approx(0, abs=1e-5)


def test_frank_wolfe_reaches_the_optimum_of_the_structured_svm():
    rng, paths = np.random.default_rng(0), np.array(list(product(range(2), repeat=3)))
    chains = [(rng.normal(size=(3, 2)) + states[:, None], states) for states in rng.integers(2, size=(6, 3))]

    def joint(features, states):
        one_hot = np.eye(2)[states]
        return np.vstack([features.T @ one_hot, one_hot[:-1].T @ one_hot[1:]]).ravel() / 3

    def slack(values):
        return [
            values[8 + at] - np.mean(path != y) + (joint(x, y) - joint(x, path)) @ values[:8]
            for at, (x, y) in enumerate(chains)
            for path in paths
        ]

    best = optimize.minimize(
        lambda v: 0.05 * v[:8] @ v[:8] + v[8:].mean(), np.ones(14), constraints={"type": "ineq", "fun": slack}
    )
    assert np.vstack(train_chains(chains, 2, 0.1, 1500)).ravel() == pytest.approx(best.x[:8], abs=0.02)


def test_a_semi_markov_crf_recovers_the_weights_that_labelled_its_data():
    rng, truth = np.random.default_rng(0), np.array([1.0, -0.5, 0.0, 2.0])
    drawn = [Potentials(rng.normal(size=(30, 4, 3, 3)), rng.normal(size=(3, 3, 1))) for _ in range(60)]
    learnt = train_weights([(one, segments_of(one.decode(truth))) for one in drawn])
    assert learnt / np.linalg.norm(learnt) == pytest.approx(truth / np.linalg.norm(truth), abs=0.08)
    assert sums(np.arange(1.0, 5)[:, None], 2)[1:, :, 0].tolist() == [[2, 3], [3, 5], [4, 7]]


def system(seed, order=4, width=9):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(order, order))
    return dynamics.System(
        0.9 * a / np.abs(np.linalg.eigvals(a)).max(), rng.normal(size=(order, order)), rng.normal(size=(width, order))
    )


def changed(one, basis):
    inverse = np.linalg.inv(basis)
    return dynamics.System(inverse @ one.a @ basis, inverse @ one.b, one.c @ basis)


def between(distance, *systems, rho=1.0):
    both = dynamics.orthonormal(dynamics.stacked(systems), rho)
    return distance(dynamics.System(*(part[0] for part in both)), both)[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_distances_are_zero_on_a_system_and_its_change_of_basis(seed):
    one, other, basis = system(seed), system(seed + 50), np.random.default_rng(seed).normal(size=(4, 4))
    for distance, rho in (dynamics.martin, 1), (dynamics.frobenius, 1), (dynamics.binet_cauchy, 0.5):
        assert between(distance, one, changed(one, basis), rho=rho) == pytest.approx(0, abs=1e-5)
        assert between(distance, one, other, rho=rho) > 1
    turned, sheared = changed(one, stats.ortho_group.rvs(4, random_state=seed)), changed(one, basis)
    same, *rest = dynamics.align(one, dynamics.stacked([turned, sheared, other]), (1, 1, 1))
    assert same == pytest.approx(0, abs=1e-9)
    assert min(rest) > 1


@pytest.mark.parametrize("seed", SEEDS)
def test_distances_are_those_of_the_observability_matrices(seed):
    pair = system(seed), system(seed + 50)

    def observability(one, rho):
        return np.vstack([one.c @ np.linalg.matrix_power(rho**0.5 * one.a, power) for power in range(300)])

    angles = linalg.subspace_angles(*(observability(one, 1) for one in pair))
    assert between(dynamics.martin, *pair) == pytest.approx(-np.log(np.prod(np.cos(angles) ** 2)), rel=1e-4)
    assert between(dynamics.frobenius, *pair) == pytest.approx(2 * np.sum(np.sin(angles) ** 2), rel=1e-4)
    first, second = (observability(one, 0.5) for one in pair)
    kernel = np.linalg.det(first.T @ second) ** 2 / np.linalg.det(first.T @ first) / np.linalg.det(second.T @ second)
    assert 1 - between(dynamics.binet_cauchy, *pair, rho=0.5) / 2 == pytest.approx(kernel, rel=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_align_finds_the_best_turn_of_the_plane(seed):
    one, other = system(seed, 2), system(seed + 50, 2)
    turns = [
        np.array([[np.cos(t), -np.sin(t)], [np.sin(t), np.cos(t)]]) * (1, flip)
        for t in np.arange(0, 6.3, 0.005)
        for flip in (1, -1)
    ]
    least = min(
        sum(((ours - theirs) ** 2).sum() for ours, theirs in zip(changed(one, turn), other, strict=True))
        for turn in turns
    )
    assert dynamics.align(one, dynamics.stacked([other]), (1, 1, 1))[0] == pytest.approx(least, rel=0.02)


def test_a_system_is_recovered_from_its_output():
    truth, rng, states = system(0), np.random.default_rng(1), [np.zeros(4)]
    for _ in range(20_000):
        states.append(truth.a @ states[-1] + truth.b @ rng.normal(size=4))
    found = dynamics.identify(np.array(states) @ truth.c.T, 4)
    assert between(dynamics.martin, truth, found) < 0.01
    assert (found.c @ found.b) @ (found.c @ found.b).T == pytest.approx(
        (truth.c @ truth.b) @ (truth.c @ truth.b).T, abs=1
    )


@pytest.mark.parametrize("frames", [np.zeros((5, 9)), np.ones((1, 9)), np.exp(np.arange(27.0)).reshape(3, 9)])
def test_a_still_a_short_or_a_growing_segment_gives_a_stable_system(frames):
    assert np.isfinite(between(dynamics.frobenius, dynamics.identify(frames, 4), system(0)))


def test_a_curves_code_tells_its_turns_wherever_it_lies():
    steps = [(1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)]
    places = np.cumsum([(0, 0, 0), *steps], 0)
    wanted = [curves.FORWARD] * 2 + [
        curves.SAME_WAY,
        curves.REST,
        curves.SAME_WAY,
        curves.OTHER_WAY,
        curves.BACK,
        curves.DOWN,
    ]
    for seed in SEEDS:
        moved = places @ stats.special_ortho_group.rvs(3, random_state=seed) + seed
        assert curves.curve_code(moved, 0.1).tolist() == wanted
    assert curves.motifs(np.array([1, 2, 1, 2]), 2).tolist() == [15, 9, 15]
    assert len(curves.motifs(np.array([1]), 3)) == 0
