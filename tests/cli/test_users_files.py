"""No command destroys a file, also on a full disk, and none shows patient data to the machine's other users."""

import shutil
import stat
from pathlib import Path

import pytest

from rhexis.stream import analyze, open_case
from rhexis.stream.files.ownership import LEDGER


@pytest.fixture(scope="module")
def analysed(short_clip, tmp_path_factory):
    return Path(analyze(short_clip, out=tmp_path_factory.mktemp("cases"), surgeon="Trainee")["folder"])


@pytest.fixture
def case(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "cases/monday")


def words_of(command, video):
    return [video if word == "VIDEO" else word for word in command.split()]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        ("report cases/monday --out monday.html", "monday.mp4"),
        ("report cases/monday --out monday.html", "monday-track.csv"),
        ("trend cases --out residents.html", "residents.csv"),
        ("trend cases --out residents.html", "residents.html"),
        ("analyze VIDEO", "cases/all-cases.csv"),
        ("doctor --report notes.txt", "notes.txt"),
        ("doctor VIDEO --snapshot grid.png", "grid.png"),
        ("keys .", "monitor.key"),
    ],
)
def test_a_users_file_is_never_replaced(rhexis, case, short_clip, tmp_path, command, theirs):
    (tmp_path / theirs).write_text("folder,notes\nmonday,white cataract\n")
    before = snapshot(tmp_path)
    assert f"{theirs}: already exists" in rhexis.refusal(*words_of(command, short_clip))
    assert snapshot(tmp_path) == before


def test_results_are_renewed_until_somebody_changes_them(rhexis, case, tmp_path):
    rhexis.json("trend", "cases")
    rhexis.json("mark", case, "--surgeon", "Teacher")
    rhexis.json("trend", "cases")
    heading, row = (table := tmp_path / "reports/trend.csv").read_text("utf-8").splitlines()
    assert "Teacher" in row
    table.write_text(f"{heading},my notes\n{row},good\n", "utf-8")
    before = snapshot(tmp_path)
    assert "trend.csv: has been changed since Rhexis wrote it" in rhexis.refusal("trend", "cases")
    assert snapshot(tmp_path) == before


def test_the_results_of_a_release_without_a_ledger_are_renewed_and_a_copy_is_kept(rhexis, case, root, short_clip):
    released = root / "tests/eval/archive/released/all-cases.csv"
    shutil.copy(released, case.parent)
    result = rhexis.run("analyze", short_clip)
    assert (result.returncode, "a copy is kept as all-cases-earlier.csv" in result.stderr) == (0, True)
    assert (case.parent / "all-cases-earlier.csv").read_bytes() == released.read_bytes()
    assert "monday" in (case.parent / "all-cases.csv").read_text("utf-8")

    (first,) = rhexis.json("report", case, "--out", "debrief.html")
    (rhexis.folder / LEDGER).unlink()
    # Such a release had none of the last three columns.
    table = rhexis.folder / "debrief-measures.csv"
    table.write_bytes(table.read_bytes().replace(b",skill_duration,skill_motion,skill_combined", b""))
    assert first["overlay"] and rhexis.json("report", case, "--out", "debrief.html") == [first]


def test_marks_and_their_summary_change_together_or_not_at_all(rhexis, case, tmp_path):
    before = snapshot(tmp_path)
    result = rhexis.run_on_full_disk("mark", case, "--start", 1, "--end", 3, room_bytes=500)  # enough for the marks
    assert (result.returncode, "cannot be saved" in result.stderr) == (1, True)
    assert snapshot(tmp_path) == before
    assert rhexis.json("mark", case, "--start", 1, "--end", 3) == [open_case(case)]


@pytest.mark.parametrize("command", ["keys", "phantom p.mp4 --width 64 --height 64 --fps 1", "analyze VIDEO"])
def test_a_full_disk_leaves_nothing_that_blocks_the_rerun(rhexis, tmp_path, short_clip, command):
    result = rhexis.run_on_full_disk(*words_of(command, short_clip), room_bytes=100)
    assert (result.returncode, "cannot be saved" in result.stderr, snapshot(tmp_path)) == (1, True, {})
    assert rhexis.run(*words_of(command, short_clip)).returncode == 0


@pytest.mark.parametrize(("shared", "modes"), [("", {0o700, 0o600}), ("1", {0o755, 0o644})])
def test_cases_and_label_pictures_are_their_owners_alone_unless_shared(rhexis, short_clip, monkeypatch, shared, modes):
    monkeypatch.setenv("RHEXIS_SHARED", shared)
    shutil.copy(short_clip, copy := rhexis.folder / "copy.mp4")
    assert rhexis.run("analyze", short_clip, copy, umask=0o022).returncode == 0
    assert rhexis.run("mark", "cases/copy", "--surgeon", "Trainee", umask=0o022).returncode == 0
    assert "Open http" in rhexis.start("label", copy, "--frames", 1, "--no-browser", umask=0o022).stderr.readline()
    made = [path for path in rhexis.folder.rglob("[!.]*") if path != copy]
    assert {"frames.csv", "marks.json", "all-cases.csv", "labels.json"} < {path.name for path in made}
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == modes
