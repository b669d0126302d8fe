"""Finds out whether the GPU can run a bundle, by running its tracker once.

Opening a session proves too little. ONNX Runtime carries on with the CPU when CUDA does not load, and it loads cuDNN
only at the first convolution.
"""

import io
import logging
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import InputError
from .folder import TRACKER_GRAPH, Bundle
from .graph import CPU, CUDA, Graph, open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

logger = logging.getLogger(__name__)


class GpuTrial(NamedTuple):
    tracker: InferenceSession  # It runs on the GPU if the trial passed, and on the CPU if not.
    fault: str | None  # Why the GPU cannot be used.


def try_gpu(bundle: Bundle, threads: int) -> GpuTrial:
    """Open the bundle's tracker on the GPU if it works there, and otherwise on the CPU, logging why."""
    graph, remarks = bundle.files[TRACKER_GRAPH], io.StringIO()
    width, height = bundle.tracker.picture_wh
    try:
        tracker = open_session(graph, CUDA, threads, remarks)
        if tracker.get_providers()[0] == CUDA:
            Graph(tracker)(np.zeros((height, width, 3), np.uint8))
            return GpuTrial(tracker, None)
    except Exception as error:  # ONNX Runtime's errors share no base of their own.
        # If the fault is the graph's and not the GPU's, this raises it.
        tracker = open_session(graph, CPU, threads)
        cause = error.__cause__ if isinstance(error, InputError) else error
        fault = f"the GPU failed a trial run ({_one_line(str(cause))})"
        logger.warning("The GPU is not used, because %s.", fault)
        return GpuTrial(tracker, fault)
    # Most machines have no NVIDIA GPU, so this is no reason for a warning.
    fault = f"CUDA did not load ({_one_line(remarks.getvalue()) or 'ONNX Runtime gave no reason'})"
    logger.info("The GPU is not used, because %s.", fault)
    return GpuTrial(tracker, fault)


def _one_line(text: str) -> str:
    """ONNX Runtime's messages have several lines, and some are framed with asterisks."""
    return "; ".join(line.strip() for line in text.splitlines() if line.strip() and not line.startswith("***"))
