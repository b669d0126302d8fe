"""Cross-validates methods on a cohort."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from rich.progress import Progress

from ...configs import StudySettings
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
from .statistics.figures import Figures, figures_of
from .statistics.permutation import (
    LEVEL,
    HeldOut,
    PermutationTest,
    mean_scores,
    permutation_tests,
    superiority_p,
    untested,
)
from .statistics.proportions import Proportion, mean_recall
from .statistics.ranking import Block, Interval, percentile_interval, without
from .supplies import Supplies

# Beyond this share of videos that a method cannot score, its figures would say little of it.
MAX_UNSCORED = 0.5
NOTHING_LEARNT = "its fold's model could score only one class of the training videos"


class Coverage(NamedTuple):
    """Of one class."""

    scored: int
    videos: int


class Difference(NamedTuple):
    """Between two methods' AUCs, on the videos that both scored."""

    auc: float
    auc_ci: Interval | None
    p: float | None  # two-sided, over surgeons; None unless they were held out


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
    def scored_blocks(self) -> list[Block]:
        """Without the even odds that stand in for a score. They would rank a video by whether it could be scored."""
        return [
            without(block, self.unscored if has_learnt else block[0].tolist())
            for block, has_learnt in zip(self.blocks, self._has_learnt, strict=True)
        ]

    @cached_property
    def unscorable(self) -> dict[int, str]:
        """Why, by the video's index, whatever a model learns. A combination scores only what all its members do."""
        reasons = {}
        for split, fits in zip(self.question.folds.splits, self.fits, strict=True):
            for member in {type(fit.method): fit for fit in fits}.values():
                for at, video in zip(split.test.tolist(), member.test, strict=True):
                    if at not in reasons and (why := member.method.why_unscored(video)):
                        reasons[at] = why
        return reasons

    @cached_property
    def unscored(self) -> dict[int, str]:
        """The unscorable videos, and those whose folds' models all learnt nothing."""
        tested, judged = set(), set()
        for split, has_learnt in zip(self.question.folds.splits, self._has_learnt, strict=True):
            tested.update(split.test.tolist())
            if has_learnt:
                judged.update(split.test.tolist())
        return dict.fromkeys(tested - judged, NOTHING_LEARNT) | self.unscorable

    @cached_property
    def _has_learnt(self) -> list[bool]:
        """For each test fold, whether every member has a model that learnt something."""
        return [
            {type(fit.method) for fit in fits} == {type(fit.method) for fit in fits if fit.has_learnt()}
            for fits in self.fits
        ]

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        """By class."""
        labels, classes = self.question.labels, self.question.classes
        videos = np.bincount(labels, minlength=len(classes))
        scored = np.bincount(np.delete(labels, list(self.unscored)), minlength=len(classes))
        return {name: Coverage(int(scored[at]), int(videos[at])) for at, name in enumerate(classes)}

    @cached_property
    def held_out(self) -> HeldOut:
        """Duration's order is that of the durations themselves, which no fold's model can change."""
        samples = self.question.samples
        if METHODS.get(self.method) is Duration:
            scores = -np.array([sample.duration_s for sample in samples], float)
            scores[list(self.unscorable)] = np.nan
            return HeldOut(scores, is_learnt=False)
        return HeldOut(mean_scores(len(samples), self.scored_blocks))

    @cached_property
    def test(self) -> PermutationTest | None:
        """Of this method alone. None if it has no figures, or if surgeons were not held out."""
        if self.withheld:
            return None
        test = surgeon_tests([self])[self.method]
        return None if test.p is None else test

    def clearly_beats(self, other: Result) -> bool:
        """By a one-sided paired test over surgeons, on the videos that both scored."""
        p = self._superiority_p(other)
        return p is not None and p <= LEVEL

    def difference(self, other: Result) -> Difference | None:
        """This one's AUC less the other's. None if no videos of two classes have a score from both."""
        if self.withheld or other.withheld:
            return None
        ours, theirs = self._figures_without(other.unscored), other._figures_without(self.unscored)
        if not (ours and theirs):
            return None
        interval = None
        if ours.replicates is not None and theirs.replicates is not None:
            interval = percentile_interval(ours.replicates - theirs.replicates)
        ahead, behind = (self, other) if ours.auc >= theirs.auc else (other, self)
        one_sided = ahead._superiority_p(behind)
        return Difference(ours.auc - theirs.auc, interval, None if one_sided is None else min(1.0, 2 * one_sided))

    def _superiority_p(self, other: Result) -> float | None:
        question = self.question
        if question.folds.kind != SURGEON:
            return None
        if not self.test or self.test.p is None:
            return 1.0
        # Two useless methods differ by more than the paired test allows for, so this one must also beat chance.
        paired = superiority_p(question.labels, question.surgeons, self.held_out, other.held_out, self.settings.seed)
        return max(paired, self.test.p)

    @property
    def settings(self) -> StudySettings:
        return self.fits[0][0].method.settings.study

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
        return None if self._figures else "no test fold holds two classes that it can score"

    @property
    def figures(self) -> Figures | None:
        return None if self.withheld else self._figures

    @cached_property
    def _figures(self) -> Figures | None:
        return self._figures_of(self.scored_blocks)

    def _figures_without(self, videos: Collection[int]) -> Figures | None:
        if set(videos) <= self.unscored.keys():
            return self._figures
        return self._figures_of([without(block, videos) for block in self.scored_blocks])

    def _figures_of(self, blocks: list[Block]) -> Figures | None:
        question, settings = self.question, self.settings
        # A middle class's probability cannot keep an order that was fixed beforehand.
        is_ordered = len(question.classes) > 2 and not self.held_out.is_learnt
        order = self.held_out.scores if is_ordered else None
        pooled = question.folds.pooled
        return figures_of(question.labels, blocks, pooled, question.surgeons, settings.bootstraps, settings.seed, order)

    def chosen(self) -> Counter[tuple[str, object]]:
        """How many of its models made each choice."""
        return Counter(choice for own in self.fits for fit in own for choice in fit.chosen().items())

    def record(self) -> dict[str, Any]:
        question, figures, test = self.question, self.figures, self.test
        interval = figures.auc_ci if figures else None
        record = {
            "method": self.method,
            "target": question.target,
            "folds": question.folds.kind,
            "n": len(question.samples),
            "surgeons": len(set(question.surgeons) - {""}),
            "auc": figures and round(figures.auc, 4),
            "auc_ci": rounded(interval),
            "bootstrap_by": "surgeon" if interval else None,
            "p": test and test.p,
            "chance_auc": rounded(test.chance if test else None),
            "scheme": question.folds.description,
            "validated": question.folds.validates,
            "unscored": len(self.unscored),
            "coverage": {name: counts._asdict() for name, counts in self.coverage.items()},
            "withheld": self.withheld,
        }
        if not figures:
            return record

        def listed(shares: dict[str, Proportion | None]) -> dict[str, list[float | None] | None]:
            return {name: rounded(share) for name, share in shares.items()}

        return record | {
            **listed(figures.accuracies()),
            "mean_recall": round(mean_recall(figures.confusion), 4),
            "classes": {name: listed(figures.against_rest(at)) for at, name in enumerate(question.classes)},
            "confusion": figures.confusion.tolist(),
            "brier": round(figures.reliability.brier, 4),
            "calibration_error": round(figures.reliability.error, 4),
        }


def rounded(values: Sequence[float | None] | None) -> list[float | None] | None:
    """As a record holds them."""
    return None if values is None else [None if value is None else round(value, 4) for value in values]


def surgeon_tests(results: Sequence[Result]) -> dict[str, PermutationTest]:
    """By method, for results of one question. Each p allows for choosing the best of them."""
    question, seed = results[0].question, results[0].settings.seed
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
