import json


def test_a_cluster_gives_the_same_study_though_a_worker_is_killed(rhexis, squares, tmp_path, cluster):
    manifest = squares.manifest(tmp_path / "m.csv", squares.rows[:12], surgeon=None)
    config = squares.config(tmp_path / "c.toml", study={"folds": 3})
    here = squares.study(manifest, ["keypoints", "bow", "motion", "duration"], study={"folds": 3})
    options = "--method", "keypoints", "bow", "--config", config, "--scheduler", cluster.address, "--json"
    process = rhexis.start("evaluate", "m.csv", *options)
    cluster.kill_a_busy_worker(after=lambda: any(tmp_path.glob("rhexis-cache/*.npz")))
    out, errors = process.communicate(timeout=200)
    assert process.returncode == 0, errors
    assert [json.loads(line) for line in out.splitlines()] == [result.record() for result in here.values()]
