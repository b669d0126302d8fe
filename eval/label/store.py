"""A folder of labels: the chosen frames as pictures, and one JSON file."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated as With
from typing import Literal, Self

from pydantic import Field, model_validator

from ...configs import Section
from ...stream import InputError
from ...stream.engine.geometry import Ellipse
from ...stream.files import locked, write_whole
from ...stream.versioned import read_versioned
from ..datasets.annotations.shapes import Annotated

FORMAT_VERSION = 1
LABELS, PICTURES = "labels.json", "frames"
MAX_TIPS = 8


class Marks(Section):
    """In the picture's pixels. Until a person has checked them, they are the model's."""

    state: Literal["proposed", "checked", "skipped"]
    tips: With[list[tuple[float, float]], Field(max_length=MAX_TIPS)]
    limbus: Ellipse | None

    @model_validator(mode="after")
    def _can_be_learnt(self) -> Self:
        if self.limbus and not 0 < self.limbus.short <= self.limbus.long:
            raise ValueError("the limbus's axes must be positive, the long one first")
        if self.state == "checked" and self.tips and not self.limbus:
            raise ValueError("a frame with tips needs its limbus")
        return self


class LabelledFrame(Section):
    image: With[str, Field(pattern=r"^[\w-]+\.jpg$")]
    video: str  # from the file's content, since its name may be a patient's
    time_s: float
    marks: Marks


class Labels(Section):
    format_version: Literal[1] = FORMAT_VERSION
    frames: list[LabelledFrame]

    def checked(self, folder: Path) -> list[Annotated]:
        pictures = [
            Annotated(
                folder / PICTURES / frame.image,
                frame.video,
                objects=[{"tip": complex(*tip)} for tip in frame.marks.tips],
                ellipses=[("limbus", frame.marks.limbus)] if frame.marks.limbus else [],
                has_points=True,
                no_eye=frame.marks.limbus is None,
            )
            for frame in self.frames
            if frame.marks.state == "checked"
        ]
        if not pictures:
            raise InputError(f"{folder}: no frame has been checked yet; open it with: rhexis label --out {folder}")
        return pictures


def read_labels(folder: Path) -> Labels:
    return read_versioned(folder / LABELS, Labels, FORMAT_VERSION)


def frames_in(folder: Path) -> list[LabelledFrame]:
    return read_labels(folder).frames if (folder / LABELS).exists() else []


def change_frames(folder: Path, change: Callable[[list[LabelledFrame]], list[LabelledFrame]]) -> None:
    """Whole or not at all, and one command at a time: a crash, a full disk or a second window loses nothing."""
    with locked(folder / LABELS):
        labels = Labels(frames=change(frames_in(folder)))
        write_whole(folder / LABELS, labels.model_dump_json(indent=1).encode(), private=True)
