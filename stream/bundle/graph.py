"""One graph in ONNX Runtime, which takes one input at a time from any number of threads."""

import contextlib
import io
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..errors import InputError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
FATAL_ONLY = 4
MAX_BATCH = 16


class Graph:
    """On the CPU, each caller's thread does its own work."""

    def __init__(self, session: InferenceSession) -> None:
        self.session = session

    def __call__(self, one: np.ndarray) -> list[np.ndarray]:
        return [output[0] for output in cast(list[np.ndarray], self.session.run(None, {"input": one[None]}))]


class BoundGraph(Graph):
    """For a GPU. Callers that come while it is busy make up its next batch, so none waits for one to fill.

    Each shape of input has its buffers on the device, bound once.
    """

    def __init__(self, session: InferenceSession, device: str) -> None:
        super().__init__(session)
        self._device, self._bound = device, dict[tuple[int, ...], tuple[Any, Any]]()
        self._largest = 1 if session.get_inputs()[0].shape[0] == 1 else MAX_BATCH
        self._waiting: list[tuple[np.ndarray, Future[list[np.ndarray]]]] = []
        self._changed, self._is_busy = threading.Condition(), False

    def __call__(self, one: np.ndarray) -> list[np.ndarray]:
        answer = Future[list[np.ndarray]]()
        with self._changed:
            self._waiting.append((one, answer))
            self._changed.wait_for(lambda: answer.done() or not self._is_busy)
            if answer.done():
                return answer.result()
            # This caller runs the next batch, for itself and for those who have waited longest.
            others = [pair for pair in self._waiting if pair[0].shape == one.shape and pair[1] is not answer]
            batch, self._is_busy = [(one, answer), *others][: self._largest], True
            self._waiting = [pair for pair in self._waiting if all(pair[1] is not taken for _, taken in batch)]
        self._answer(batch)
        with self._changed:
            self._is_busy = False
            self._changed.notify_all()
        return answer.result()

    def _answer(self, batch: list[tuple[np.ndarray, Future[list[np.ndarray]]]]) -> None:
        # cuDNN plans anew for each shape, so batches come only in powers of two.
        size = 1 << (len(batch) - 1).bit_length()
        try:
            outputs = self._run(np.stack([batch[at % len(batch)][0] for at in range(size)]))
            for at, (_, answer) in enumerate(batch):
                answer.set_result([output[at].copy() for output in outputs])
        except BaseException as error:  # Each caller raises it.
            for _, answer in batch:
                answer.set_exception(error)

    def _run(self, inputs: np.ndarray) -> list[np.ndarray]:
        from onnxruntime import OrtValue

        if inputs.shape not in self._bound:
            binding, buffer = self.session.io_binding(), OrtValue.ortvalue_from_numpy(inputs, self._device)
            binding.bind_ortvalue_input("input", buffer)
            for output in self.session.get_outputs():
                binding.bind_output(output.name, self._device)
            self._bound[inputs.shape] = binding, buffer
        binding, buffer = self._bound[inputs.shape]
        buffer.update_inplace(inputs)
        binding.synchronize_inputs()
        self.session.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()


def open_session(graph: Path, provider: str, threads: int = 1, remarks: io.StringIO | None = None) -> InferenceSession:
    """`remarks` receives what ONNX Runtime prints meanwhile, such as the CUDA libraries that it could not load."""
    import onnxruntime  # Here, so that the capture and display processes do not carry it.

    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins holds a core that another process needs, and frames are then dropped.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers: list = [CPU]
    # ONNX Runtime prints its fallbacks on standard output, which belongs to --json.
    with contextlib.redirect_stdout(remarks or io.StringIO()):
        if provider == CUDA and CUDA in onnxruntime.get_available_providers():
            onnxruntime.preload_dlls()
            # TF32 would move tips by more than the export's check allows.
            providers.insert(0, (CUDA, {"use_tf32": 0}))
        try:
            session = onnxruntime.InferenceSession(graph.read_bytes(), options, providers)
        except Exception as error:  # ONNX Runtime's errors share no base of their own.
            raise InputError(f"{graph}: not a graph that this ONNX Runtime loads ({type(error).__name__})") from error
    # Or a GPU that fails midway would be swapped for the CPU, and the case would name the wrong device.
    session.disable_fallback()
    return session
