"""A truth.jsonl beside the public sets: it lists each frame's tips and eye, and the frames whose masks are in doubt."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....stream.engine.geometry import Ellipse
from ..still import Still
from .shapes import points_of

TRUTH = "truth.jsonl"


class Listed(NamedTuple):
    surgery: str
    tips: np.ndarray
    limbus: Ellipse
    pupil: Ellipse | None
    doubtful: bool


def read_truth(path: Path) -> dict[Path, Listed]:
    rows = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    return {
        Path(os.path.normpath(path.parent / row["image"])): Listed(
            str(row["surgery"]),
            points_of([(tip["x"], tip["y"]) for tip in row["tips"]]),
            _ellipse(row["limbus"]),
            row["pupil"] and _ellipse(row["pupil"]),
            row["doubt"] is not None,
        )
        for row in rows
    }


def as_listed(still: Still, listed: Listed) -> Still:
    """The list gives an ellipse no angle, so that comes from the mask."""
    _, tips, limbus, pupil, doubtful = listed
    limbus, pupil = (
        new and new._replace(angle_rad=old.angle_rad if old else 0.0)
        for new, old in ((limbus, still.limbus), (pupil, still.pupil))
    )
    return replace(still, tips=tips, limbus=limbus, pupil=pupil, doubtful=doubtful)


def _ellipse(axes: dict[str, Any]) -> Ellipse:
    return Ellipse(float(axes["x"]), float(axes["y"]), float(axes["long"]), float(axes["short"]), 0.0)
