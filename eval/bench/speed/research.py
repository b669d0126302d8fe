"""The study's and the JIGSAWS benchmark's commands, and their inner loops beside other libraries'."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np

from ....configs import load_settings
from ....stream import read_frames
from ...baselines.entropy import approximate_entropies
from ...baselines.interest import PointFinder
from ...jigsaws.methods import METHODS
from ...jigsaws.sequences.emissions import Gaussians, shrunk
from ...jigsaws.sequences.hmm import Hmm
from .inputs import looped, video
from .rig import Rig, Row, best_of

ROUNDS = 5


def points(rig: Rig) -> Iterator[Row]:
    minutes = 1 if rig.is_quick else 5
    cases = [
        ("default", video(rig), "10 s"),
        ("default", looped(rig, minutes), f"{minutes} min"),
        ("paper", video(rig), "10 s"),
    ]
    for config, source, length in cases:
        timing = rig.call(find_points, source, config)
        yield timing.row(f"interest points, {config}, one core", f"480p, {length}", **timing.records[0])


def peers(rig: Rig) -> Iterator[Row]:
    if find_spec("antropy"):
        yield {"what": "ApEn beside antropy", "input": "50 series of 1,770 counts", **rig.call(entropy_race).records[0]}
    for states, width in ((3, 30), (30, 30), (9, 76)) if find_spec("hmmlearn") else ():
        given = f"{states} states, {width} variables, 20,000 frames"
        yield {"what": "HMM beside hmmlearn", "input": given, **rig.call(hmm_race, states, width).records[0]}


def study(rig: Rig) -> Iterator[Row]:
    """For one of the paper's size, see cohort.py."""
    lines = [f"{video(rig, seed=seed)},{('expert', 'novice')[seed % 2]}" for seed in range(10)]
    (rig.scratch / "rated.csv").write_text("\n".join(["video,skill", *lines]), "utf-8")
    given, common = "10 videos, 480p, 10 s", ("rated.csv", "--device", rig.device)
    yield rig.rhexis("evaluate", *common).row("evaluate", given)
    classical = "bow", "aug-bow", "dft-dct", "smt", "entropy"
    yield rig.rhexis("evaluate", *common, "--method", *classical).row("evaluate, the five baselines", "the same")
    network = "--method", "attention", "--unproven"
    yield rig.rhexis("train", "skill", *common, *network, "--out", "rated").row("train skill", "the same, evaluated")
    yield rig.rhexis("phantom", "phantom.mp4").row("phantom", "480p")
    yield rig.rhexis("validate", "--cases", 2, "--device", rig.device).row("validate", "2 cases")
    yield rig.rhexis("doctor", "--device", rig.device).row("doctor", "")


def jigsaws(rig: Rig) -> Iterator[Row]:
    for problem, own in METHODS.items() if rig.jigsaws else ():
        for method in (name for name, kind in own.items() if "video" not in kind.needs):
            scheme = "loto" if problem == "regression" else "louo"
            options = "--task", "Suturing", "--problem", problem, "--method", method, "--scheme", scheme
            yield rig.rhexis("jigsaws", rig.jigsaws, *options).row(
                f"jigsaws, {problem}, {method}", f"Suturing, {scheme}"
            )


def find_points(path: str, config: str) -> Row:
    cv2.setNumThreads(1)
    finder, found = PointFinder(load_settings(config).interest_points), []

    def work() -> None:
        for frame in read_frames(path):
            found.append(sum(len(one.places) for one in finder.push(frame)))
        found[-1] += sum(len(one.places) for one in finder.finish())

    seconds = best_of(1, work)
    return {"fps": round(len(found) / seconds, 1), "points": sum(found)}


def entropy_race() -> Row:
    """A minute's motion class matrix: 10,000 points that come in bursts."""
    import antropy

    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(2, 0.5, (50, 1)) * rng.gamma(1, 0.113, 177).repeat(10))
    ours_s = best_of(3, lambda: approximate_entropies(counts, 2, [0.2]))
    theirs_s = best_of(2, lambda: [antropy.app_entropy(one, 2) for one in counts.astype(float)])
    return {"ours_ms": round(1000 * ours_s, 1), "ours_is_times": round(theirs_s / ours_s)}


def hmm_race(states_text: str, width_text: str) -> Row:
    """Full covariances from the same start, against the quicker of hmmlearn's two implementations."""
    from hmmlearn.hmm import GaussianHMM

    rng, states, width = np.random.default_rng(0), int(states_text), int(width_text)
    means = rng.normal(0, 0.5, (states, width))
    frames = means[rng.integers(states, size=500).repeat(40)] + rng.normal(size=(20_000, width))
    start, transitions = np.full(states, 1 / states), 0.9 * np.eye(states) + 0.1 / states
    covariances = np.tile(np.eye(width), (states, 1, 1))
    emissions = Gaussians(np.ones((states, 1)), means[:, None], covariances[:, None], partial(shrunk, 0))
    ours = Hmm(start, transitions, emissions)

    def theirs(implementation: str) -> GaussianHMM:
        model = GaussianHMM(states, "full", n_iter=ROUNDS, tol=-np.inf, init_params="", implementation=implementation)
        model.startprob_, model.transmat_, model.means_, model.covars_ = start, transitions, means, covariances
        return model

    fit_s, decode_s = (
        best_of(2, lambda: ours.fitted(np.split(frames, 10), ROUNDS)),
        best_of(3, lambda: ours.decode(frames)),
    )
    their_fit_s = min(best_of(1, lambda way=way: theirs(way).fit(frames, [2000] * 10)) for way in ("log", "scaling"))
    their_decode_s = best_of(3, lambda: theirs("log").decode(frames))
    return {"fitting_is_times": round(their_fit_s / fit_s, 1), "decoding_is_times": round(their_decode_s / decode_s, 1)}
