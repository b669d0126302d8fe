"""A training run's folder: what was trained on which data, the weights, and pictures to check an export on."""

import json
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import JsonValue, ValidationError
from safetensors.torch import save_model

from ..configs import STUDY_SECTIONS, Section, Settings, describe_faults, load_settings
from ..models.tracker import Tracker
from ..stream import InputError
from ..stream.bundle.manifest import TrainingData
from ..stream.files import make_private_folder, replacing, write_whole

RECORD, WEIGHTS, SAMPLES, HELD_OUT = "run.json", "weights.safetensors", "samples.npz", "held_out.json"


class HeldOut(Section):
    """A tracker's figures on frames that it did not learn from, before and after the run."""

    before: dict[str, JsonValue] | None = None
    after: dict[str, JsonValue] | None = None
    caveat: str | None = None


class Run(Section):
    kind: Literal["tips", "skill"]
    settings: Settings
    data: list[TrainingData]
    simulated: bool = False  # nothing real was trained on
    inputs: str = ""  # a digest of the labels and the starting weights

    @classmethod
    def read(cls, folder: Path) -> Run:
        try:
            values = json.loads((folder / RECORD).read_bytes())
            # A run need not state the sections of the settings that it had no use for.
            return cls.model_validate(values | {"settings": load_settings().model_dump() | values["settings"]})
        except OSError as error:
            raise InputError(f"{folder}: not a training run ({RECORD}: {error.strerror})") from None
        except ValidationError as error:
            raise InputError(f"{folder / RECORD}: {describe_faults(error)}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / RECORD}: not a JSON object with settings ({error})") from None

    def begin(self, folder: Path) -> None:
        """Claim the folder. One that holds this very run is resumed; any other content is left alone."""
        if not folder.exists() or not any(folder.iterdir()):
            make_private_folder(folder)  # It will hold some of the pictures.
            write_whole(folder / RECORD, self.model_dump_json(indent=2).encode())
        elif Run.read(folder)._made_of() != self._made_of():
            raise InputError(f"{folder}: holds a run with other settings or data; choose another folder")

    def _made_of(self) -> dict[str, object]:
        return self.model_dump(exclude={"settings": {*STUDY_SECTIONS, "jigsaws"}})


def finish_tracker_run(folder: Path, tracker: Tracker, pictures: list[np.ndarray], scores: HeldOut) -> None:
    """The weights come last, since they are the sign that the run has finished."""
    with replacing(folder / HELD_OUT, folder / SAMPLES, folder / WEIGHTS) as (held_out, samples, weights):
        if scores.after:
            held_out.write_text(scores.model_dump_json(indent=2), "utf-8")
        np.savez(samples, pictures=np.stack(pictures))
        save_model(tracker, str(weights))
