"""A training run's folder: what was trained on which data, the weights, and pictures to check an export on."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..configs import Section, Settings, describe_faults
from ..stream import InputError
from ..stream.bundle.manifest import TrainingData

RECORD, WEIGHTS, SAMPLES = "run.json", "weights.safetensors", "samples.npz"


class Run(Section):
    kind: Literal["tips", "skill"]
    settings: Settings
    data: list[TrainingData]
    simulated: bool = False  # nothing real was trained on

    @classmethod
    def read(cls, folder: Path) -> "Run":
        try:
            return cls.model_validate_json((folder / RECORD).read_bytes())
        except OSError as error:
            raise InputError(f"{folder}: not a training run ({RECORD}: {error.strerror})") from None
        except ValidationError as error:
            raise InputError(f"{folder / RECORD}: {describe_faults(error)}") from None

    def begin(self, folder: Path) -> None:
        """Claim the folder. One that holds this very run is resumed; any other content is left alone."""
        if not folder.exists() or not any(folder.iterdir()):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / RECORD).write_text(self.model_dump_json(indent=2), "utf-8")
        elif Run.read(folder) != self:
            raise InputError(f"{folder}: holds a run with other settings or data; choose another folder")
