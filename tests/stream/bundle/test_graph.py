"""The GPU's way of running a graph, on the CPU: the same calls, with another device's name."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx.parser
import pytest

from rhexis.stream.bundle.graph import CPU, BoundGraph, Graph, open_session

SUMS = """<ir_version: 10, opset_import: ["" : 20]> g (float[n, m] input) => (float[n] y)
{ a = Constant<value_ints = [1]>() y = ReduceSum<keepdims = 0>(input, a) }"""


class Slow(BoundGraph):
    def _run(self, inputs):
        self.sizes = [*getattr(self, "sizes", ()), len(inputs)]
        time.sleep(0.01)
        return super()._run(inputs)


@pytest.fixture
def sums(tmp_path):
    onnx.save(onnx.parser.parse_model(SUMS), tmp_path / "sums.onnx")
    return Slow(open_session(tmp_path / "sums.onnx", CPU), "cpu")


def test_callers_share_batches_and_each_gets_its_own_answer(sums):
    rng = np.random.default_rng(0)
    rows = [rng.random(rng.choice([3, 5]), np.float32) for _ in range(300)]
    with ThreadPoolExecutor(40) as pool:
        answers = list(pool.map(sums, rows))
    assert [answer[0] for answer in answers] == pytest.approx([row.sum() for row in rows])
    assert set(sums.sizes) <= {1, 2, 4, 8, 16} and len(sums.sizes) < 100


def test_a_failure_reaches_every_caller_and_the_next_call_works(sums):
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(sums, np.ones((2, 2), np.float32)) for _ in range(4)]
    assert all("rank" in str(call.exception()) for call in calls)
    assert sums(np.ones(2, np.float32)) == [2]


def test_a_graph_of_one_picture_at_a_time_gives_the_same_when_bound(demo_networks):
    session, rng = demo_networks.graphs["tracker.onnx"].session, np.random.default_rng(0)
    pictures = [rng.integers(256, size=shape, dtype=np.uint8) for shape in [(192, 256, 3), (224, 224, 3)] * 4]
    with ThreadPoolExecutor(4) as pool:
        for bound, picture in zip(pool.map(BoundGraph(session, "cpu"), pictures), pictures, strict=True):
            assert all(map(np.array_equal, bound, Graph(session)(picture), strict=True))
