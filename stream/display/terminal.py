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
from ..live.wire import View

STALE_S = 0.9
MODEL_NAMES = {"attention": "video", "keypoints": "tip motion"}


def device_name(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider")


def validation_note(model: ModelRecord) -> str:
    figures = model.validation.get("phantom")
    if not isinstance(figures, dict) or "attention_auc" not in figures:
        return "These models have not been validated."
    aucs = ", ".join(f"{name} {figures[f'{key}_auc']:.2f}" for key, name in MODEL_NAMES.items())
    return f"AUC on {figures['cases']} unseen simulated cases: {aucs}."


class Dashboard:
    """A renderable that always shows the newest view."""

    def __init__(self, source: str, model: ModelRecord, url: str | None) -> None:
        self._source, self._model, self._url = source, model, url
        self.device = "loading"
        self._packed_view: bytes | None = None
        self._arrived_at = 0.0

    def show(self, packed_view: bytes) -> None:
        self._packed_view, self._arrived_at = packed_view, time.monotonic()

    def __rich__(self) -> RenderableType:
        rows: list[tuple[str, RenderableType]] = [("Picture", "waiting for the first frame")]
        if self._packed_view and time.monotonic() - self._arrived_at > STALE_S:
            rows = [("Picture", Text("none is arriving", "bold yellow"))]
        elif self._packed_view:
            view = View.unpack(self._packed_view)
            rolling = view.rolling
            rows = [
                ("Time", _clock(view.time_s)),
                ("In view", f"eye, {len(view.tips)} tip{'s' * (len(view.tips) != 1)}" if view.limbus else "no eye"),
                *_motion_rows(rolling.path_length_mm, rolling.speed_mm_s, rolling.tracked_fraction, rolling.unmeasured),
                *_skill_rows(rolling.skill, rolling.withheld),
                ("Frames", f"{view.analysed} analysed, {view.dropped} dropped"),
                ("Pace", f"{_figure(view.fps, '.1f')} fps, delay {view.latency_ms:.0f} ms"),
            ]
        rows += [_model_row(self._model, self.device), *([("Page", self._url)] if self._url else [])]
        return _panel(self._source, rows, "provisional figures · Ctrl-C ends the case")


def case_summary(case: Case) -> RenderableType:
    model, frames, latency = ModelRecord.model_validate(case["model"]), case["frames"], case["latency_ms"]
    rows: list[tuple[str, RenderableType]] = []
    for segment in case["segments"]:
        measures = segment["measures"]
        rows.append(("Time", f"{_clock(segment['start_s'])} to {_clock(segment['end_s'])}, {segment['kind']}"))
        rows += _motion_rows(
            measures["path_length_mm"], measures["mean_speed_mm_s"], measures["tracked_fraction"], measures["withheld"]
        )
        rows += _detail_rows(measures)
        rows += _skill_rows(segment["skill"], segment["withheld"])
        rows += [("", Text(validation_note(model), "dim"))] if segment["skill"] else []
    delay = f", delay {latency['p50']:.0f} ms (99% within {latency['p99']:.0f} ms)" if latency else ""
    rows += [
        ("Frames", f"{frames['analysed']} analysed, {frames['dropped']} dropped; {case['ended']}"),
        ("Pace", f"{_figure(case['fps'], '.1f')} fps{delay}"),
        _model_row(model, device_name(case["provider"])),
        ("Saved in", str(case["folder"])),
    ]
    return _panel(case["source"], rows, "not a medical device")


def _figure(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _clock(seconds: float) -> str:
    return f"{seconds // 60:.0f}:{int(seconds % 60):02}"


def _motion_rows(
    path_mm: float | None, speed_mm_s: float | None, tracked: float | None, unmeasured: str | None
) -> list[tuple[str, RenderableType]]:
    return [
        ("Path", Text(f"none: {unmeasured}", "yellow") if unmeasured else f"{_figure(path_mm, '.1f')} mm"),
        ("Speed", f"{_figure(speed_mm_s, '.1f')} mm/s"),
        ("Tip tracked", _figure(tracked, ".0%")),
    ]


def _detail_rows(measures: Measures) -> list[tuple[str, RenderableType]]:
    rows = [
        ("Movements", "movements", "{movements}, idle for {idle_s:.1f} s"),
        ("Smoothness", "smoothness", "{smoothness:.2f} of 1"),
        ("Exits", "exits", "{exits}, re-entries {reentries}"),
        ("Area", "area_mm2", "{area_mm2:.1f} mm²"),
        ("Off centre", "decentration_mm", "{decentration_mm:.1f} mm"),
    ]
    return [(name, text.format_map(measures)) for name, key, text in rows if measures.get(key) is not None]


def _skill_rows(skill: Mapping[str, Any] | None, withheld: str | None) -> list[tuple[str, RenderableType]]:
    if skill is None:
        return [("Skill", Text(f"no score: {withheld}" if withheld else "-", "yellow"))]
    bars = Table.grid(padding=(0, 1))
    for key, name in MODEL_NAMES.items():
        bar = ProgressBar(1, skill[key], width=24, complete_style="cyan", finished_style="cyan")
        bars.add_row(f"{skill[key]:.2f}", bar, f"from {name}")
    return [("P(expert)", bars)]


def _model_row(model: ModelRecord, device: str) -> tuple[str, RenderableType]:
    notice = [", ", (model.notice, "bold yellow")] if model.notice else []
    return "Model", Text.assemble(f"{model.name} on {device}", *notice)


def _panel(source: str, rows: list[tuple[str, RenderableType]], footnote: str) -> Panel:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in [("Source", source), *rows]:
        # As Text, since rich would read brackets in a file's name as markup.
        table.add_row(name, Text(value) if isinstance(value, str) else value)
    return Panel(table, title="Rhexis", title_align="left", subtitle=footnote, subtitle_align="right", width=88)
