"""Opens a bundle's folder and checks that it is whole."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from ...configs import Section, TrackerSettings
from ..errors import InputError
from ..files import write_whole
from ..versioned import read_versioned
from .manifest import FORMAT_VERSION, MANIFEST, Manifest, TrainingData

SHIPPED = Path(__file__).parent / "shipped"
TRACKER_GRAPH = "tracker.onnx"
ENCODER_GRAPH, HEAD_GRAPH, TCN_GRAPH = "encoder.onnx", "head.onnx", "tcn.onnx"
# For a GPU, where they passed the export's check.
HALF_GRAPHS = {TRACKER_GRAPH: "tracker_half.onnx", ENCODER_GRAPH: "encoder_half.onnx"}
# A manifest's `"tracker": "default"` means the tracker with this fingerprint, which was the default when such bundles
# were validated. When another becomes the default, this one must stay in a folder of its own beside it.
SHARED_TRACKER = "6ffd964867fbef4a"


@dataclass(frozen=True)
class Bundle:
    name: str
    folder: Path
    manifest: Manifest
    tracker: TrackerSettings
    files: dict[str, Path]  # the tracker's too, where it lies in another bundle
    tracker_checksum: str
    tracker_data: list[TrainingData]  # what the bundle that holds the tracker learnt from
    files_fingerprint: str  # of those files without the settings, which is all that a case of format 1 or 2 holds

    @property
    def tracker_fingerprint(self) -> str:
        """Changes with the tracker's graph or settings, which is all of a bundle that a path depends on."""
        return _fingerprint(self.tracker, [self.tracker_checksum])

    @property
    def skill_fingerprint(self) -> str | None:
        """Changes with the skill models' graphs, settings or calibration."""
        skill, checksums = self.manifest.skill, self.manifest.sha256
        return skill and _fingerprint(skill, [checksums[name] for name in skill_graphs(self.manifest)])

    @property
    def fingerprint(self) -> str:
        """Changes with either of those."""
        return _digest(f"{self.tracker_fingerprint} {self.skill_fingerprint}")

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
    graphs = [ENCODER_GRAPH, HEAD_GRAPH] if manifest.attention else []
    if manifest.skill and manifest.skill.tcn:
        graphs.append(TCN_GRAPH)
    return graphs


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def shipped_bundles() -> list[Path]:
    return sorted(manifest.parent for manifest in SHIPPED.glob(f"*/{MANIFEST}"))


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

    own_graphs = skill_graphs(manifest) + [TRACKER_GRAPH] * (manifest.tracker != "default")
    if missing := set(own_graphs) - manifest.sha256.keys():
        raise InputError(f"{folder / MANIFEST}: lists no {', '.join(sorted(missing))}")
    name, files = folder.resolve().name, {file: folder / file for file in manifest.sha256}
    checksums = "".join(sorted(manifest.sha256.values()))
    if manifest.tracker != "default":
        checksum, data = manifest.sha256[TRACKER_GRAPH], manifest.training_data
        return Bundle(name, folder, manifest, manifest.tracker, files, checksum, data, _digest(checksums))
    holder = _holder_of_shared_tracker(folder)
    return replace(
        holder,
        name=name,
        folder=folder,
        manifest=manifest,
        files=files | holder.files,
        files_fingerprint=_digest(holder.files_fingerprint + checksums),
    )


def _holder_of_shared_tracker(borrower: Path) -> Bundle:
    for folder in shipped_bundles():
        if (folder / TRACKER_GRAPH).exists() and (holder := open_bundle(folder)).tracker_fingerprint == SHARED_TRACKER:
            return holder
    raise InputError(
        f"{borrower}: the tracker that it was validated with is missing from this installation; install Rhexis again"
    )


def _fingerprint(settings: Section, checksums: list[str]) -> str:
    # A key that a later release adds has a default that describes the older bundles, and must not rename them.
    return _digest(json.dumps([settings.model_dump(mode="json", exclude_defaults=True), checksums], sort_keys=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_whole(folder / MANIFEST, manifest.model_dump_json(indent=2).encode() + b"\n")


def record_validation(bundle: Bundle, name: str, figures: JsonValue) -> None:
    manifest = bundle.manifest
    write_manifest(bundle.folder, manifest.model_copy(update={"validation": manifest.validation | {name: figures}}))
