"""A machine that is too slow for its bundle."""

import csv
import json
import math
import shutil
import timeit

import numpy as np
import onnx
from onnx import helper, numpy_helper
from threadpoolctl import threadpool_limits

from rhexis.stream.bundle.folder import SHIPPED, sha256
from rhexis.stream.case.tables import read_clips
from rhexis.stream.engine.scoring import HOLES
from rhexis.stream.live.backlog import BEHIND
from rhexis.stream.live.thinning import THINNED, Thinning

IDLE_S = 0.15


def products_in(seconds):
    """How many products of two large matrices one core of this machine works out in this time."""
    square = np.zeros((1000, 1000), np.float32)
    with threadpool_limits(1):
        return math.ceil(seconds / min(timeit.repeat(lambda: square @ square, number=1, repeat=5)))


def slowed_demo(folder):
    """Its tracker also does idle work. A fixed amount would be too little for one machine and too much for another."""
    products = products_in(IDLE_S)
    shutil.copytree(SHIPPED / "demo", folder)
    model = onnx.load(SHIPPED / "default" / "tracker.onnx")
    graph = model.graph
    next(node for node in graph.node if "peaks" in node.output).output[0] = "found"
    graph.initializer.append(numpy_helper.from_array(np.array([1000, 1000]), "square"))
    steps = [("ReduceMax", ["found"], "top"), ("Sub", ["top", "top"], "zero"), ("Squeeze", ["zero"], "nought")]
    steps += [
        ("Expand", ["nought", "square"], "idle0"),
        *(("MatMul", [f"idle{at}"] * 2, f"idle{at + 1}") for at in range(products)),
    ]
    steps += [("ReduceMax", [f"idle{products}"], "nothing"), ("Add", ["found", "nothing"], "peaks")]
    graph.node.extend(helper.make_node(kind, inputs, [output]) for kind, inputs, output in steps)
    onnx.save(model, folder / "tracker.onnx")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["tracker"] = json.loads((SHIPPED / "default" / "manifest.json").read_text())["tracker"]
    manifest["sha256"]["tracker.onnx"] = sha256(folder / "tracker.onnx")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def test_tips_are_thinned_the_window_stays_whole_and_the_monitor_says_so(monitor, camera, tmp_path, wait_until):
    running = monitor("live", camera.url, "--model", slowed_demo(tmp_path / "slow"))
    wait_until(lambda: any("too slow" in alarm for alarm in running.facts["alarms"]))
    wait_until(lambda: any(clip.withheld != HOLES for clip in read_clips(running.folder)))
    (case,) = running.stop()
    analysed, dropped = running.accounted_frames()
    assert dropped > analysed
    with (running.folder / "drops.csv").open() as file:
        assert {row["reason"] for row in csv.DictReader(file)} >= {THINNED, BEHIND}
    assert case["segments"][0]["measures"]["path_length_mm"] is None
    assert "too slow" in running.errors


def test_one_stall_is_not_slowness_and_the_alarm_ends_with_it():
    thinning, alarms = Thinning(), []
    for losses in [0] * 5 + [200] + [0] * 40 + [1] * 10 + [0] * 40:
        for _ in range(losses):
            thinning.dropped(BEHIND)
        thinning.analysed(0)
        alarms.append(thinning.is_too_slow)
    assert np.flatnonzero(alarms).tolist() == list(range(51, 85))


def test_a_late_frame_is_skipped_unless_the_picture_would_stand_still():
    thinning = Thinning()
    thinning.analysed(10)
    assert [thinning.skips(*times) for times in ((10, 10.1), (9.5, 10.1), (9.5, 10.5))] == [False, True, False]
