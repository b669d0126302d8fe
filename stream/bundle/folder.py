"""Opens a bundle's folder and checks that it is whole."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from ...configs import TrackerSettings
from ..errors import InputError
from ..versioned import read_versioned
from .manifest import FORMAT_VERSION, MANIFEST, Manifest, TrainingData

SHIPPED = Path(__file__).parent / "shipped"
TRACKER_GRAPH = "tracker.onnx"
ENCODER_GRAPH, HEAD_GRAPH, TCN_GRAPH = "encoder.onnx", "head.onnx", "tcn.onnx"
# For a GPU, where they passed the export's check.
HALF_GRAPHS = {TRACKER_GRAPH: "tracker_half.onnx", ENCODER_GRAPH: "encoder_half.onnx"}


@dataclass(frozen=True)
class Bundle:
    name: str
    folder: Path
    manifest: Manifest
    tracker: TrackerSettings
    files: dict[str, Path]  # the tracker's too, where it lies in another bundle
    tracker_data: list[TrainingData]  # what the bundle that holds the tracker learnt from
    fingerprint: str  # changes with any of those files

    @property
    def address(self) -> str:
        """What `open_bundle` finds it by, from any folder and after an upgrade."""
        return self.name if self.folder.parent == SHIPPED else str(self.folder.resolve())

    def for_video(self) -> Self:
        """Measures and scores rest on the eye, which a tracker of named keypoints does not see."""
        if self.tracker.keypoints:
            raise InputError(
                f"{self.folder}: finds named keypoints and no eye, so only `rhexis detect` and `evaluate` can use it"
            )
        return self


def skill_graphs(manifest: Manifest) -> list[str]:
    return [ENCODER_GRAPH, HEAD_GRAPH, *[TCN_GRAPH] * bool(manifest.skill.tcn)] if manifest.skill else []


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def open_bundle(model: str | Path = "default") -> Bundle:
    """`default`, `demo` or a bundle's folder."""
    folder = SHIPPED / model if model in ("default", "demo") else Path(model)
    try:
        manifest = read_versioned(folder / MANIFEST, Manifest, FORMAT_VERSION)
        for name, checksum in manifest.sha256.items():
            if sha256(folder / name) != checksum:
                raise InputError(f"{folder / name}: damaged; its checksum is not the one in {MANIFEST}")
    except OSError as error:
        cause = f"{Path(error.filename).name}: {error.strerror}"
        raise InputError(
            f"{folder}: not a whole bundle ({cause}); expected default, demo or a bundle's folder"
        ) from None

    tracker, files, checksums = manifest.tracker, {name: folder / name for name in manifest.sha256}, ""
    data = manifest.training_data
    if isinstance(tracker, str):
        holder = open_bundle(tracker)
        tracker, files, checksums = holder.tracker, holder.files | files, holder.fingerprint
        data = holder.tracker_data
    if missing := {TRACKER_GRAPH, *skill_graphs(manifest)} - files.keys():
        raise InputError(f"{folder / MANIFEST}: lists no {', '.join(sorted(missing))}")
    fingerprint = hashlib.sha256("".join([checksums, *sorted(manifest.sha256.values())]).encode()).hexdigest()[:16]
    return Bundle(folder.resolve().name, folder, manifest, tracker, files, data, fingerprint)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")


def record_validation(bundle: Bundle, name: str, figures: JsonValue) -> None:
    manifest = bundle.manifest
    write_manifest(bundle.folder, manifest.model_copy(update={"validation": manifest.validation | {name: figures}}))
