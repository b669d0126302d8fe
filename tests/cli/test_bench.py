def test_bench_runs_real_commands_and_gives_their_time_and_memory(rhexis):
    rows = rhexis.json("bench", "start")
    assert [row["what"] for row in rows] == ["--help", "detect", "analyze"]
    assert all(row["seconds"] > 0 for row in rows)
    assert rows[2]["peak_mb"] > 2 * rows[0]["peak_mb"]
    assert "expected start, files" in rhexis.refusal("bench", "everything")
