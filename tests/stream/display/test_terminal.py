from rich.console import Console

from rhexis.stream.bundle import open_bundle
from rhexis.stream.case.record import ModelRecord
from rhexis.stream.display import terminal
from rhexis.stream.live.orders import InferenceReport
from rhexis.stream.live.view import Figures, View


def shown(renderable):
    console = Console(width=100, color_system=None)
    with console.capture() as capture:
        console.print(renderable)
    return capture.get()


def test_the_dashboard_shows_the_newest_view_until_it_is_stale(monkeypatch):
    dashboard = terminal.Dashboard("[/bold] :eye: case.mp4", ModelRecord.of(open_bundle("demo")), None)
    assert "waiting" in shown(dashboard)

    figures = Figures(path_length_mm=41.26, skill={"attention": 0.81, "keypoints": 0.64})
    nothing_seen = {"limbus": None, "pupil": None, "tips": {}}
    counts = {"fps": 59.9, "latency_ms": 5, "analysed": 7, "dropped": 2}
    dashboard.show(View(case=1, time_s=61, size_wh=(4, 3), figures=figures, **nothing_seen, **counts).packed(b"\xff\n"))
    monkeypatch.setattr(terminal, "STALE_S", 60)
    text = shown(dashboard)
    for part in ("[/bold] :eye: case.mp4", "1:01", "41.3 mm", "0.81", "0.64", "2 dropped", "trained on simulation"):
        assert part in text

    dashboard.report = InferenceReport(health={"trouble": "the picture is frozen"}, unsaved="No space left on device")
    assert "frozen" in shown(dashboard) and "NOT BEING SAVED: No space" in shown(dashboard)
    assert "41.3" not in shown(dashboard)

    dashboard.report = InferenceReport()
    monkeypatch.setattr(terminal, "STALE_S", -1)
    assert "none is arriving" in shown(dashboard)
    assert "41.3" not in shown(dashboard)
