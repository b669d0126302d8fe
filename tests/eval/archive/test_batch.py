"""Many cases through `analyze`: on this machine's processes, and on a real cluster."""

import csv
import hashlib
import json
import os
import shutil
import signal
import socket
from concurrent.futures.process import BrokenProcessPool
from datetime import datetime
from itertools import islice

import av
import psutil
import pytest

from rhexis.configs import WHOLE_PICTURE, load_settings
from rhexis.eval.archive import batch
from rhexis.eval.archive.workers import local_processes
from rhexis.eval.debrief.attempts import gather
from rhexis.eval.phantom.video import write_video
from rhexis.stream import analyze, mark_case, read_frames
from rhexis.stream.bundle.folder import SHIPPED
from rhexis.stream.case.job import Job


@pytest.fixture
def videos(clip, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for at, name in enumerate(("a", "=b", "c")):
        write_video(
            folder / f"{name}.mp4", (one.rgb for one in islice(read_frames(clip), 60, 120 + at)), 30, preset="ultrafast"
        )
    return folder


def table(folder):
    with (folder / "all-cases.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_batch_gives_each_files_own_numbers_in_order_and_in_one_table(rhexis, videos, tmp_path):
    (videos / "b-empty.mp4").touch()
    result = rhexis.run("analyze", "videos", "--json", "--surgeon", "=Dr A")
    cases = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.returncode, [case["frames"]["analysed"] for case in cases]) == (2, [61, 60, 62])
    assert [case["folder"] for case in cases] == ["cases/b", "cases/a", "cases/c"]
    assert cases[0]["segments"] == analyze(videos / "=b.mp4", surgeon="=Dr A")["segments"]
    _, second, _, refused = table(tmp_path / "cases")
    assert float(second["tracked_fraction"]) == cases[0]["segments"][0]["measures"]["tracked_fraction"]
    assert (second["source"], second["surgeon"], second["skill_attention"]) == ("videos/=b.mp4", "'=Dr A", "")
    assert refused["fault"] == "videos/b-empty.mp4: the file is empty"


def test_a_rerun_analyses_only_what_is_new_changed_or_damaged(rhexis, videos, tmp_path):
    def ids(*options):
        return [case["id"] for case in rhexis.json("analyze", "videos", *options)]

    first = ids()
    mark_case(tmp_path / "cases/b", [{"start_s": 0.5, "end_s": 1.5}])
    assert ids() == first
    shutil.copy(videos / "=b.mp4", videos / "a.mp4")
    (tmp_path / "cases/c/frames.csv").write_text("frame\n")
    second = ids()
    assert [new == old for new, old in zip(second, first, strict=True)] == [True, False, False]
    assert ids() == second
    (tmp_path / "wide.toml").write_text("measures.limbus_mm = 12")
    manifest = shutil.copytree(SHIPPED / "default", tmp_path / "strict") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"tip_threshold": 0.45', '"tip_threshold": 0.95'))
    assert rhexis.json("analyze", "videos/c.mp4", "--model", "strict")[0]["id"] not in second
    for options in (["--again"], ["--config", "wide.toml"], ["--surgeon", "B"], ["--model", "demo"]):
        assert rhexis.json("analyze", "videos/c.mp4", *options)[0]["id"] not in second
    assert len(table(tmp_path / "cases")) == 10


def test_a_file_that_was_analysed_while_it_was_being_copied_is_analysed_again_and_counts_once(rhexis, short_clip):
    with av.open(short_clip) as source, av.open(path := rhexis.folder / "a.avi", "w") as raw:
        stream = raw.add_stream("rawvideo", 15, width=256, height=192)
        for picture in source.decode(video=0):
            raw.mux(stream.encode(av.VideoFrame.from_ndarray(picture.to_ndarray(), "yuv420p")))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    (half,) = rhexis.json("analyze", path)
    path.write_bytes(whole)
    (finished,) = rhexis.json("analyze", path)
    assert half["frames"]["analysed"] < 40 and finished["frames"]["analysed"] == 66
    assert [one.header.id for one in gather((rhexis.folder / "cases").iterdir()).attempts] == [finished["id"]]


def test_a_case_that_an_earlier_release_finished_is_skipped_until_its_video_is_touched(rhexis, root, short_clip):
    video = shutil.copy(short_clip, rhexis.folder / "a.mp4")
    folder = shutil.copytree(root / "tests/stream/case/format-2", rhexis.folder / "cases/a")
    header = json.loads((folder / "case.json").read_text())
    started = datetime.fromtimestamp(video.stat().st_ctime + 5).astimezone().isoformat()
    (folder / "case.json").write_text(json.dumps(header | {"started": started}))
    picture, marks = {"crop": (0.0, 0.0, 1.0, 1.0), "masks": ()}, {"segments": (), "surgeon": None, "date": None}
    part = {"path": str(video.resolve()), "offset_s": 0.0, "content": "video-14b4756b"}
    made_of = "0.1.0", header["model"]["fingerprint"], header["measures"], picture, marks, part
    (folder / "order.txt").write_text(hashlib.sha256(repr(made_of).encode()).hexdigest())
    assert rhexis.json("analyze", video, "--model", "demo")[0]["id"] == header["id"]
    os.utime(video, (video.stat().st_ctime + 10,) * 2)
    assert rhexis.json("analyze", video, "--model", "demo")[0]["id"] != header["id"]


def test_a_new_version_of_the_engine_is_a_new_analysis(short_clip, tmp_path, monkeypatch):
    order = batch.Order("default", "", "cpu", None, load_settings().measures, tmp_path, again=False)
    before = order.digest(job := Job.of(short_clip, WHOLE_PICTURE))
    monkeypatch.setattr(batch, "ENGINE_VERSION", batch.ENGINE_VERSION + 1)
    assert order.digest(job) != before


def test_two_runs_on_one_folder_share_the_cases(rhexis, videos, tmp_path):
    runs = [rhexis.start("analyze", "videos", "--json") for _ in range(2)]
    first, second = ([json.loads(line)["id"] for line in run.communicate(timeout=120)[0].splitlines()] for run in runs)
    assert ([run.returncode for run in runs], len(first), first) == ([0, 0], 3, second)
    assert [row["folder"] for row in table(tmp_path / "cases")] == ["a", "b", "c"]


def test_a_worker_that_is_killed_fails_no_case(rhexis, videos, tmp_path, wait_until, log_file):
    process = rhexis.start("analyze", "videos", "--json")
    wait_until(lambda: any(tmp_path.glob("cases/.*.lock")))
    for child in psutil.Process(process.pid).children():
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    out, errors = process.communicate(timeout=120)
    assert (process.returncode, len(out.splitlines())) == (0, 3), errors
    assert [row["ended"] for row in table(tmp_path / "cases")] == ["complete"] * 3
    assert "A worker died" in log_file.read_text("utf-8")


def test_a_task_that_kills_every_worker_fails_alone():
    with local_processes(1) as workers:
        deadly, sound = workers.submit(os._exit, 1), workers.submit(abs, -3)
        assert (type(deadly.exception()), sound.result()) == (BrokenProcessPool, 3)


def test_a_file_of_the_tables_name_is_not_overwritten(rhexis, videos):
    (videos / "all-cases.csv").write_text("video\na.mp4")
    assert "Rhexis did not write it" in rhexis.refusal("analyze", "videos", "--out", "videos")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_that_is_stopped_leaves_no_process_and_no_half_case(rhexis, clip, tmp_path, wait_until, ending):
    for number in range(3):
        shutil.copy(clip, tmp_path / f"{number}.mp4")
    process = rhexis.start("analyze", ".", "--json")
    process.stdout.readline()
    children = psutil.Process(process.pid).children()
    os.kill(process.pid, ending)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    wait_until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in children))
    assert len(rhexis.json("analyze", ".")) == 3
    assert [row["ended"] for row in table(tmp_path / "cases")].count("complete") == 3


def test_a_cluster_finishes_the_batch_though_a_worker_is_killed(rhexis, clip, tmp_path, cluster):
    for number in range(5):
        shutil.copy(clip, tmp_path / f"{number}.mp4")
    process = rhexis.start("analyze", ".", "--model", "demo", "--scheduler", cluster.address, "--json")
    cluster.kill_a_busy_worker(after=lambda: any(tmp_path.glob("cases/*/case.json")))
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert [json.loads(line)["segments"] for line in out.splitlines()] == [analyze(clip, "demo")["segments"]] * 5
    rows = table(tmp_path / "cases")
    assert {(row["source"], row["ended"]) for row in rows} == {(f"{number}.mp4", "complete") for number in range(5)}


def test_a_scheduler_that_does_not_answer_is_refused(rhexis, clip, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "no Dask scheduler answers" in rhexis.refusal("analyze", clip, "--scheduler", address)


@pytest.mark.parametrize("decoder", ["cuda", "videotoolbox"])
def test_a_decoder_that_this_machine_lacks_is_refused(rhexis, clip, monkeypatch, decoder):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    if decoder == "videotoolbox" and psutil.MACOS:
        pytest.skip("a Mac has it")
    assert f"{decoder} decoder" in rhexis.refusal("analyze", clip, "--decoder", decoder)
