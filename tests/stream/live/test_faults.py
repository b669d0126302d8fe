"""What goes wrong in an operating day, done to a real stream on loopback and to the real processes."""

import re
import struct
import time
from itertools import count, pairwise

import numpy as np
import psutil
import pytest
import zmq

from rhexis.eval.bench.camera import Camera, make_reel
from rhexis.eval.phantom.scene import Phantom
from rhexis.stream import open_case, read_frames
from rhexis.stream.case.footage import Footage
from rhexis.stream.case.reader import read_header
from rhexis.stream.case.tables import read_track

SHOWN_WITHIN_S, BACK_WITHIN_S = 1, 3
IN_FLIGHT_S = 0.3


class RtspCamera(Camera):
    """Sends its transport stream as RTP, inside the RTSP connection."""

    scheme = "rtsp"

    def greet(self, client):
        description = "v=0\r\ns=scope\r\nm=video 0 RTP/AVP 33\r\na=control:video\r\n"
        while request := client.recv(65536).decode():
            method, status, body = request.split()[0], "200 OK", ""
            headers = f"CSeq: {re.search(r'CSeq: ([0-9]+)', request)[1]}\r\nSession: 1\r\n"
            if method == "DESCRIBE":
                body = description
                headers += f"Content-Type: application/sdp\r\nContent-Length: {len(body)}\r\n"
            elif method == "SETUP" and "TCP" in request:
                headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            elif method == "SETUP":
                status = "461 Unsupported Transport"
            client.sendall(f"RTSP/1.0 {status}\r\n{headers}\r\n{body}".encode())
            if method == "PLAY":
                break
        serial = count()

        def send(chunk):
            for part in (chunk[at : at + 1316] for at in range(0, len(chunk), 1316)):
                client.sendall(struct.pack(">cBHBBHII", b"$", 0, 12 + len(part), 0x80, 33, next(serial), 0, 1) + part)

        return send


def assert_one_whole_case(running):
    (case,) = running.stop()
    analysed, dropped = running.accounted_frames()
    assert case["frames"] == {"captured": analysed + dropped, "analysed": analysed, "dropped": dropped}
    return case


@pytest.mark.parametrize("kind", [Camera, RtspCamera], ids=["http", "rtsp"])
def test_a_stream_that_stalls_hangs_up_or_forgets_us_comes_back_in_the_same_case(monitor, reel, wait_until, kind):
    with kind(reel, 30) as camera:
        running = monitor("live", camera.url.replace("://", "://nurse:hunter2@"))
        for stall_s in (0.3, 3):
            camera.reel = []
            wait_until(lambda: running.facts["trouble"], SHOWN_WITHIN_S)
            time.sleep(stall_s)
            camera.reel = reel
            wait_until(lambda: running.is_live, BACK_WITHIN_S)

        camera.accepts = False
        camera.hang_up()
        wait_until(lambda: running.facts["trouble"], SHOWN_WITHIN_S)
        before_s = running.view["time_s"]
        time.sleep(1.5)
        assert "hunter2" not in str(running.facts)
        camera.accepts = True
        wait_until(lambda: running.is_live, BACK_WITHIN_S)
        assert running.view["time_s"] > before_s + 1.5, "the time without a picture is part of the case"

        forgotten = camera.forget_clients()  # As after a camera's power cut: the old connection is never closed.
        wait_until(lambda: running.facts["trouble"], SHOWN_WITHIN_S)
        wait_until(lambda: running.is_live, BACK_WITHIN_S)
        case = assert_one_whole_case(running)
        for client in forgotten:
            client.close()
    assert "no frame was analysed for" in case["segments"][0]["measures"]["withheld"]
    assert "hunter2" not in running.errors + "".join(path.read_text() for path in running.folder.iterdir())


def test_a_frozen_or_black_picture_is_shown_as_such_and_is_not_measured(monitor, camera, reel, wait_until):
    still = Phantom(7, (320, 240)).render(5)
    running = monitor("live", camera.url)
    for trouble, picture in (("the picture is frozen", still), ("the picture is black", 0 * still)):
        camera.reel = make_reel([picture] * 90, 30)
        wait_until(lambda trouble=trouble: running.facts["trouble"] == trouble, SHOWN_WITHIN_S)
        analysed = running.view["analysed"]
        time.sleep(1.5)
        assert (running.facts["trouble"], running.view["analysed"]) == (trouble, analysed)
        camera.reel = reel
        wait_until(lambda: running.is_live, BACK_WITHIN_S)
    assert_one_whole_case(running)
    assert {"frozen", "black"} <= set((running.folder / "drops.csv").read_text().split())


def test_a_change_of_resolution_is_followed_and_recorded(monitor, camera, reel, wait_until):
    phantom = Phantom(7, (640, 360))
    wide = make_reel(map(phantom.render, phantom.times(30)[60:150]), 30)
    running = monitor("live", camera.url, "--record")
    for camera.reel, size_wh in ((wide, [640, 360]), (reel, [320, 240])):
        wait_until(lambda size_wh=size_wh: running.view["size_wh"] == size_wh and running.view["limbus"], BACK_WITHIN_S)
        time.sleep(0.5)
    assert_one_whole_case(running)
    track = read_track(running.folder)
    recorded = list(Footage.of_case(running.folder, read_header(running.folder)).frames())
    for time_s, width in zip(track.times_s, track.column("width"), strict=True):
        assert [frame.size_wh[0] for frame in recorded if abs(frame.time - time_s) < 0.0015] == [width]


@pytest.mark.parametrize("name", ["capture", "inference"])
def test_a_process_that_is_killed_or_frozen_is_replaced_and_the_case_goes_on(monitor, camera, wait_until, name):
    running = monitor("live", camera.url, "--record", "--surgeon", "Trainee")
    assert running.command("mark") is None
    for harm in (psutil.Process.kill, psutil.Process.suspend):
        harm(victim := running.child(name))
        if harm is psutil.Process.suspend:  # One that is killed can be back before there is anything to show.
            wait_until(lambda: running.facts["trouble"], SHOWN_WITHIN_S)
        wait_until(lambda victim=victim: running.is_gone(victim))
        time.sleep(IN_FLIGHT_S)
        wait_until(lambda: running.is_live, BACK_WITHIN_S - IN_FLIGHT_S)
        time.sleep(0.5)
    assert running.view["figures"]["span"] == "running"
    assert running.command("mark") is None
    (segment,) = assert_one_whole_case(running)["segments"]
    assert (segment["kind"], segment["surgeon"]) == ("capsulorhexis", "Trainee")
    assert f"the {name} process ended unexpectedly" in running.errors and f"the {name} process hung" in running.errors
    times_s = [frame.time for frame in Footage.of_case(running.folder, read_header(running.folder)).frames()]
    assert all(before < after for before, after in pairwise(times_s)) and times_s[-1] >= segment["end_s"] - 0.2


def test_the_case_goes_on_while_the_supervisor_is_frozen(monitor, camera, wait_until):
    running = monitor("live", camera.url)
    children, supervisor = running.children(), psutil.Process(running.process.pid)
    supervisor.suspend()
    time.sleep(2.5)
    supervisor.resume()
    wait_until(lambda: running.is_live, BACK_WITHIN_S)
    assert running.children() == children
    assert_one_whole_case(running)
    assert np.diff(read_track(running.folder).times_s).max() < 1


def test_after_kill_9_of_everything_the_case_and_its_recording_lack_at_most_a_second(monitor, camera, wait_until):
    running = monitor("live", camera.url, "--record")
    running.command("mark")
    wait_until(lambda: running.view["time_s"] > 3)
    running.command("mark")
    wait_until(lambda: running.view["time_s"] > 3.9)
    everything = [psutil.Process(running.process.pid), *running.children()]
    for harm in (psutil.Process.suspend, psutil.Process.kill):
        for process in everything:
            harm(process)
    wait_until(lambda: all(map(running.is_gone, everything)))
    case, last_s = open_case(running.folder), running.view["time_s"]
    assert case["ended"] == "cut off" and case["segments"][0]["measures"]["path_length_mm"]
    assert read_track(running.folder).times_s[-1] >= last_s - 1e-6
    assert list(read_frames(running.folder / "recording-0.mkv"))[-1].time > last_s - 1


def test_a_full_disk_stops_the_saving_loudly_and_not_the_display(monitor, camera, wait_until):
    running = monitor("live", camera.url, "--record")
    room = psutil.RLIM_INFINITY
    for child in running.children():
        child.rlimit(psutil.RLIMIT_FSIZE, (1000, room))
    wait_until(lambda: len(running.facts["alarms"]) == 2)
    assert running.facts["alarms"][0].startswith("THE CASE IS NOT BEING SAVED")
    analysed = running.view["analysed"]
    wait_until(lambda: running.view["analysed"] > analysed + 45 and running.view["figures"]["path_length_mm"])

    for child in running.children():
        child.rlimit(psutil.RLIMIT_FSIZE, (room, room))
    wait_until(lambda: running.facts["alarms"] == [])
    assert assert_one_whole_case(running)["frames"]["analysed"] > analysed + 45
    assert "NOT BEING SAVED" in running.errors


def test_other_users_of_the_machine_get_no_picture_from_a_socket_or_a_file(monitor, camera, wait_until):
    running = monitor("live", camera.url, "--record")
    (listening,) = (one for one in running.child("inference").net_connections() if one.status == psutil.CONN_LISTEN)
    with zmq.Context() as context, context.socket(zmq.SUB) as stranger:
        stranger.linger = 0
        stranger.subscribe(b"")
        stranger.connect(f"tcp://127.0.0.1:{listening.laddr.port}")
        analysed = running.view["analysed"]
        wait_until(lambda: running.view["analysed"] > analysed + 20)
        assert not stranger.poll(0)
    made = [running.cases, *running.cases.rglob("*")]
    assert "recording-0.mkv" in [path.name for path in made]
    assert {path.stat().st_mode & 0o077 for path in made} == {0}


def test_a_case_that_ends_unsaved_says_so_and_fails(monitor, camera, wait_until):
    running = monitor("live", camera.url)
    running.child("inference").rlimit(psutil.RLIMIT_FSIZE, (10, 10))
    time.sleep(1.5)
    (case,) = running.stop(status=1)
    assert "could not be saved" in case["ended"] and case["segments"][0]["measures"]["path_length_mm"] is None
    assert "the case cannot be saved" in running.errors


def test_a_source_that_is_not_there_yet_is_refused_or_with_wait_awaited(rhexis, monitor, camera, wait_until):
    camera.accepts = False
    assert "cannot be opened" in rhexis.refusal("live", camera.url, "--headless")
    running = monitor("live", camera.url, "--wait", awaits_picture=False)
    wait_until(lambda: "cannot be opened" in (running.facts.get("trouble") or ""))
    assert "no picture yet" in running.command("mark")
    camera.accepts = True
    wait_until(lambda: running.is_live, BACK_WITHIN_S)
