"""A bundle's graphs, loaded into ONNX Runtime."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from ..errors import InputError
from .folder import ENCODER_GRAPH, HALF_GRAPHS, HEAD_GRAPH, TCN_GRAPH, TRACKER_GRAPH, Bundle, skill_graphs
from .gpu import try_gpu
from .graph import CPU, CUDA, BoundGraph, Graph, open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Device = Literal["auto", "cpu", "cuda"]
# A smaller graph gains nothing from a second core.
LARGE_BYTES = 4 << 20


class Networks:
    """Every method may be called from several threads at once."""

    def __init__(self, bundle: Bundle, device: Device = "auto", cores: int = 1) -> None:
        """`cores` are for one call of a large graph, where frames come one by one and cannot be shared out instead."""
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(f"device {device!r}: expected auto, cpu or cuda")
        self.bundle, self._cores = bundle, cores
        if device == "cpu":
            tracker = self._session(TRACKER_GRAPH, CPU)
        else:
            tracker, gpu_fault = try_gpu(bundle, self._threads(TRACKER_GRAPH))
            if gpu_fault and device == "cuda":
                raise InputError(
                    f"--device cuda: {gpu_fault}. CUDA needs an NVIDIA GPU and driver, and the CUDA 13 and cuDNN 9"
                    " libraries, which the `cuda` extra installs. --device cpu runs without them."
                )
        self.provider: str = tracker.get_providers()[0]
        self.is_on_gpu = self.provider == CUDA
        self.graphs: dict[str, Graph] = {}
        for name in (TRACKER_GRAPH, *skill_graphs(bundle.manifest)):
            file = HALF_GRAPHS[name] if self.is_on_gpu and HALF_GRAPHS.get(name) in bundle.files else name
            session = tracker if file == TRACKER_GRAPH else self._session(file, self.provider)
            self.graphs[name] = (
                BoundGraph(session, "cuda") if self.is_on_gpu and name in HALF_GRAPHS else Graph(session)
            )

    def track(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peaks (x, y, confidence), and the logit maps of the limbus, the pupil and the instruments."""
        peaks, region_logits = self.graphs[TRACKER_GRAPH](picture)
        return peaks, region_logits

    def encode(self, picture: np.ndarray) -> tuple[np.ndarray, float]:
        """The feature map, and the novelty: above 1, the picture is unlike the training data."""
        features, novelty = self.graphs[ENCODER_GRAPH](picture)
        return features, float(novelty)

    def attend(self, window: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The uncalibrated score of a window of feature maps, with its spatial and temporal weights."""
        expert, spatial, temporal = self.graphs[HEAD_GRAPH](window)
        return float(expert), spatial, temporal

    def rate_motion(self, velocities_mm_s: np.ndarray) -> float:
        """The uncalibrated score of a tip's velocities."""
        return float(self.graphs[TCN_GRAPH](velocities_mm_s)[0])

    def _session(self, file: str, provider: str) -> InferenceSession:
        return open_session(self.bundle.files[file], provider, self._threads(file))

    def _threads(self, file: str) -> int:
        return self._cores if self.bundle.files[file].stat().st_size > LARGE_BYTES else 1
