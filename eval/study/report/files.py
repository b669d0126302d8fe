"""Writes a study's page, its predictions, and its settings and versions."""

import json
import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

import numpy as np

from ....configs import STUDY_SECTIONS
from ....stream.code_version import PACKAGES, code_digest
from ....stream.files import writing_outputs
from ...archive.ratings import CONSENSUS
from ...archive.sheet import table_bytes
from ...debrief.pages import page_bytes
from ..folds import PAPER
from ..questions import TARGET_NAMES
from ..statistics.permutation import LEVEL
from ..statistics.proportions import mean_recall
from ..study import NOTHING_LEARNT, Result, rounded
from ..supplies import Supplies
from . import published
from .caveats import departures
from .plots import curves
from .terminal import p_text

PAGE, PREDICTIONS, RECORD = "report.html", "predictions.csv", "study.json"
COLUMNS = (
    *("video", "row", "surgeon", "start_s", "end_s", "target", "folds", "test_fold", "method", "label", "predicted"),
    *("score", "p_2_3", "p_4", "p_5", "unscored"),
)
LIBRARIES = "rhexis", "torch", "scikit-learn", "scipy", "numpy", "av", "opencv-python-headless"


def study_files(out: Path) -> list[Path]:
    return [out / name for name in (PAGE, PREDICTIONS, RECORD)]


def write_study(out: Path, results: Sequence[Result], supplies: Supplies, limits: list[str]) -> Path:
    """Returns the page."""
    cohort, sections = supplies.cohort, [list(own) for _, own in groupby(results, lambda result: result.question)]
    run = {
        "settings": supplies.settings.model_dump(mode="json", include={*STUDY_SECTIONS, "tcn", "measures"})
        | {"picture": supplies.settings.picture.model_dump(mode="json")},
        "trackers": {tracker.name: tracker.tracker_fingerprint for tracker in supplies.trackers},
        "pretrained_sha256": supplies.frames.weights_digest or None,
        "code": code_digest(*PACKAGES),
        "device": supplies.bench.device,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
    }
    head = {"limits": limits, "departures": list(departures(results, supplies))}
    differences = [list(_differences(own)) for own in sections]
    views = [_section(*pair) for pair in zip(sections, differences, strict=True)]
    record = {
        **head,
        "results": [result.record() for result in results],
        "differences": [row for rows in differences for row in rows],
        "agreement": [vars(one) for one in cohort.agreements],
        **run,
    }
    page = page_bytes(
        "study.html",
        Path(__file__).parent / "templates",
        cohort=cohort,
        surgeons=len({sample.surgeon_key for sample in cohort.samples} - {""}),
        targets=[(TARGET_NAMES[key], list(own)) for key, own in groupby(views, lambda one: one["question"].target)],
        is_tested=any(view["is_tested"] for view in views),
        level=LEVEL,
        p_text=p_text,
        consensus=CONSENSUS,
        run=run,
        **head,
    )
    with writing_outputs(*study_files(out)) as (page_draft, predictions_draft, record_draft):
        page_draft.write_bytes(page)
        predictions_draft.write_bytes(table_bytes([row for result in results for row in _predictions(result)], COLUMNS))
        record_draft.write_bytes(json.dumps(record, indent=2, allow_nan=False).encode())
    return out / PAGE


def _differences(results: Sequence[Result]) -> Iterator[dict[str, Any]]:
    for first, second in combinations(results, 2):
        if difference := first.difference(second):
            yield {
                "target": first.question.target,
                "folds": first.question.folds.kind,
                "method": first.method,
                "minus": second.method,
                "auc": round(difference.auc, 4),
                "auc_ci": rounded(difference.auc_ci),
                "p": difference.p,
            }


def _predictions(result: Result) -> Iterator[dict[str, Any]]:
    question = result.question
    for number, ((indices, rows), (scored, _)) in enumerate(zip(result.blocks, result.scored_blocks, strict=True), 1):
        for at, probabilities in zip(indices.tolist(), rows.tolist(), strict=True):
            sample = question.samples[at]
            why = None if at in scored else result.unscored.get(at, NOTHING_LEARNT)
            scores = (
                zip(("p_2_3", "p_4", "p_5"), probabilities, strict=True)
                if probabilities[2:]
                else [("score", probabilities[1])]
            )
            label, predicted = (
                question.classes[one] for one in (sample.labels[question.target], np.argmax(probabilities))
            )
            yield {
                "video": sample.name,
                "row": sample.rows[0] + 1,
                "surgeon": sample.surgeon,
                "start_s": sample.start_s,
                "end_s": sample.end_s,
                "target": question.target,
                "folds": question.folds.kind,
                "test_fold": number,
                "method": result.method,
                # A spreadsheet would take 2/3 for a date.
                "label": label.replace("/", " or "),
                "predicted": None if why else predicted.replace("/", " or "),
                **{name: None if why else score for name, score in scores},
                "unscored": why,
            }


def _section(results: list[Result], differences: list[dict[str, Any]]) -> dict[str, Any]:
    question, rows = results[0].question, []
    shown = list(enumerate(question.classes))[len(question.classes) == 2 :]
    is_papers = question.folds.kind == PAPER
    for result in results:
        key, figures = (question.target, result.method), result.figures
        row = {"result": result, "published_auc": published.AUC.get(key)}
        if figures:
            theirs = published.AGAINST_REST if is_papers else {}
            row |= {
                "accuracies": figures.accuracies().values(),
                "published_accuracies": published.ACCURACY.get(key) if is_papers else None,
                "mean_recall": mean_recall(figures.confusion),
                "classes": [(name, figures.against_rest(at).values(), theirs.get((*key, name))) for at, name in shown],
            }
        rows.append(row)
    labels, durations_s = question.labels, np.array([sample.duration_s for sample in question.samples])
    counts = [np.bincount(labels[split.test], minlength=len(question.classes)) for split in question.folds.splits]
    return {
        "question": question,
        "name": "The paper's folds" if is_papers else "Surgeons held out",
        "is_tested": not is_papers,
        "has_intervals": any(result.figures and result.figures.auc_ci for result in results),
        "has_unscored": any(result.unscored for result in results),
        "rows": rows,
        "differences": {(row["method"], row["minus"]): row for row in differences},
        "plot": curves(results) if any(result.figures for result in results) else None,
        "counts": np.transpose(counts).tolist(),
        "minutes": [durations_s[split.test].sum() / 60 for split in question.folds.splits],
    }
