"""Runs one method over a scheme's folds. Each fold chooses the open settings on its training side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from joblib import delayed

from ...stream.code_version import PACKAGES, code_digest
from ..parallel import in_parallel
from . import measures
from .dataset import LEVELS, UNLABELLED
from .methods import METHODS
from .methods.model import Choice, Context, Model, Sources
from .published import published_micro
from .splits import Clip, Example, Fold, inner_folds

PARTS = 3


class Run(NamedTuple):
    task: str
    problem: str
    method: str
    scheme: str


def benchmark(run: Run, folds: list[Fold], left_out: dict[str, str], sources: Sources) -> dict[str, Any]:
    """Its figures, with every prediction under `predictions`."""
    kind = METHODS[run.problem][run.method]
    clips = list(dict.fromkeys(one.clip for fold in folds for one in (*fold.training, *fold.test)))
    context = Context(sources.settings.jigsaws, run.scheme, kind.prepare(clips, sources))
    # A test fold's labels stay here.
    jobs = (
        delayed(_predict)(kind, run.problem, fold.training, [one.clip for one in fold.test], context) for fold in folds
    )
    finished = in_parallel(jobs)
    choices, predictions = zip(*sources.progress.track(finished, len(folds), description="folds"), strict=True)
    chosen = {key: dict(Counter(str(choice[key]) for choice in choices).most_common()) for key in choices[0]}
    record = (
        run._asdict()
        | _figures(run, folds, predictions)
        | published_micro(*run)
        | {"left_out": left_out, "chosen": chosen}
    )
    tested = (
        (one, guess)
        for fold, own in zip(folds, predictions, strict=True)
        for one, guess in zip(fold.test, own, strict=True)
    )
    return record | {
        "settings": context.settings.model_dump(mode="json"),
        "version": version("rhexis"),
        "code": code_digest(*PACKAGES),
        "predictions": [_prediction(run.problem, *pair) for pair in tested],
    }


def choose(kind: type[Model], problem: str, training: list[Example], context: Context) -> Choice:
    """The first of those that do best on held-out parts of the training fold."""
    fitting, deciding = (list(_grid(keys, context)) for keys in kind.lists(context.settings))
    merits = np.zeros((len(fitting), len(deciding)))
    # One trial out at a time makes five times the folds, so each validates on only one part.
    parts = inner_folds(training, context.scheme, PARTS)[: 1 if context.scheme == "loto" else PARTS]
    for rest, held in parts if merits.size > 1 else ():
        for row, choice in zip(merits, fitting, strict=True):
            model = kind(rest, context, choice)
            evidence = model.evidence([one.clip for one in held])
            row += [_merit(problem, held, model.decide(evidence, choice | more)) for more in deciding]
    first, second = np.unravel_index(merits.argmax(), merits.shape)
    return fitting[first] | deciding[second]


def _predict(
    kind: type[Model], problem: str, training: list[Example], clips: list[Clip], context: Context
) -> tuple[Choice, Sequence[Any]]:
    context = replace(context, fold=tuple(dict.fromkeys(one.clip.trial for one in training)))
    model = kind(training, context, choice := choose(kind, problem, training, context))
    return choice, model.decide(model.evidence(clips), choice)


def _grid(keys: Sequence[str], context: Context) -> Iterator[Choice]:
    for values in product(*(getattr(context.settings, key) for key in keys)):
        yield dict(zip(keys, values, strict=True))


def _truth(problem: str, example: Example) -> Any:
    if problem == "segmentation":
        return example.gestures
    return {"classification": example.segments[0].gesture, "skill": example.level, "regression": example.rating}[
        problem
    ]


def _paired(problem: str, examples: list[Example], predictions: Sequence[Any]) -> np.ndarray:
    """The true and the predicted, without unlabelled frames."""
    pairs = np.array([np.hstack([_truth(problem, one) for one in examples]), np.hstack(predictions)])
    return pairs[:, pairs[0] != UNLABELLED]


def _merit(problem: str, examples: list[Example], predictions: Sequence[Any]) -> float:
    truth, predicted = _paired(problem, examples, predictions)
    return -np.abs(truth - predicted).sum() if problem == "regression" else (truth == predicted).sum()


def _figures(run: Run, folds: list[Fold], predictions: Sequence[Sequence[Any]]) -> dict[str, Any]:
    by_fold = [_paired(run.problem, fold.test, own) for fold, own in zip(folds, predictions, strict=True)]
    tested, more = [one for fold in folds for one in fold.test], {}
    if run.problem == "segmentation":
        guesses = (guess for own in predictions for guess in own)
        trials = (_paired(run.problem, [one], [guess]) for one, guess in zip(tested, guesses, strict=True))
        more = measures.segmental(*zip(*trials, strict=True))
    elif run.problem == "regression":
        ratings, scores = np.hstack(by_fold)
        # Scores of models that lacked different surgeons cannot be ranked together.
        more = measures.regression(ratings, scores, np.array([one.level for one in tested]), run.scheme != "louo")
        medians = [np.median([one.rating for one in fold.training]) for fold in folds]
        more["error_of_median"] = np.hstack(
            [abs(pair[0] - median) for pair, median in zip(by_fold, medians, strict=True)]
        ).mean()
        by_fold = [(pair > median).astype(int) for pair, median in zip(by_fold, medians, strict=True)]
    return measures.accuracies(*zip(*by_fold, strict=True)) | more


def _prediction(problem: str, example: Example, predicted: Any) -> dict[str, Any]:
    """With frames as the set's files count them, and gestures as runs of first frame, last frame and number."""
    clip, values = example.clip, [_truth(problem, example), predicted]
    if problem == "segmentation":
        values = [
            [
                (clip.start + a + 1, clip.start + b, gesture)
                for a, b, gesture in measures.runs(one)
                if gesture != UNLABELLED
            ]
            for one in values
        ]
    else:
        values = [LEVELS[one] if problem == "skill" else np.asarray(one).item() for one in values]
    return {"trial": clip.trial.name, "frames": (clip.start + 1, clip.end), "true": values[0], "predicted": values[1]}
