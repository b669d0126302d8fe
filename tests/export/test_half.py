import numpy as np
import onnx
import pytest

from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.export.half import write_half
from rhexis.stream import Frame
from rhexis.stream.bundle.graph import CPU, Graph, open_session
from rhexis.stream.engine.letterbox import letterbox


@pytest.mark.parametrize("name", ["tracker.onnx", "encoder.onnx"])
def test_every_convolution_is_halved_and_the_cpu_can_show_the_error(demo_networks, tmp_path, name):
    source, picture = (
        demo_networks.bundle.files[name],
        letterbox(Frame.from_rgb(phantom_stills(0, 1)[0].rgb), (256, 192)),
    )
    errors, whole = {}, demo_networks.graphs[name](picture)
    for for_cpu in (True, False):
        write_half(source, tmp_path / name, for_cpu)
        outputs = Graph(open_session(tmp_path / name, CPU))(picture)
        assert [one.dtype for one in outputs] == [np.float32] * 2
        errors[for_cpu] = max(
            np.abs(a - b).mean() / np.abs(b).mean() for a, b in zip(outputs, whole, strict=True) if b.ndim == 3
        )
    onnx.checker.check_model(model := onnx.load(tmp_path / name), full_check=True)
    types = {one.name: one.data_type for one in model.graph.initializer}
    assert {types[node.input[1]] for node in model.graph.node if node.op_type == "Conv"} == {onnx.TensorProto.FLOAT16}
    assert errors[False] < errors[True] < 0.01


def test_an_overflow_shows_on_the_cpu(tmp_path):
    onnx.save(onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 20]>
        g (float[1, 1, 1] input) => (float[1, 1, 1] z) <float[1, 1, 1] up = {1024}, float[1, 1, 1] down = {0.25}>
        { y = Conv(input, up) z = Conv(y, down) }"""), tmp_path / "whole.onnx")  # fmt: skip
    write_half(tmp_path / "whole.onnx", tmp_path / "half.onnx", for_cpu=True)
    graph = Graph(open_session(tmp_path / "half.onnx", CPU))
    assert [graph(np.full((1, 1), value, np.float32))[0].item() for value in (2, 100)] == [512, np.inf]
