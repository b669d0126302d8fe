"""A bundle's graphs, loaded into ONNX Runtime."""

import contextlib
import io
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from ..errors import InputError
from .folder import ENCODER_GRAPH, HEAD_GRAPH, TCN_GRAPH, TRACKER_GRAPH, Bundle, skill_graphs

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Device = Literal["auto", "cpu", "cuda"]
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
FATAL_ONLY = 4


class Networks:
    """Every method may be called from several threads at once; each call uses one core."""

    def __init__(self, bundle: Bundle, device: Device = "auto") -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(f"device {device!r}: expected auto, cpu or cuda")
        self.bundle = bundle
        tracker = _session(bundle.files[TRACKER_GRAPH], CPU if device == "cpu" else CUDA)
        # Asked for CUDA that it cannot load, ONNX Runtime carries on with the CPU: only the session tells.
        self.provider: str = tracker.get_providers()[0]
        if device == "cuda" and self.provider != CUDA:
            raise InputError(
                "--device cuda: CUDA did not load. It needs an NVIDIA GPU and driver, and the CUDA 13 and cuDNN 9"
                " libraries, which the `cuda` extra installs. --device cpu runs without them."
            )
        self._sessions = {TRACKER_GRAPH: tracker}
        for graph in skill_graphs(bundle.manifest):
            self._sessions[graph] = _session(bundle.files[graph], self.provider)

    def track(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peaks (x, y, confidence), and the logit maps of the limbus, the pupil and the instruments."""
        peaks, region_logits = self._run(TRACKER_GRAPH, picture)
        return peaks, region_logits

    def encode(self, picture: np.ndarray) -> tuple[np.ndarray, float]:
        """The feature map, and the novelty: above 1, the picture is unlike the training data."""
        features, novelty = self._run(ENCODER_GRAPH, picture)
        return features, float(novelty)

    def attend(self, window: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """P(expert) of a window of feature maps, with its spatial and temporal weights."""
        expert, spatial, temporal = self._run(HEAD_GRAPH, window)
        return float(expert), spatial, temporal

    def rate_motion(self, velocities_mm_s: np.ndarray) -> float:
        """P(expert) of a tip's velocities."""
        return float(self._run(TCN_GRAPH, velocities_mm_s)[0])

    def _run(self, graph: str, one: np.ndarray) -> list[np.ndarray]:
        outputs = cast(list[np.ndarray], self._sessions[graph].run(None, {"input": one[None]}))
        return [output[0] for output in outputs]


def _session(graph: Path, provider: str) -> "InferenceSession":
    import onnxruntime  # Here, so that the capture and display processes do not carry it.

    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # These networks are too small to share between cores; whole frames are shared instead.
    options.intra_op_num_threads = 1
    providers: list = [CPU]
    # ONNX Runtime prints its fallbacks on standard output, which belongs to --json.
    with contextlib.redirect_stdout(io.StringIO()):
        if provider == CUDA and CUDA in onnxruntime.get_available_providers():
            onnxruntime.preload_dlls()
            # TF32 would move tips by more than the export's check allows.
            providers.insert(0, (CUDA, {"use_tf32": 0}))
        try:
            session = onnxruntime.InferenceSession(graph.read_bytes(), options, providers)
        except Exception as error:  # ONNX Runtime's errors share no base of their own.
            raise InputError(f"{graph}: not a graph that this ONNX Runtime loads ({type(error).__name__})") from None
    # Or a GPU that fails midway would be swapped for the CPU, and the case would name the wrong device.
    session.disable_fallback()
    return session
