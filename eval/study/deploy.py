"""From rated videos to a bundle: cross-validate, calibrate on what was held out, then train on all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import Progress

from ...configs import Settings
from ...export.bundle import export_skill
from ...models.skill import EXPERT, SkillNetworks
from ...models.tcn import Tcn
from ...stream import InputError
from ...stream.bundle import Device
from ...stream.bundle.manifest import Calibration, ModelName, SkillModels, TrainingData
from ...stream.engine.scoring import MODEL_NAMES
from ...stream.files import check_replaceable
from ..archive.cohort import Cohort
from .familiarity import learn_familiarity
from .fits import Fit
from .folds import SURGEON
from .methods import METHODS, YARDSTICKS, Attention, Keypoints, Method
from .methods.keypoints import velocities_of
from .methods.method import Rated, Video
from .questions import Question, questions_of
from .statistics.calibration import calibrate
from .study import Result, cross_validate
from .supplies import Supplies

MIN_VIDEOS_A_CLASS = 5
# Where this share of the videos had a path, one without is unlike them.
USUALLY_TRACKED = 0.9
EXPORT_SAMPLES = 2
TERMS = "Rated videos supplied by the user"


@dataclass(frozen=True)
class Deployed:
    results: list[Result]
    models: SkillModels
    note: str
    scores: list[dict[str, Any]]  # what the bundle gives each video that it learnt from


def train_bundle(
    cohort: Cohort,
    out: Path,
    method: str,
    trackers: Sequence[str],
    settings: Settings,
    cache: Path,
    device: Device,
    progress: Progress,
) -> Deployed:
    check_replaceable(out, only_new=True)
    if not issubclass(METHODS.get(method, Method), Attention):
        raise InputError(f"--method {method}: expected attention, tip-attention or no-attention")
    question = _leading_question(cohort, settings)
    supplies = Supplies(cohort, settings, trackers, True, cache, device, for_monitor=True)
    results = cross_validate([question], [method, "keypoints", *YARDSTICKS], supplies, progress)
    by_model: dict[ModelName, Result] = {"attention": results[0], "keypoints": results[1]}
    trained: dict[ModelName, tuple[Method, list[Video]]] = {
        name: _trained_on_all(one, supplies, progress) for name, one in by_model.items() if _is_trainable(one)
    }
    if "attention" not in trained:
        why = results[0].withheld or "one class has no video that holds a whole clip"
        raise InputError(f"{cohort.manifest}: {method} cannot be trained: {why}")
    attention, videos = trained["attention"]
    assert isinstance(attention, Attention)
    scorable = [at for at, video in enumerate(videos) if not attention.why_unscored(video)]
    groups = [question.samples[at].surgeon_key or question.samples[at].content for at in scorable]
    learn_familiarity(attention.network.encoder, [attention.appearances(videos[at]) for at in scorable], groups)

    models = SkillModels(
        attention=attention.shape,
        tcn=settings.tcn if "keypoints" in trained else None,
        cutoff_hz=settings.measures.cutoff_hz,
        simulated=False,
        calibration={name: _calibration(by_model[name]) for name in trained},
        withheld={name: why for name, result in by_model.items() if (why := _why_hidden(name, result))},
        needs_tips=1 - len(results[1].unscored) / len(videos) >= USUALLY_TRACKED,
    )
    scores = [{"video": sample.name, "attention": None, "keypoints": None} for sample in question.samples]
    for name in trained.keys() - models.withheld.keys():
        fitted, own = trained[name]
        for row, video, probabilities in zip(scores, own, fitted.predict_proba(own), strict=True):
            row[name] = None if fitted.why_unscored(video) else models.calibrated(name, probabilities[EXPERT])

    networks, velocities = SkillNetworks(attention.shape, None), []
    networks.attention = attention.network
    if "keypoints" in trained:
        keypoints, own = trained["keypoints"]
        assert isinstance(keypoints, Keypoints) and isinstance(keypoints.network_, Tcn)
        networks.tcn = keypoints.network_
        velocities = [velocities_of(video.tips) for video in own if not video.why_no_tips()][:EXPORT_SAMPLES]
    progress.add_task("exporting and checking", total=None)
    clips = np.stack([supplies.frames.first_pictures(question.samples[at]) for at in scorable[:EXPORT_SAMPLES]])
    note = _note(question, by_model, results[-1])
    validation: dict[str, Any] = {"study": {"note": note, "results": [result.record() for result in results]}}
    export_skill(out, networks.cpu(), models, _data(question, settings), supplies.viewer, clips, velocities, validation)
    return Deployed(results, models, note, scores)


def _leading_question(cohort: Cohort, settings: Settings) -> Question:
    question = questions_of(cohort, ["skill"], settings.study)[0][0]
    novices, experts = np.bincount(question.labels)
    if min(novices, experts) < MIN_VIDEOS_A_CLASS:
        raise InputError(
            f"{cohort.manifest}: a bundle needs {MIN_VIDEOS_A_CLASS} videos each of experts and of novices,"
            f" and there are {experts} and {novices}"
        )
    if cohort.names_surgeons and question.folds.kind != SURGEON:
        raise InputError(
            f"{cohort.manifest}: a bundle needs two surgeons each among experts and novices;"
            " with one, it would learn to recognise that person"
        )
    return question


def _is_trainable(result: Result) -> bool:
    return not result.withheld and len(set(np.delete(result.question.labels, list(result.unscored)))) == 2


def _trained_on_all(result: Result, supplies: Supplies, progress: Progress) -> tuple[Method, list[Video]]:
    """With the choice that most validation folds made."""
    question, kind, settings = result.question, METHODS[result.method], supplies.settings
    chosen = Counter({value: count for (name, value), count in result.chosen().items() if name == "appearance"})
    if chosen[True] > chosen[False]:
        settings = settings.model_copy(update={"study": settings.study.model_copy(update={"appearance": "always"})})
    videos = supplies.videos(kind, question.samples, supplies.tips_for(kind, [], False))
    method = kind(settings, len(question.classes), settings.study.seed, supplies.bench)
    task = progress.add_task(f"{result.method}, on all videos", total=1)
    fit = Fit(method, Rated(videos, question.labels), None, [], supplies.cache)
    return fit.train(lambda share: progress.update(task, completed=share)), videos


def _calibration(result: Result) -> Calibration:
    """On each single model's held-out scores, since the bundle is one model and the mean of several is milder."""
    labels, scored = result.question.labels, []
    for split, fits in zip(result.question.folds.splits, result.fits, strict=True):
        for fit in fits:
            pairs = zip(split.test.tolist(), fit.probabilities()[:, EXPERT], strict=True)
            scored += [(at, score) for at, score in pairs if at not in result.unscored]
    indices, scores = map(np.array, zip(*scored, strict=True))
    return calibrate(labels[indices], scores, np.bincount(labels[np.unique(indices)]))


def _why_hidden(name: ModelName, result: Result) -> str | None:
    model = f"the {MODEL_NAMES[name]} model"
    if not (result.figures and _is_trainable(result)):
        return f"{model} was not trained, as too few of the rated videos had a path"
    if result.figures.auc_ci[0] <= 0.5:
        return f"{model} may be no better than chance: its AUC is {result.figures.auc_text}"
    if _calibration(result).slope <= 0:
        return f"{model}'s held-out scores could not be calibrated"
    return None


def _note(question: Question, by_model: dict[ModelName, Result], duration: Result) -> str:
    """Shown with every score."""
    named = {**{MODEL_NAMES[name]: result for name, result in by_model.items()}, "duration alone": duration}
    aucs = ", ".join(f"{name} {result.figures.auc_text}" for name, result in named.items() if result.figures)
    videos, surgeons = len(question.samples), len(set(question.surgeons))
    if question.folds.kind != SURGEON:
        how, caveat = f"{videos} held-out videos", " Surgeons were not held out, so a new one may fare worse."
    else:
        how = f"{videos} videos of {surgeons} held-out surgeons"
        caveat = " So few surgeons make the intervals too narrow." * (duration.record()["bootstrap_by"] != "surgeon")
    return f"Calibrated for equal numbers of experts and novices. AUC on {how}: {aucs}.{caveat}"


def _data(question: Question, settings: Settings) -> list[TrainingData]:
    """By content, since a file's name may be a patient's."""
    videos = sorted({part.content or "" for sample in question.samples for part in sample.footage.parts})
    source = "a folder" if Path(settings.study.pretrained).is_dir() else settings.study.pretrained
    pretrained = TrainingData(terms=f"The encoder starts from the weights of {source}", videos=[])
    return [TrainingData(terms=TERMS, videos=videos), *[pretrained] * bool(settings.study.pretrained)]
