"""The log, --verbose, the exit status of a fault, and the bug report."""

import errno
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

URL = "rtsp://nurse:hunter2@127.0.0.1/scope;token=hunter2"


def test_version(rhexis):
    assert rhexis.run("--version").stdout == f"rhexis {version('rhexis')}\n"


def test_the_log_and_the_bug_report_tell_what_failed_and_name_nobody(rhexis, short_clip, tmp_path, log_file):
    shutil.copy(short_clip, tmp_path / "Jane Doe.mp4")
    (tmp_path / "John Roe.mp4").touch()
    assert rhexis.run("analyze", ".", "--surgeon", "Dr Poe").returncode == 2
    assert rhexis.run("live", "Jane Doe.mov", "--headless").returncode == 2
    assert rhexis.run("doctor", "John Roe.mp4", "--report", "bug.txt").returncode == 2
    report = (tmp_path / "bug.txt").read_text("utf-8")
    for told in ("`rhexis analyze` starts", "ended (complete)", "the file is empty", f"av=={version('av')}", "CPUExec"):
        assert told in report
    assert "the file is empty" in report.partition("## What stopped doctor")[2].partition("##")[0]
    for private in ("Jane", "Doe", "John", "Poe", str(tmp_path)):
        assert private not in report + log_file.read_text("utf-8")
    assert log_file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("arguments", [("--verbose", "analyze", "a.mp4"), ("analyze", "a.mp4", "--verbose")])
def test_verbose_prints_the_log_with_whole_tracebacks(rhexis, arguments):
    result = rhexis.run(*arguments, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Traceback" in result.stderr and "InputError: a.mp4: there is no such file" in result.stderr


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (f"OSError({errno.EIO}, 'Input/output error', 'Jane Doe.mp4')", 1),
        (f"OSError({errno.EMFILE}, 'Too many open files')", 1),
        (f"KeyError('Jane Doe at {URL}')", 1),
        (f"OSError({errno.EACCES}, 'Permission denied', 'Jane Doe.mp4')", 2),
    ],
)
def test_only_bad_input_is_called_bad_input(log_file, error, status):
    code = f"""
from rhexis.cli.main import app, main
@app.command()
def fail():
    raise {error}
main()
"""
    result = subprocess.run([sys.executable, "-c", code, "fail"], capture_output=True, text=True)
    assert (result.returncode, str(log_file) in result.stderr) == (status, status == 1)
    assert "Traceback" not in result.stderr and "hunter2" not in result.stderr
    assert "in fail" in log_file.read_text("utf-8")


@pytest.mark.parametrize(
    "command", ["mark URL", "report URL", "trend URL", "label URL", "keys a URL", "analyze a.mp4 --config=URL"]
)
def test_no_command_repeats_a_urls_secrets(rhexis, log_file, command):
    result = rhexis.run(*command.replace("URL", URL).split(), "--verbose")
    assert result.returncode == 2 and "127.0.0.1" in result.stderr
    assert "hunter2" not in result.stdout + result.stderr + log_file.read_text("utf-8")


def test_processes_share_one_log_that_rotates_and_hides_what_is_private(log_file):
    code = f"""
import logging, pathlib, rhexis.stream.log as log
log.MAX_LOG_BYTES, log.OLDER_LOGS, log.LOCK_WAIT_S = 4000, 20, 10
log.start_log()
for line in range(100):
    logging.getLogger("rhexis.test").info("%s %s %s", pathlib.Path("a/Jane Doe.mp4"), ValueError("Jane"), "{URL}")
"""
    for process in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]:
        assert process.wait() == 0
    files = [path for path in log_file.parent.iterdir() if path.suffix != ".lock"]
    lines = [line for path in files for line in path.read_text("utf-8").splitlines()]
    assert len(lines) == 200 and all(line.endswith(": <.mp4 file> ValueError rtsp://127.0.0.1/scope") for line in lines)
    assert all(path.stat().st_size <= 4000 and path.stat().st_mode & 0o077 == 0 for path in files)


def test_a_log_that_cannot_be_written_stops_nothing(rhexis, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RHEXIS_LOG", str(tmp_path / "file/rhexis.log"))
    result = rhexis.run("keys")
    assert (result.returncode, result.stderr) == (0, "")
