"""Whole or not at all, one writer at a time, and never over somebody else's file."""

import os
import stat
import subprocess
import sys
import threading

import numpy as np
import pytest

from rhexis.stream import InputError
from rhexis.stream.files import check_replaceable, locked, replacing, write_output, write_whole, writing_outputs
from rhexis.stream.files.ownership import LEDGER


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != LEDGER}


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("new", [b"x", b"longer than the old"])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_saved_file_keeps_its_links_its_permissions_and_its_neighbours(tmp_path, link, new, mode):
    (real := tmp_path / "real.csv").write_bytes(b"old rows")
    real.chmod(mode)
    link(real, tmp_path / "manifest.csv")
    (tmp_path / "manifest.csv.partial").write_bytes(b"mine")
    write_whole(tmp_path / "manifest.csv", new)
    assert contents(tmp_path) == {"real.csv": new, "manifest.csv": new, "manifest.csv.partial": b"mine"}
    assert (real.samefile(tmp_path / "manifest.csv"), mode_of(real)) == (True, mode)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_saved_file_keeps_its_owner(tmp_path):
    (path := tmp_path / "manifest.csv").write_bytes(b"old")
    os.chown(path, 1234, 5678)
    write_whole(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_bytes()) == (1234, 5678, b"new")


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "manifest.csv").write_bytes(b"final")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_whole(path, b"new")
    assert contents(tmp_path) == {"manifest.csv": b"final"}


@pytest.mark.parametrize("writing", [replacing, writing_outputs])
def test_of_several_files_none_changes_unless_all_can(tmp_path, writing):
    write_output(tmp_path / "a", b"old")
    with pytest.raises(InputError, match="No space left"), writing(tmp_path / "a", tmp_path / "b") as (first, _):
        first.write_bytes(b"new")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {"a": b"old"}


@pytest.mark.parametrize("seed", range(8))
def test_whatever_people_do_in_a_folder_only_rhexis_own_unchanged_files_are_replaced(tmp_path, seed):
    rng, folder, written = np.random.default_rng(seed), tmp_path / "0", {}
    folder.mkdir()
    for step in range(1, 40):
        path, content = folder / rng.choice(["a.csv", "b.csv", "c.html"]), rng.bytes(8)
        match rng.choice(["rhexis", "rhexis", "person", "delete", "copy", "move the folder"]):
            case "rhexis" if path.exists() and path.read_bytes() not in written.get(path.name, ()):
                before = contents(folder)
                with pytest.raises(InputError, match=r"did not write it|has been changed"):
                    write_output(path, content)
                assert contents(folder) == before
            case "rhexis":
                written[path.name] = [content, *([path.read_bytes()] if path.exists() else [])]
                write_output(path, content)
                assert path.read_bytes() == content
            case "person":
                path.write_bytes(content)
            case "delete":
                path.unlink(missing_ok=True)
            case "copy" if (folder / "a.csv").exists():
                path.write_bytes((folder / "a.csv").read_bytes())
            case "move the folder":
                folder = folder.rename(tmp_path / str(step))


def test_a_file_that_appears_while_the_result_is_being_made_is_kept(tmp_path):
    with pytest.raises(InputError, match="did not write it"), writing_outputs(tmp_path / "a.mp4") as (draft,):
        draft.write_bytes(b"overlay")
        (tmp_path / "a.mp4").write_bytes(b"surgery")
    assert contents(tmp_path) == {"a.mp4": b"surgery"}


def test_a_damaged_ledger_vouches_for_nothing_and_an_empty_file_blocks_nothing(tmp_path):
    write_output(tmp_path / "a.csv", b"rows")
    (tmp_path / LEDGER).write_text("[1")
    with pytest.raises(InputError, match="did not write it"):
        check_replaceable(tmp_path / "a.csv")
    (tmp_path / "capture.key").touch()
    write_output(tmp_path / "capture.key", b"key", only_new=True, mode=0o600)
    assert (contents(tmp_path), mode_of(tmp_path / "capture.key")) == ({"a.csv": b"rows", "capture.key": b"key"}, 0o600)


def test_a_lock_waits_for_another_process_and_is_free_once_that_is_killed(tmp_path):
    hold = "with locked(Path(sys.argv[1])): print(flush=True); input()"
    code = f"import sys; from pathlib import Path; from rhexis.stream.files import locked\n{hold}"
    (tmp_path / "link.csv").symlink_to("real.csv")
    pipes, got_it = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}, threading.Event()

    def take():
        with locked(tmp_path / "real.csv"):
            got_it.set()

    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "link.csv"], **pipes) as holder:
        holder.stdout.readline()
        (waiter := threading.Thread(target=take)).start()
        assert not got_it.wait(0.3)
        holder.kill()
        waiter.join(10)
    assert got_it.is_set() and [path.name for path in tmp_path.iterdir()] == ["link.csv"]
