"""What a reader must know before the figures: what limits them, and where this run departs from the paper."""

from collections.abc import Iterator, Sequence

from ....configs import Recipe, load_settings
from ....stream.engine.summary import LONGEST_SEGMENT_S
from ...archive.manifest import name_rows
from ..folds import SURGEON
from ..methods import COMBINED, MEMBERS, METHODS
from ..questions import Question
from ..statistics.figures import SURGEONS_FOR_INTERVALS, has_enough_surgeons
from ..statistics.permutation import LEVEL, more_surgeons
from ..study import Result
from ..supplies import Supplies


def limits(results: Sequence[Result], supplies: Supplies, lacks: Sequence[str]) -> list[str]:
    cohort, notes = supplies.cohort, [f"Left out: {lack}." for lack in lacks]
    questions = list(dict.fromkeys(result.question for result in results))
    if not cohort.names_surgeons:
        notes.append(
            "The manifest names no surgeons, so a model may have learnt to recognise them and not their skill."
            " Expect less on a new surgeon. There is no p and no interval, since both count surgeons:"
            " add a `surgeon` column."
        )
    for target, count in {one.target: len(cohort.samples) - len(one.samples) for one in questions}.items():
        notes += [f"Not rated for {target}, and so left out of it: {count} of {len(cohort.samples)} videos."] * bool(
            count
        )
    if fixed := [one for one in questions if not one.folds.validates]:
        notes.append(
            f"Too few to set a validation fold aside for {_listed(fixed)}: every setting was fixed beforehand,"
            " and each model trained on all but its test videos."
        )
    if cohort.names_surgeons:
        notes.extend(_too_few_surgeons(questions))
    if long := [one.rows[0] for one in cohort.samples if not one.is_marked and one.duration_s > LONGEST_SEGMENT_S]:
        notes.append(
            f"Over {LONGEST_SEGMENT_S // 60} minutes and unmarked, so perhaps more than a capsulorhexis,"
            f" but taken whole: {name_rows(long)}."
        )
    return notes + _unscored(results)


def _too_few_surgeons(questions: Sequence[Question]) -> Iterator[str]:
    few = dict.fromkeys(one.target for one in questions if not has_enough_surgeons(one.labels, one.surgeons))
    if few:
        yield (
            f"No intervals for {', '.join(few)}: they need {SURGEONS_FOR_INTERVALS} surgeons in each class."
            " An AUC within the spread that chance gives may be luck, however many videos there are."
        )
    for question in questions:
        if question.folds.kind != SURGEON:
            continue
        for_duration, for_others = (
            sum(more_surgeons(question.labels, question.surgeons, is_learnt)) for is_learnt in (False, True)
        )
        if for_others:
            duration = f"needs {for_duration} more" if for_duration else "has enough"
            yield (
                f"For {question.target}, these surgeons are too few for even a perfect ranking to reach p = {LEVEL}."
                f" A method that learns needs {for_others} more, and duration {duration}."
            )


def _unscored(results: Sequence[Result]) -> list[str]:
    """A note for each method and target. The kinds of folds share one where they agree."""
    notes = []
    for result in results:
        scored = ", ".join(
            f"{counts.scored} of {counts.videos} rated {name}"
            for name, counts in result.coverage.items()
            if counts.videos
        )
        subject = f"{result.method}, for {result.question.target}"
        if result.withheld:
            notes.append(f"{subject}: {result.withheld}. Scored: {scored}.")
        elif result.unscored:
            notes.append(
                f"{subject}: its figures are of the videos it could score: {scored}. predictions.csv says why."
            )
    return list(dict.fromkeys(notes))


def departures(results: Sequence[Result], supplies: Supplies) -> Iterator[str]:
    settings, paper, cohort = supplies.settings, load_settings("paper"), supplies.cohort
    kinds = {type(result.fits[0][0].method) for result in results}
    yield f"The data are these {len(cohort.samples)} videos. The published figures come from the paper's own 99."
    if any(result.question.folds.kind == SURGEON for result in results):
        yield "The first figures hold whole surgeons out, and compare videos only within a test fold."
    if other := sorted({one.question.folds.description for one in results if _is_not_five_folds(one.question)}):
        yield f"In place of the paper's five folds: {'; '.join(other)}."
    yield "Intervals and tests count surgeons, and videos that a method could not score are left out of its figures."
    yield "Classes are weighted equally, and a video's prediction is the mean of its test fold's models."
    if settings.study.choose_by != "accuracy":
        yield "A validation fold chooses by loss, not by accuracy."
    if any(kind.reads_frames for kind in kinds):
        shape, start = settings.study_attention, settings.study.pretrained or "random weights"
        if shape.change_lags:
            yield (
                f"The encoder ({start}) is frozen. Only the head trains, without augmentation, on how the encoder's"
                " maps change. The paper trains end to end."
            )
        else:
            yield f"The encoder starts from {start}; the paper gives neither its start nor its size."
        if (shape.rate_hz, shape.window, shape.hop) != (14.75, 64, 32):
            yield f"Clips are {shape.window} frames at {shape.rate_hz:g} Hz, {shape.hop} apart; not 64, 14.75 and 32."
        if settings.attention_training != paper.attention_training:
            yield f"The attention network trains {_told(settings.attention_training)}, not for 100 epochs from 0.01."
    if METHODS["tip-attention"] in kinds:
        yield "tip-attention is not in the paper: its spatial attention is also trained to rest on the tips."
    if METHODS["keypoints"] in kinds:
        if cohort.samples[0].tips:
            yield "Tips are those marked in the manifest's tips files, smoothed and scaled by the picture's width."
        else:
            names = ", ".join(tracker.name for tracker in supplies.trackers)
            yield f"Tips come from a tracker ({names}) that has not learnt from the test fold, and are smoothed."
        if settings.tcn_training != paper.tcn_training:
            yield f"The TCN trains {_told(settings.tcn_training)}, not for 50 epochs at 0.001."
    if any(kind.reads_points for kind in kinds):
        points = settings.interest_points
        yield (
            f"Interest points are the {points.top} strongest of each {points.window_s:g} s, sought in"
            f" {points.short_side} lines at {points.rate_hz:g} Hz; the paper's videos have 480 at 59."
        )
        yield "Forward selection judges features by a ridge classifier. An SVM's probabilities are not calibrated."
        if settings.baselines != paper.baselines:
            yield "The methods on interest points choose from other grids than the paper's; see the settings below."
    if any(result.method == COMBINED for result in results):
        yield f"{COMBINED} is not in the paper: it is the mean of {', '.join(MEMBERS)}."
    yield "The yardsticks, motion and duration, are not in the paper."


def _is_not_five_folds(question: Question) -> bool:
    folds = question.folds
    return folds.kind != SURGEON and not (folds.pooled and len(folds.splits) == 5)


def _told(recipe: Recipe) -> str:
    length = f"{recipe.epochs * recipe.epoch_steps} steps" if recipe.epoch_steps else f"{recipe.epochs} epochs"
    return f"for {length} at up to {recipe.learning_rate:g}"


def _listed(questions: Sequence[Question]) -> str:
    return ", ".join(f"{one.target} ({one.folds.kind} folds)" for one in questions)
