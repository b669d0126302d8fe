"""A small study: in each video a square wanders, briskly for an expert, on a ground of its surgeon's own colour."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from rich.progress import Progress

from rhexis.configs import load_settings
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.phantom.video import write_video
from rhexis.eval.study.questions import questions_of
from rhexis.eval.study.study import cross_validate
from rhexis.eval.study.supplies import Supplies

SURGEONS, EACH, FPS = 8, 4, 15
TINY = {
    "study": {"bootstraps": 200},
    "study_attention": {"window": 12, "hop": 6},
    "attention_training": {"epoch_steps": 50, "batch": 16, "learning_rate": 0.03},
    "tcn_training": {"epoch_steps": 30, "crop_s": 1},
    "interest_points": {"short_side": 72},
    "baselines": {"words": [8, 4]},
}


def wander(seed, speed_px, frames):
    rng = np.random.default_rng(seed)
    steps = speed_px * np.exp(1j * (rng.uniform(0, 7) + rng.normal(0, 0.5, frames).cumsum()))
    unfolded = np.column_stack([steps.real, steps.imag]).cumsum(0) + rng.uniform(0, 100, 2)
    return 10 + np.abs(unfolded % (152, 104) - (76, 52))


def pictures(places, colour):
    for x, y in (16 * places).round().astype(int).tolist():
        ground = np.full((72, 96, 3), colour, np.uint8)
        yield cv2.rectangle(ground, (x - 96, y - 96), (x + 96, y + 96), (255, 255, 255), -1, cv2.LINE_AA, 4)


@dataclass
class Squares:
    folder: Path
    rows: list[dict]

    def manifest(self, path, rows=None, **columns):
        """Each of `columns` is a value for every row, or None to leave the column out."""
        rows = [dict(row) for row in rows or self.rows]
        for name, values in columns.items():
            for at, row in enumerate(rows):
                row.pop(name) if values is None else row.update({name: values[at]})
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return path

    def config(self, path, **changes):
        sections = {name: TINY.get(name, {}) | changes.get(name, {}) for name in TINY | changes}
        lines = (f"{name}.{key} = {value}" for name, section in sections.items() for key, value in section.items())
        path.write_text("\n".join(lines))
        return path

    def study(self, manifest, methods, kinds=("surgeon", "paper"), models=("default",), **changes):
        settings = load_settings(self.config(manifest.with_suffix(".toml"), **changes))
        cohort = read_cohort(manifest, [], settings.picture)
        questions = [one for one in questions_of(cohort, [], settings.study)[0] if one.folds.kind in kinds]
        supplies = Supplies(cohort, settings, models, True, self.folder / "cache", "cpu")
        results = cross_validate(questions, methods, supplies, Progress(disable=True))
        return {(result.method, result.question.folds.kind): result for result in results}


def make_squares(folder, times_longer=1):
    """Half of each surgeon's videos are an expert's, and those are also a little shorter."""
    rows, rng = [], np.random.default_rng(0)
    for surgeon, colour in enumerate(rng.integers(0, 180, (SURGEONS, 3))):
        for number in range(surgeon * EACH, (surgeon + 1) * EACH):
            expert, video, tips = number % 2, folder / f"{number}.mp4", folder / f"{number}.csv"
            places = wander(number, 4 if expert else 0.7, times_longer * (rng.integers(40, 56) - 10 * expert))
            write_video(video, pictures(places, colour), FPS, x264_params="cpu-independent=1")
            tips.write_text("frame,x,y\n" + "".join(f"{at},{x},{y}\n" for at, (x, y) in enumerate(places)))
            rows.append({"video": video, "surgeon": f"S{surgeon}", "skill": ["novice", "expert"][expert], "tips": tips})
    return Squares(folder, rows)


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    return make_squares(tmp_path_factory.mktemp("squares"))


@pytest.fixture(scope="session")
def long_squares(tmp_path_factory):
    """Three seconds have so few interest points that a result on them depends on how the folds happen to fall."""
    return make_squares(tmp_path_factory.mktemp("long-squares"), times_longer=4)


@pytest.fixture(scope="session")
def wandering():
    return lambda seed, frames, speed_px=2: list(pictures(wander(seed, speed_px, frames), (60, 90, 120)))
