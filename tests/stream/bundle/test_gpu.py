"""The choice of a device. No GPU is at hand, so a session on the CPU stands in, with ONNX Runtime's own errors."""

import logging
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from rhexis.stream import InputError
from rhexis.stream.bundle import Networks, open_bundle
from rhexis.stream.bundle.graph import CPU, CUDA

NO_CUDNN = errors.NotImplemented(
    "[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED : Non-zero status code returned while running Conv node.\n"
    "cuDNN is unavailable or disabled for CUDA Execution Provider"
)
NO_MEMORY = errors.RuntimeException("[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : CUDA failure 2: out of memory")
NO_DRIVER = RuntimeError("CUDA failure 35: CUDA driver version is insufficient")
FAULTS = [
    ({"run_error": NO_CUDNN}, "cuDNN is unavailable", logging.WARNING),
    ({"open_error": NO_MEMORY}, "out of memory", logging.WARNING),
    ({"open_error": NO_DRIVER}, "driver version is insufficient", logging.INFO),
]


@pytest.fixture
def gpu(monkeypatch):
    def install(open_error=None, run_error=None):
        class Session(onnxruntime.InferenceSession):
            def _create_inference_session(self, providers, *arguments):
                self.is_on_gpu = providers != [CPU]
                self._fallback_providers = [CPU]
                if self.is_on_gpu and open_error:
                    raise open_error
                super()._create_inference_session([CPU], *arguments)

            def get_providers(self):
                return [CUDA, CPU] if self.is_on_gpu else [CPU]

            def run(self, *arguments):
                if self.is_on_gpu and run_error:
                    raise run_error
                return super().run(*arguments)

        monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)

    return install


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_gpu_that_passes_the_trial_is_used(gpu, device):
    gpu()
    assert Networks(open_bundle(), device).provider == CUDA


@pytest.mark.parametrize(("fault", "cause", "level"), FAULTS)
def test_auto_falls_back_to_the_cpu_and_logs_why(gpu, caplog, fault, cause, level):
    gpu(**fault)
    with caplog.at_level(logging.INFO, "rhexis"):
        networks = Networks(open_bundle("demo"), "auto")
    assert {networks.provider} | {graph.session.get_providers()[0] for graph in networks.graphs.values()} == {CPU}
    assert networks.track(np.zeros((192, 256, 3), np.uint8))[0].shape[-1] == 3
    assert [record.levelno for record in caplog.records if cause in record.message] == [level]


@pytest.mark.parametrize(("fault", "cause"), [row[:2] for row in FAULTS])
def test_cuda_is_refused_in_one_line_with_the_cause(gpu, fault, cause):
    gpu(**fault)
    with pytest.raises(InputError, match=rf"\A--device cuda: .*{cause}.*--device cpu.*\Z"):
        Networks(open_bundle(), "cuda")


def test_a_damaged_graph_is_not_blamed_on_the_gpu(gpu, caplog, tmp_path):
    gpu()
    (damaged := tmp_path / "tracker.onnx").write_bytes(b"not a graph")
    with pytest.raises(InputError, match="not a graph that this ONNX Runtime loads"):
        Networks(replace(open_bundle(), files={"tracker.onnx": damaged}), "auto")
    assert not caplog.records
