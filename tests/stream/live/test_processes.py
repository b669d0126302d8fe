"""The monitor's real processes, on files and on streams that the test serves on loopback."""

import contextlib
import json
import os
import signal
import socket
import threading
import time

import psutil
import pytest

from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.stream import open_case


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def running_case(folder, frames=30):
    """The case's folder, once it holds this many frames."""
    tables = "cases/*/frames.csv"
    return wait_until(lambda: [path.parent for path in folder.glob(tables) if path.read_text().count("\n") > frames])[0]


def child(process, name):
    return next(found for found in psutil.Process(process.pid).children() if found.cmdline()[-1].endswith(name))


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def transport_stream(tmp_path_factory):
    path, phantom = tmp_path_factory.mktemp("stream") / "stream.ts", Phantom(4, (320, 240))
    write_video(path, map(phantom.render, phantom.times(30)[:120]), 30)
    return path.read_bytes()


@contextlib.contextmanager
def camera(content, seconds, then_stall=False):
    """Serves the content once over HTTP, spread over this many seconds."""
    done = threading.Event()

    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as client:
            client.recv(65536)
            client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            for part in range(100):
                client.sendall(content[part * len(content) // 100 : (part + 1) * len(content) // 100])
                time.sleep(seconds / 100)
            if then_stall:
                done.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://nurse:hunter2@127.0.0.1:{listener.getsockname()[1]}/scope?key=hunter2"
        done.set()


@pytest.mark.parametrize("speed", ["max", "3"])
def test_replay_and_batch_give_the_same_numbers(rhexis, clip, tmp_path, speed):
    (batch,) = rhexis.json("analyze", clip, "--model", "demo", "--out", "batch")
    (replay,) = rhexis.json("replay", clip, "--model", "demo", "--out", "replay", "--speed", speed, "--no-browser")
    assert batch["segments"][0]["skill"] and batch["segments"][0]["measures"]["path_length_mm"]
    assert replay["segments"] == batch["segments"]
    assert replay["frames"] == batch["frames"] == {"captured": 270, "analysed": 270, "dropped": 0}
    assert 0 < replay["latency_ms"]["p50"] <= replay["latency_ms"]["p99"] <= replay["latency_ms"]["max"]
    for table in ("frames.csv", "clips.csv"):
        assert (tmp_path / "replay/clip" / table).read_text() == (tmp_path / "batch/clip" / table).read_text()


@pytest.mark.parametrize("seconds", [0, 3], ids=["in a burst", "paced"])
def test_a_live_stream_accounts_for_every_frame_and_keeps_its_password(rhexis, transport_stream, tmp_path, seconds):
    with camera(transport_stream, seconds) as url:
        result = rhexis.run("live", url, "--headless", "--json")
    case = json.loads(result.stdout)
    folder = tmp_path / case["folder"]
    tables = [(folder / name).read_text().splitlines()[1:] for name in ("frames.csv", "drops.csv")]
    assert sorted(int(line.split(",")[0]) for table in tables for line in table) == list(range(120))
    assert case["frames"] == {"captured": 120, "analysed": len(tables[0]), "dropped": len(tables[1])}
    assert "hunter2" not in "".join([result.stdout, result.stderr, *(path.read_text() for path in folder.iterdir())])


def test_a_stream_that_stalls_ends_its_case_with_the_cause(rhexis, transport_stream):
    with camera(transport_stream, 1, then_stall=True) as url:
        result = rhexis.run("live", url, "--headless", "--json")
    assert result.returncode == 2
    assert "stalled" in result.stderr
    assert "stalled" in json.loads(result.stdout)["ended"]


@pytest.mark.parametrize("source", ["file", "stalled stream"])
def test_ctrl_c_ends_every_process_and_leaves_a_finished_case(rhexis, clip, transport_stream, tmp_path, source):
    with camera(transport_stream, 1, then_stall=True) as url:
        command = ("replay", clip) if source == "file" else ("live", url)
        monitor = rhexis.start(*command, "--no-browser", "--json")
        folder = running_case(tmp_path)
        time.sleep(1.2)
        children = psutil.Process(monitor.pid).children(recursive=True)
        os.killpg(monitor.pid, signal.SIGINT)
        out, errors = monitor.communicate(timeout=30)
    assert (monitor.returncode, len(children)) == (0, 2)
    assert "Traceback" not in errors
    assert all(map(is_gone, children))
    case = open_case(folder)
    assert (case["ended"], case["frames"]) == ("stopped", json.loads(out)["frames"])


def test_ctrl_c_does_not_wait_for_a_frozen_process(rhexis, clip, tmp_path):
    monitor = rhexis.start("replay", clip, "--headless")
    folder = running_case(tmp_path)
    inference = child(monitor, "inference")
    inference.suspend()
    os.killpg(monitor.pid, signal.SIGINT)
    monitor.communicate(timeout=30)
    assert is_gone(inference)
    assert open_case(folder)["frames"]["analysed"] >= 30


@pytest.mark.parametrize("name", ["capture", "inference"])
def test_a_process_that_dies_is_reported_and_the_case_is_readable(rhexis, clip, tmp_path, name):
    monitor = rhexis.start("replay", clip, "--headless", "--json")
    folder = running_case(tmp_path)
    child(monitor, name).kill()
    out, errors = monitor.communicate(timeout=30)
    assert (monitor.returncode, errors) == (1, f"rhexis: the {name} process ended unexpectedly\n")
    assert json.loads(out)["ended"] != "complete"
    assert open_case(folder)["frames"]["analysed"] >= 30


def test_the_children_finish_the_case_when_the_supervisor_is_killed(rhexis, clip, tmp_path):
    monitor = rhexis.start("replay", clip, "--headless")
    folder = running_case(tmp_path)
    children = psutil.Process(monitor.pid).children()
    monitor.kill()
    wait_until(lambda: all(map(is_gone, children)))
    assert open_case(folder)["ended"] == "stopped"
