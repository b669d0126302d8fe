"""With no source named, `live --wait` and `capture` wait for a device. A stand-in lists the devices."""

import signal
import subprocess
import sys

import pytest

# The command line, on a machine whose devices are the lines of a file.
PROGRAM = """
from pathlib import Path
from rhexis.cli.main import main
from rhexis.stream.video import devices

devices.list_devices = lambda: [devices.Device(0, name, name) for name in Path("devices").read_text().splitlines()]
main()
"""
LIVE = "live", "--wait", "--no-browser"
CAPTURE = "capture", "--keys", "keys/capture.key", "--listen", "127.0.0.1:0"


@pytest.fixture
def start(rhexis, tmp_path):
    def start_without_devices(*arguments):
        if arguments == CAPTURE:
            assert rhexis.run("keys").returncode == 0
        (tmp_path / "devices").touch()
        command = [sys.executable, "-c", PROGRAM, *arguments]
        rhexis.started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True))
        return rhexis.started[-1]

    return start_without_devices


@pytest.mark.parametrize(("command", "next_line"), [(LIVE, "http://127.0.0.1"), (CAPTURE, "waiting for a monitor")])
def test_the_command_starts_once_a_device_is_plugged_in(start, tmp_path, command, next_line):
    process = start(*command)
    assert process.stderr.readline().startswith("Waiting for a capture device.")
    (tmp_path / "devices").write_text("Stand-in camera")
    assert next_line in process.stderr.readline()


def test_ctrl_c_ends_the_wait_quietly(start):
    process = start(*LIVE)
    assert process.stderr.readline().startswith("Waiting for a capture device.")
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("live",), "Found: no capture device"),
        (("capture", "--keys", "missing.key", "--listen", "127.0.0.1:0"), "expected the file capture.key"),
    ],
)
def test_what_cannot_start_is_refused_without_waiting(start, command, cause):
    process = start(*command)
    (message,) = process.communicate(timeout=30)[1].splitlines()
    assert (process.returncode, cause in message) == (2, True), message
