"""Cross-validates methods on a cohort."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from rich.progress import Progress

from ...stream import InputError
from ...stream.files import make_private_folder
from ..archive.manifest import name_rows, refuse
from . import work
from .fits import Fit
from .folds import SURGEON
from .inputs.likeness import lookalikes
from .inputs.source import load
from .methods import COMBINED, MEMBERS, METHODS, NAMES, Duration, TipAttention
from .methods.method import Rated
from .questions import Question
from .statistics.figures import Figures, figures_of, resampled_by
from .statistics.permutation import (
    LEVEL,
    HeldOut,
    PermutationTest,
    mean_scores,
    permutation_tests,
    superiority_p,
    untested,
)
from .statistics.proportions import accuracies, against_rest, mean_recall
from .statistics.ranking import Block
from .supplies import Supplies

# Beyond this share of videos that a method cannot score, its figures would say little of it.
MAX_UNSCORED = 0.5


@dataclass(frozen=True, eq=False)
class Result:
    """One method's answer to one question. It can be read once its fits have run."""

    method: str
    question: Question
    fits: list[list[Fit]]  # for each test fold, one for each rotation

    @cached_property
    def blocks(self) -> list[Block]:
        """A test video's prediction is the mean of its fold's models. Rounding keeps equal ones tied."""
        means = (np.mean([fit.probabilities() for fit in own], 0).round(6) for own in self.fits)
        return [(split.test, mean) for split, mean in zip(self.question.folds.splits, means, strict=True)]

    @cached_property
    def unscored(self) -> dict[int, str]:
        """By the video's index."""
        reasons = {}
        for split, (fit, *_) in zip(self.question.folds.splits, self.fits, strict=True):
            reasons |= {
                int(at): why
                for at, one in zip(split.test, fit.test, strict=True)
                if (why := fit.method.why_unscored(one))
            }
        return reasons

    @cached_property
    def held_out(self) -> HeldOut:
        """Duration's order is that of the durations themselves, which no fold's model can change."""
        samples = self.question.samples
        if METHODS.get(self.method) is Duration:
            return HeldOut(-np.array([sample.duration_s for sample in samples]), is_learnt=False)
        return HeldOut(mean_scores(len(samples), self.blocks, self.unscored))

    def clearly_beats(self, other: Result) -> bool:
        """By a one-sided paired test over surgeons, on the videos that both scored."""
        question = self.question
        if question.folds.kind != SURGEON:
            return False
        return superiority_p(question.labels, question.surgeons, self.held_out, other.held_out) <= LEVEL

    @cached_property
    def withheld(self) -> str | None:
        """Why there are no figures, if so."""
        count, first = len(self.question.samples), self.fits[0][0]
        if len(self.unscored) > MAX_UNSCORED * count:
            reason = Counter(self.unscored.values()).most_common(1)[0][0]
            return f"{len(self.unscored)} of {count} videos cannot be scored, most often because {reason}"
        places = (load(video.tips, "places")[0] for video in first.training.videos if video.tips)
        if isinstance(first.method, TipAttention) and np.mean([np.isnan(one).all() for one in places]) > MAX_UNSCORED:
            return "most videos have no tips to draw attention to"
        return None if self._figures else "no test fold holds two classes"

    @property
    def figures(self) -> Figures | None:
        return None if self.withheld else self._figures

    @cached_property
    def _figures(self) -> Figures | None:
        question, settings = self.question, self.fits[0][0].method.settings.study
        pooled = question.folds.pooled
        return figures_of(question.labels, self.blocks, pooled, question.surgeons, settings.bootstraps, settings.seed)

    def chosen(self) -> Counter[tuple[str, object]]:
        """How many of its models made each choice."""
        return Counter(choice for own in self.fits for fit in own for choice in fit.chosen().items())

    def record(self) -> dict[str, Any]:
        question, figures = self.question, self.figures
        record = {
            "method": self.method,
            "target": question.target,
            "folds": question.folds.kind,
            "n": len(question.samples),
            "auc": figures and round(figures.auc, 4),
            "auc_ci": figures and [round(bound, 4) for bound in figures.auc_ci],
            "bootstrap_by": resampled_by(question.labels, question.surgeons),
            "scheme": question.folds.description,
            "validated": question.folds.validates,
            "unscored": len(self.unscored),
            "withheld": self.withheld,
        }
        if not figures:
            return record

        def rounded(shares: dict[str, Any]) -> dict[str, list[float] | None]:
            return {name: share and np.round(share, 4).tolist() for name, share in shares.items()}

        return record | {
            **rounded(accuracies(figures.confusion)),
            "mean_recall": round(mean_recall(figures.confusion), 4),
            "classes": {name: rounded(against_rest(figures.confusion, at)) for at, name in enumerate(question.classes)},
            "confusion": figures.confusion.tolist(),
            "brier": round(figures.reliability.brier, 4),
            "calibration_error": round(figures.reliability.error, 4),
        }


def surgeon_tests(results: Sequence[Result]) -> dict[str, PermutationTest]:
    """By method, for results of one question. Each p allows for choosing the best of them."""
    question, seed = results[0].question, results[0].fits[0][0].method.settings.study.seed
    methods = {result.method: result.held_out for result in results}
    if question.folds.kind != SURGEON:
        # A model that has learnt from a surgeon's other videos can pass by recognising the person.
        return {name: untested(question.labels, question.surgeons, held_out) for name, held_out in methods.items()}
    return permutation_tests(question.labels, question.surgeons, methods, seed)


def checked_methods(names: Sequence[str]) -> list[str]:
    if unknown := [name for name in names if name not in NAMES]:
        raise InputError(f"--method {unknown[0]}: expected {', '.join(METHODS)} or {COMBINED}")
    return [name for name in NAMES if name in names or (COMBINED in names and name in MEMBERS)]


def cross_validate(
    questions: Sequence[Question],
    methods: Sequence[str],
    supplies: Supplies,
    progress: Progress,
    cluster: Executor | None = None,
) -> list[Result]:
    results = [_planned(method, question, supplies) for question in questions for method in methods]
    asked = {sample.rows for question in questions for sample in question.samples}
    samples = [sample for sample in supplies.cohort.samples if sample.rows in asked]
    signatures, cache = supplies.signatures(samples), supplies.cache
    fits = {fit.entry: fit for result in results for own in result.fits for fit in own}
    decoding, pending = supplies.lacking(), [fit for entry, fit in fits.items() if not entry.exists()]

    make_private_folder(cache.folder)
    work.check_room(decoding, cache)
    workers = cluster or work.workers_for(supplies.bench.device)
    progress.console.print(work.estimate(decoding, pending, cache, workers), soft_wrap=True)
    work.decode(decoding, cache, workers, progress)
    pairs = [(samples[a], samples[b]) for a, b in lookalikes(signatures, supplies.settings.study.max_likeness)]
    faults = [f"{name_rows(a.rows + b.rows)}: {b.name} is a duplicate of {a.name}: they move alike" for a, b in pairs]
    advice = ["put yes under `skip` for one of each, or raise study.max_likeness if they do differ"] * bool(faults)
    refuse(supplies.cohort.manifest, faults + advice)
    work.train(pending, workers, progress)
    return results


def _planned(name: str, question: Question, supplies: Supplies) -> Result:
    if name == COMBINED:
        members = (_planned(member, question, supplies).fits for member in MEMBERS)
        return Result(name, question, [list(chain(*own)) for own in zip(*members, strict=True)])
    kind, labels, fits = METHODS[name], question.labels, []
    for number, split in enumerate(question.folds.splits):
        test, by_surgeon = [question.samples[at] for at in split.test], question.folds.kind == SURGEON
        videos = supplies.videos(kind, question.samples, supplies.tips_for(kind, test, by_surgeon))
        fits.append([])
        for turn, rotation in enumerate(split.rotations):
            training, validation = (Rated([videos[at] for at in part], labels[part]) for part in rotation)
            seed = int(np.random.default_rng([supplies.settings.study.seed, number, turn]).integers(2**31))
            method = kind(supplies.settings, len(question.classes), seed, supplies.bench)
            tested = [videos[at] for at in split.test]
            fits[-1].append(Fit(method, training, validation if validation.videos else None, tested, supplies.cache))
    return Result(name, question, fits)
