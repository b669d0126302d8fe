"""The terminal's dashboard and its closing summary."""

import time
from collections.abc import Mapping
from typing import Any

from rich.console import RenderableType
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..case.record import Case, ModelRecord
from ..engine.measures import Measures
from ..engine.scoring import MODEL_NAMES
from ..live.orders import InferenceReport
from ..live.view import View
from .score_labels import ROLLING_TITLE, score_title, validation_note

STALE_S = 0.75
_SPANS = {
    "unmarked": "unmarked",
    "ahead": "before the capsulorhexis",
    "running": "capsulorhexis{}",
    "ended": "the capsulorhexis took{}",
}

Rows = list[tuple[str, RenderableType]]


def device_name(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider")


def alarms(report: InferenceReport) -> list[str]:
    causes = {"THE CASE IS NOT BEING SAVED": report.unsaved, "The recording is failing": report.health.unrecorded}
    causes["This machine is too slow"] = "tips are sought on only some frames" if report.is_too_slow else None
    if report.health.is_skipping:
        causes["The picture is skipping ahead"] = "this machine decodes it too slowly; lower the source's size or rate"
    return [f"{what}: {cause}" for what, cause in causes.items() if cause]


class Dashboard:
    """A renderable that always shows the newest view and report."""

    def __init__(self, source: str, model: ModelRecord, url: str | None) -> None:
        self._source, self._model, self._url = source, model, url
        self.report = InferenceReport()
        self._packed_view: bytes | None = None
        self._arrived_at = 0.0

    def show(self, packed_view: bytes) -> None:
        self._packed_view, self._arrived_at = packed_view, time.monotonic()

    def __rich__(self) -> RenderableType:
        report, health = self.report, self.report.health
        rows: Rows = [("Picture", health.trouble or "waiting for the first frame")]
        view = View.unpack(self._packed_view) if self._packed_view else None
        if view and (health.trouble or time.monotonic() - self._arrived_at > STALE_S):
            rows = [("Picture", Text(health.trouble or "none is arriving", "bold yellow"))]
        elif view and view.is_late:
            rows = [("Picture", Text(f"it is {(view.latency_ms or 0) / 1000:.1f} s behind", "bold yellow"))]
        elif view:
            figures, delay = view.figures, _figure(view.latency_ms, ".0f")
            elapsed = "" if figures.elapsed_s is None else f" {_clock(figures.elapsed_s)}"
            title = score_title(self._model) if figures.span == "ended" else ROLLING_TITLE
            rows = [
                ("Time", f"{_clock(view.time_s)} in case {view.case}; " + _SPANS[figures.span].format(elapsed)),
                ("In view", f"eye, {len(view.tips)} tip{'s' * (len(view.tips) != 1)}" if view.limbus else "no eye"),
                *_motion_rows(figures.path_length_mm, figures.speed_mm_s, figures.tracked_fraction, figures.unmeasured),
                *_skill_rows(title, figures.skill, figures.withheld),
                ("Frames", f"{view.analysed} analysed, {view.dropped} dropped{', recording' * health.is_recording}"),
                ("Pace", f"{_figure(view.fps, '.1f')} of {_figure(health.source_fps, '.1f')} fps, delay {delay} ms"),
            ]
        rows += [("Alarm", Text(alarm, "bold black on yellow")) for alarm in alarms(report)]
        rows += [("Ended", "close the page, or press Ctrl-C")] if report.at_end else []
        rows += [_model_row(self._model, device_name(report.provider or "loading"))]
        rows += [("Page", self._url)] if self._url else []
        return _panel(self._source, rows, "provisional figures · Ctrl-C ends the case")


def case_summary(case: Case) -> RenderableType:
    model, frames, latency = ModelRecord.model_validate(case["model"]), case["frames"], case["latency_ms"]
    rows: Rows = []
    for segment in case["segments"]:
        measures, span = segment["measures"], f"{_clock(segment['start_s'])} to {_clock(segment['end_s'])}"
        rows.append(("Time", ", ".join(filter(None, [span, segment["kind"], segment["surgeon"], segment["date"]]))))
        rows += _motion_rows(
            measures["path_length_mm"], measures["mean_speed_mm_s"], measures["tracked_fraction"], measures["withheld"]
        )
        rows += _detail_rows(measures)
        rows += _skill_rows(score_title(model), segment["skill"], segment["withheld"])
        rows += [("", Text(validation_note(model), "dim"))] if segment["skill"] else []
        rows += [("", "")] * (len(case["segments"]) > 1)
    delay = f", delay {latency['p50']:.0f} ms (99% within {latency['p99']:.0f} ms)" if latency else ""
    rows += [
        ("Frames", f"{frames['analysed']} analysed, {frames['dropped']} dropped; {case['ended']}"),
        ("Pace", f"{_figure(case['fps'], '.1f')} fps{delay}"),
        _model_row(model, device_name(case["provider"])),
        ("Saved in", case["folder"] or "nowhere"),
    ]
    return _panel(case["source"], rows, "not a medical device")


def _figure(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _clock(seconds: float) -> str:
    return f"{seconds // 60:.0f}:{int(seconds % 60):02}"


def _motion_rows(
    path_mm: float | None, speed_mm_s: float | None, tracked: float | None, unmeasured: str | None
) -> Rows:
    return [
        ("Path", Text(f"none: {unmeasured}", "yellow") if unmeasured else f"{_figure(path_mm, '.1f')} mm"),
        ("Speed", f"{_figure(speed_mm_s, '.1f')} mm/s"),
        ("Tip tracked", _figure(tracked, ".0%")),
    ]


def _detail_rows(measures: Measures) -> Rows:
    rows = [
        ("Movements", "movements", "{movements}, idle for {idle_s:.1f} s"),
        ("Smoothness", "smoothness", "{smoothness:.2f} of 1"),
        ("Exits", "exits", "{exits}, re-entries {reentries}"),
        ("Area", "area_mm2", "{area_mm2:.1f} mm²"),
        ("Off centre", "decentration_mm", "{decentration_mm:.1f} mm"),
    ]
    return [(name, text.format_map(measures)) for name, key, text in rows if measures.get(key) is not None]


def _skill_rows(title: str, skill: Mapping[Any, float | None] | None, withheld: str | None) -> Rows:
    if skill is None:
        return [("Skill", Text(f"no score: {withheld}" if withheld else "-", "yellow"))]
    bars = Table.grid(padding=(0, 1))
    for key, name in MODEL_NAMES.items():
        if (score := skill.get(key)) is not None:
            bar = ProgressBar(1, score, width=24, complete_style="cyan", finished_style="cyan")
            bars.add_row(f"{score:.2f}", bar, f"from {name}")
    return [(title, bars), *([("", Text(f"one score only: {withheld}", "yellow"))] if withheld else [])]


def _model_row(model: ModelRecord, device: str) -> tuple[str, RenderableType]:
    notice = [", ", (model.notice, "bold yellow")] if model.notice else []
    return "Model", Text.assemble(f"{model.name} on {device}", *notice)


def _panel(source: str, rows: Rows, footnote: str) -> Panel:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in [("Source", source), *rows]:
        # As Text, since rich would read brackets in a file's name as markup.
        table.add_row(name, Text(value) if isinstance(value, str) else value)
    return Panel(table, title="Rhexis", title_align="left", subtitle=footnote, subtitle_align="right", width=88)
