"""From rated videos to a bundle: cross-validate, test over surgeons, choose a method, then train it on all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import Progress
from torch import nn

from ...configs import Settings
from ...export.bundle import export_skill
from ...stream import InputError
from ...stream.bundle import Device
from ...stream.bundle.manifest import Manifest, SkillModels, TimedModel, TrainingData
from ...stream.engine.scoring import NETWORK_KEYS
from ...stream.engine.timed_scoring import MIN_SHARE_WITH_EYE
from ...stream.files import check_replaceable
from ..archive.cohort import Cohort
from .bundling.choice import VIDEO_NETWORKS, candidates_for
from .bundling.final_models import FinalModel, train_on_all
from .bundling.gate import surgeons_lacking, why_too_few
from .bundling.verdict import UNPROVEN_REMEDY, Verdict, figure_text, judge, key_of, members_of
from .familiarity import learn_familiarity
from .inputs.source import load
from .methods import COMBINED, YARDSTICKS, Attention, Keypoints, Motion
from .methods.keypoints import velocities_of
from .questions import Question, questions_of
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
    verdict: Verdict
    manifest: Manifest
    scores: list[dict[str, Any]]  # what the bundle gives each video that it learnt from

    def record(self) -> dict[str, Any]:
        return {
            **_study_record(self.verdict, self.results),
            "notice": self.manifest.notice,
            "withheld": self.verdict.withheld,
            "scores": self.scores,
        }

    def account(self) -> list[str]:
        """What was chosen and why, in lines for a person."""
        verdict = self.verdict
        figures = (f"{one.method} {figure_text(one, verdict.tests.get(one.method))}" for one in self.results)
        lines = [
            f"Held-out AUC: {', '.join(figures)}.",
            f"The method is {verdict.choice.method}: {verdict.choice.why}.",
            *(f"Never shown: {why}." for why in verdict.withheld.values()),
            verdict.note,
        ]
        if verdict.why_unproven:
            lines.append(f'Every score will be labelled "{self.manifest.notice}": {verdict.why_unproven}.')
        return lines


def train_bundle(
    cohort: Cohort,
    out: Path,
    method: str | None,
    trackers: Sequence[str],
    settings: Settings,
    cache: Path,
    device: Device,
    progress: Progress,
    keeps_unproven: bool = False,
) -> Deployed:
    """Without a `method`, the bundle gets the simplest that passes and that no other clearly beats."""
    check_replaceable(out, only_new=True)
    candidates = candidates_for(method)
    question = questions_of(cohort, ["skill"], settings.study)[0][0]
    testable = [name for name in candidates if not any(surgeons_lacking(question, name))]
    if not (testable or keeps_unproven):
        raise InputError(f"{cohort.manifest}: {why_too_few(question, candidates[0])}. {UNPROVEN_REMEDY}")
    _check_enough_videos(cohort, question)

    tried = candidates if keeps_unproven else testable
    methods = list(dict.fromkeys([*(one for name in tried for one in (*members_of(name), name)), *YARDSTICKS]))
    needs_frames = any(name in VIDEO_NETWORKS for name in methods)
    supplies = Supplies(cohort, settings, trackers, needs_frames, cache, device, for_monitor=True)
    results = dict(zip(methods, cross_validate([question], methods, supplies, progress), strict=True))
    try:
        verdict = judge(results, method, tried, testable, keeps_unproven)
    except InputError as error:
        raise InputError(f"{cohort.manifest}: {error}") from None

    members = [member for shown in verdict.shown for member in members_of(shown)]
    finals = {member: train_on_all(results[member], supplies, progress) for member in members}
    models = _skill_models(verdict, finals, results["motion"], supplies)
    study = _study_record(verdict, list(results.values()))
    progress.add_task("exporting and checking", total=None)
    manifest = _export(out, models, finals, question, supplies, {"study": study})
    return Deployed(list(results.values()), verdict, manifest, _scores(question, verdict, finals, models))


def _study_record(verdict: Verdict, results: Sequence[Result]) -> dict[str, Any]:
    return {
        "method": verdict.choice.method,
        "why": verdict.choice.why,
        "note": verdict.note,
        "p": {name: test.p for name, test in verdict.tests.items()},
        "results": [result.record() for result in results],
    }


def _check_enough_videos(cohort: Cohort, question: Question) -> None:
    novices, experts = np.bincount(question.labels)
    if min(novices, experts) < MIN_VIDEOS_A_CLASS:
        raise InputError(
            f"{cohort.manifest}: a bundle needs {MIN_VIDEOS_A_CLASS} videos each of experts and of novices,"
            f" and there are {experts} and {novices}"
        )


def _skill_models(
    verdict: Verdict, finals: Mapping[str, FinalModel], motion: Result, supplies: Supplies
) -> SkillModels:
    samples, settings = motion.question.samples, supplies.settings
    attention = next((one.method.shape for one in finals.values() if isinstance(one.method, Attention)), None)
    timed = None
    if (method := verdict.choice.method) in ("duration", "motion", COMBINED):
        timed = TimedModel(
            method=method,
            regression=finals["duration" if method == "duration" else "motion"].regression(),
            needs_eye=_mostly_show_an_eye(motion.question, supplies),
            needs_marks=all(sample.is_marked for sample in samples),
        )
    durations_s = [round(sample.duration_s, 3) for sample in samples]
    return SkillModels(
        attention=attention,
        tcn=settings.tcn if "keypoints" in finals else None,
        cutoff_hz=settings.measures.cutoff_hz,
        simulated=False,
        calibration={key_of(name): calibration for name, calibration in verdict.shown.items()},
        withheld=verdict.withheld,
        needs_tips=1 - len(motion.unscored) / len(samples) >= USUALLY_TRACKED,
        proven=verdict.why_unproven is None,
        timed=timed,
        # A video network alone has its own limits: a whole clip, and pictures like those that it learnt from.
        rated_durations_s=None if attention and not timed else (min(durations_s), max(durations_s)),
    )


def _mostly_show_an_eye(question: Question, supplies: Supplies) -> bool:
    """The tracker gives tips only where it sees an eye."""
    videos = supplies.videos(Motion, question.samples, supplies.tips_for(Motion, [], False))
    places = (load(video.tips, "places")[0] for video in videos if video.tips)
    shares_with_tips = [np.isfinite(one).any(axis=(1, 2)).mean() for one in places]
    return bool(np.median(shares_with_tips) >= MIN_SHARE_WITH_EYE)


def _export(
    out: Path,
    models: SkillModels,
    finals: Mapping[str, FinalModel],
    question: Question,
    supplies: Supplies,
    validation: dict[str, Any],
) -> Manifest:
    networks, clips, velocities = nn.ModuleDict(), np.empty(0), []
    for final in finals.values():
        samples = [question.samples[at] for at in final.scorable]
        videos = [final.videos[at] for at in final.scorable]
        if isinstance(final.method, Attention):
            groups = [sample.surgeon_key or sample.content for sample in samples]
            learn_familiarity(final.method.network.encoder, list(map(final.method.appearances, videos)), groups)
            networks["attention"] = final.method.network
            clips = np.stack([supplies.frames.first_pictures(sample) for sample in samples[:EXPORT_SAMPLES]])
        elif isinstance(final.method, Keypoints):
            networks["tcn"] = final.method.network_
            velocities = [velocities_of(video.tips) for video in videos[:EXPORT_SAMPLES]]
    data = _data(question, supplies.settings, has_encoder=models.attention is not None)
    return export_skill(out, networks.cpu(), models, data, supplies.viewer, clips, velocities, validation)


def _scores(
    question: Question, verdict: Verdict, finals: Mapping[str, FinalModel], models: SkillModels
) -> list[dict[str, Any]]:
    rows = [{"video": sample.name, **dict.fromkeys(NETWORK_KEYS)} for sample in question.samples]
    for method in verdict.shown:
        scores = np.mean([finals[member].scores() for member in members_of(method)], 0)
        for row, score in zip(rows, scores.tolist(), strict=True):
            row[key_of(method)] = None if np.isnan(score) else models.calibrated(key_of(method), score)
    return rows


def _data(question: Question, settings: Settings, has_encoder: bool) -> list[TrainingData]:
    """By content, since a file's name may be a patient's."""
    videos = sorted({part.content or "" for sample in question.samples for part in sample.footage.parts})
    data = [TrainingData(terms=TERMS, videos=videos)]
    if has_encoder and settings.study.pretrained:
        source = "a folder" if Path(settings.study.pretrained).is_dir() else settings.study.pretrained
        data.append(TrainingData(terms=f"The encoder starts from the weights of {source}", videos=[]))
    return data
