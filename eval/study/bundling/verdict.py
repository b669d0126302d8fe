"""From a study's results to what a bundle may show, or to why there can be no bundle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ....stream import InputError
from ....stream.bundle.manifest import Calibration, ModelName
from ....stream.engine.scoring import MODEL_NAMES
from ..folds import SURGEON
from ..methods import COMBINED, MEMBERS
from ..statistics.permutation import LEVEL, PermutationTest
from ..study import Result, surgeon_tests
from .calibration import calibration_of
from .choice import VIDEO_NETWORKS, Choice, candidates_for, simplest_unbeaten
from .gate import more_surgeons_to_pass, why_too_few

UNPROVEN_REMEDY = "For research, --unproven keeps the model and labels its scores"


@dataclass(frozen=True)
class Verdict:
    choice: Choice
    shown: dict[str, Calibration]  # by method
    withheld: dict[ModelName, str]
    why_unproven: str | None
    tests: dict[str, PermutationTest]
    note: str  # It is shown with every segment's score.


def key_of(method: str) -> ModelName:
    """Of the method's score in a segment's `skill`."""
    return "attention" if method in VIDEO_NETWORKS else next(key for key in MODEL_NAMES if key == method)


def members_of(method: str) -> tuple[str, ...]:
    return MEMBERS if method == COMBINED else (method,)


def judge(
    results: Mapping[str, Result],
    asked: str | None,
    candidates: Sequence[str],
    testable: Sequence[str],
    keeps_unproven: bool,
) -> Verdict:
    """`asked` is the user's method, if any. `testable` are the candidates that have enough surgeons to pass.

    They are tested as one family, so the chance that any passes without a signal is no more than for one alone.
    """
    untrainable = {method: _why_untrainable(results, method) for method in candidates}
    # The first is the one that was asked for, or else duration, which needs the least.
    if why := untrainable[candidates[0]]:
        raise InputError(f"{candidates[0]} cannot be trained: {why}")
    trainable = [method for method, why in untrainable.items() if not why]
    family = [results[method] for method in trainable if method in testable]
    tests = surgeon_tests(family) if family else {}
    calibrations = {method: calibration_of([results[one] for one in members_of(method)]) for method in trainable}
    # A slope that is not positive would turn the model's ranking round.
    proven = [method for method, test in tests.items() if test.passes and calibrations[method].slope > 0]
    if not (proven or keeps_unproven):
        raise InputError(f"{_why_unproven(results, tests, candidates[0])}. {UNPROVEN_REMEDY}")

    eligible = proven or trainable
    choice = Choice(asked, "--method names it") if asked else simplest_unbeaten(eligible, results)
    if failed := [method for method in tests if method not in eligible and not asked]:
        choice = Choice(choice.method, f"{choice.why}; {', '.join(failed)} did not pass the test over surgeons")
    wanted = candidates_for(choice.method)
    is_proven = choice.method in proven or not keeps_unproven
    shown = {
        method: calibrations[method] if calibrations[method].slope > 0 else Calibration()
        for method in wanted
        if method in (proven if is_proven else trainable)
    }
    withheld: dict[ModelName, str] = {
        key_of(method): _why_withheld(method, tests) for method in wanted if method not in shown
    }
    why_unproven = None
    if not is_proven:
        why_unproven = _why_unproven(results, {one: tests[one] for one in tests if one not in proven}, candidates[0])
    return Verdict(choice, shown, withheld, why_unproven, tests, _note(results, list(shown), tests, is_proven))


def figure_text(result: Result, test: PermutationTest | None) -> str:
    """Its AUC, with its p if it was tested."""
    if not result.figures:
        return "not measured"
    auc = f"{result.figures.auc:.2f}"
    return auc if test is None or test.p is None else f"{auc} (p = {test.p:.2g})"


def _why_untrainable(results: Mapping[str, Result], method: str) -> str | None:
    members = [results[member] for member in members_of(method)]
    question = results[method].question
    # The videos' own faults come first, since they are why a fold's model learns nothing.
    faults = results[method].unscorable
    if len(set(np.delete(question.labels, list(faults)))) < 2:
        commonest = Counter(faults.values()).most_common(1)[0][0]
        return f"one class has no video that it can score, because {commonest}"
    return next((one.withheld for one in (*members, results[method]) if one.withheld), None)


def _why_unproven(results: Mapping[str, Result], tests: Mapping[str, PermutationTest], simplest: str) -> str:
    """`tests` are of methods that did not pass. There are none if the surgeons were too few even for `simplest`."""
    if not tests:
        return why_too_few(results[simplest].question, simplest)
    best = min(tests, key=lambda method: tests[method].p or 1)
    figures = ", ".join(f"{method} {figure_text(results[method], test)}" for method, test in tests.items())
    if tests[best].passes:
        return f"the held-out scores could not be calibrated, so it needs more surgeons. AUC: {figures}"
    return (
        f"a model must beat chance on held-out surgeons with p of at most {LEVEL}, and the AUC is: {figures}."
        f" {more_surgeons_to_pass(tests[best])}"
    )


def _why_withheld(method: str, tests: Mapping[str, PermutationTest]) -> str:
    model = f"the {MODEL_NAMES[key_of(method)]} model"
    if method not in tests:
        return f"{model} was not trained, as too few of the rated videos had a path"
    if tests[method].passes:
        return f"{model}'s held-out scores could not be calibrated"
    return f"{model} may be no better than chance on new surgeons"


def _note(
    results: Mapping[str, Result], shown: Sequence[str], tests: Mapping[str, PermutationTest], is_proven: bool
) -> str:
    figures = [f"{MODEL_NAMES[key_of(method)]} {figure_text(results[method], tests.get(method))}" for method in shown]
    if "duration" not in shown:
        figures.append(f"duration alone {figure_text(results['duration'], None)}")
    question, aucs = results["duration"].question, ", ".join(figures)
    videos = len(question.samples)
    if question.folds.kind != SURGEON:
        return f"AUC on {videos} held-out videos: {aucs}. Surgeons were not held out, so a new one may fare worse."
    note = f"AUC on {videos} videos of {len(set(question.surgeons))} held-out surgeons: {aucs}."
    return f"Calibrated for equal numbers of experts and novices. {note}" if is_proven else note
