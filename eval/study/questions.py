"""What a cohort can answer: each target that it is rated for, under each kind of folds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...configs import StudySettings
from ...stream import InputError
from ..archive.cohort import Cohort, Sample
from ..archive.ratings import CLASSES
from .folds import Folds, given_folds, paper_folds, rarer_count, surgeon_folds

TARGET_NAMES = {
    "skill": "Expert or novice",
    "cf": "CF: commencement of flap and follow-through",
    "rf": "RF: formation and circular completion",
    "rating": "Rating above the median",
}


@dataclass(frozen=True, eq=False)
class Question:
    target: str
    samples: list[Sample]
    folds: Folds

    @property
    def classes(self) -> tuple[str, ...]:
        return CLASSES[self.target]

    @property
    def labels(self) -> np.ndarray:
        return np.array([sample.labels[self.target] for sample in self.samples])

    @property
    def surgeons(self) -> np.ndarray:
        return np.array([sample.surgeon_key for sample in self.samples])


def questions_of(cohort: Cohort, targets: Sequence[str], settings: StudySettings) -> tuple[list[Question], list[str]]:
    """With no `targets`, all that there are. Surgeons' folds come first. Also returns what cannot be asked, and why."""
    if unknown := [target for target in targets if target not in CLASSES]:
        raise InputError(f"--target {unknown[0]}: expected {', '.join(CLASSES)}")
    questions, lacks = [], []
    for target in CLASSES:
        samples = [sample for sample in cohort.samples if target in sample.labels]
        # As in the paper, CF and RF keep the folds of expert and novice.
        alike = [
            one for one in questions if target in ("cf", "rf") and one.target == "skill" and one.samples == samples
        ]
        labels = np.array([sample.labels[target] for sample in samples], int)
        surgeons, operations = (
            np.array([getattr(one, name) for one in samples]) for name in ("surgeon_key", "content")
        )
        is_asked = target in targets or bool(samples and not targets)
        if rarer_count(labels, operations) < 2:
            counts = ", ".join(
                f"{count} of {CLASSES[target][label]}" for label, count in sorted(Counter(labels).items())
            )
            lack = f"`{target}` needs two classes with two videos each, and has {counts or 'none'}"
            if target in targets:
                raise InputError(f"{cohort.manifest}: {lack}")
            lacks += [lack] * is_asked
            continue

        durations_s, how = np.array([sample.duration_s for sample in samples]), (settings.folds, settings.seed)
        if alike:
            questions += [replace(one, target=target) for one in alike]
            continue
        if cohort.names_surgeons and rarer_count(labels, surgeons) >= 2:
            questions.append(Question(target, samples, surgeon_folds(labels, durations_s, surgeons, *how)))
        elif cohort.names_surgeons and is_asked:
            lacks.append(f"for `{target}`, a class has only one surgeon, whom no fold can hold out")
        if not samples[0].fold:
            questions.append(Question(target, samples, paper_folds(labels, durations_s, operations, *how)))
        elif len({sample.fold for sample in samples}) > 1:
            questions.append(Question(target, samples, given_folds([sample.fold or "" for sample in samples])))
        else:
            raise InputError(f"{cohort.manifest}: `fold` names only one fold")
    if not (asked := [one for one in questions if one.target in targets or not targets]):
        raise InputError(f"{cohort.manifest}: {'; '.join(lacks) or 'no video has both cf and rf, or skill'}")
    return asked, lacks
