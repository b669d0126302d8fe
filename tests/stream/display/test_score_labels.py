"""Every screen and file says when a model is unproven, and calls a probability only what was calibrated as one."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from rich.console import Console
from rich.progress import Progress

from rhexis.configs import WHOLE_PICTURE
from rhexis.eval.archive.case_table import write_case_table
from rhexis.eval.debrief.attempts import gather
from rhexis.eval.debrief.report import Debrief
from rhexis.eval.debrief.trend import write_trend
from rhexis.stream import analyze, open_case
from rhexis.stream.display.terminal import case_summary

STREAM = Path(__file__).parents[1]
UNPROVEN = "unproven model"


def rows(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def outputs_of(folder, out):
    """The terminal's summary, the debrief and the trend as text, and the first row of each table."""
    console = Console(width=200, color_system=None)
    with console.capture() as terminal:
        console.print(case_summary(open_case(folder)))
    debrief = Debrief(out, [], [], WHOLE_PICTURE, None, False, False).write(folder, [], Progress(disable=True))
    trend = write_trend(gather([folder]), None, [], out)
    texts = [terminal.get(), *(Path(written["report"]).read_text("utf-8") for written in (debrief, trend))]
    tables = debrief["measures"], trend["csv"], write_case_table(folder.parent, [])
    return texts, [rows(table)[0] for table in tables]


def test_a_bundle_that_passed_only_an_earlier_gate_is_unproven_everywhere(short_clip, tmp_path):
    case = analyze(short_clip, STREAM / "bundle/format-3", start_s=0.5, end_s=4.2, out=tmp_path / "cases")
    texts, tables = outputs_of(Path(case["folder"]), tmp_path / "reports")
    for text in texts:
        assert UNPROVEN in text
        assert not any(claim in text for claim in ("P(expert)", "probability", "0.64 to 1.00"))
    records = [case["model"], *tables, *rows(Path(case["folder"], "clips.csv"))]
    assert {record["notice"] for record in records} == {UNPROVEN}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_case_that_such_a_bundle_scored_earlier_is_labelled_when_it_is_opened(version, tmp_path):
    folder = shutil.copytree(STREAM / f"case/format-{version}", tmp_path / "case")
    assert open_case(folder)["model"]["notice"] == "trained on simulation"
    for path in (folder / "case.json", folder / "summary.json"):
        record = json.loads(path.read_text())
        record["model"]["notice"] = None
        path.write_text(json.dumps(record))
    assert open_case(folder)["model"]["notice"] == UNPROVEN
    assert gather([folder]).attempts[0].record["notice"] == UNPROVEN

    if version < 3:
        (folder / "clips.csv").write_text("start_s,end_s,expert,withheld,notice\n")
        assert open_case(folder)["model"]["notice"] is None


def test_a_proven_score_of_a_whole_segment_is_a_probability(short_clip, duration_bundle, tmp_path):
    case = analyze(short_clip, duration_bundle, start_s=1, end_s=2.5, out=tmp_path / "cases")
    (terminal, debrief, trend), tables = outputs_of(Path(case["folder"]), tmp_path / "reports")
    assert "P(expert)" in terminal and "from duration" in terminal
    assert "probability that the surgeon is an expert" in debrief
    assert "Score from duration" in debrief and "Score from duration" in trend
    assert "Score from video" not in debrief + trend and "unproven" not in terminal + debrief + trend
    assert [(row["skill_duration"], row["notice"]) for row in tables] == [("0.8", "")] * 3


def test_the_monitor_gives_a_duration_score_only_once_the_capsulorhexis_has_ended(
    page, rhexis, short_clip, duration_bundle
):
    options = "--model", duration_bundle, "--start", 1, "--end", 2.5, "--speed", 0.4
    page.goto(rhexis.serve("replay", short_clip, *options)[1])
    expect(page.locator("#withheld")).to_contain_text("when the capsulorhexis has ended", timeout=60_000)
    expect(page.locator("#scores")).to_have_text("From duration 0.80", use_inner_text=True, timeout=60_000)
    expect(page.locator("#score-title")).to_have_text("P(expert)")
