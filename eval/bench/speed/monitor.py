"""`live` and `replay`, with and without a browser on the same cores."""

import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec

import numpy as np

from ....stream.case.tables import read_clips
from ....stream.engine.scoring import HOLES
from ..camera import Camera, make_reel
from .inputs import FPS, pictures, video
from .rig import Rig, Row, Timing, page_of

# The page says "painted" once it has drawn a view, and the browser shows that at its next frame.
PAINT_TIMER = """
window.delays = [];
const [parse, send] = [JSON.parse, WebSocket.prototype.send];
let view;
JSON.parse = (text) => { const value = parse(text); if ("published_at" in value) view = value; return value; };
WebSocket.prototype.send = function (text) {
  const { published_at, latency_ms } = view;
  requestAnimationFrame(() => setTimeout(() => delays.push(Date.now() - 1000 * published_at + latency_ms)));
  send.call(this, text);
};
"""


def monitor(rig: Rig) -> Iterator[Row]:
    yield watched(rig, "480p")
    if find_spec("playwright") and shutil.which("chromium"):
        yield watched(rig, "480p", with_browser=True)
    if not rig.is_quick:
        yield watched(rig, "1080p")
    for name, speed in [("480p", "max")] + [("480p", "1"), ("1080p", "1"), ("1080i", "1")] * (not rig.is_quick):
        options = "--model", "demo", "--device", rig.device, "--speed", speed, "--no-browser", "--json"
        yield _row(rig.rhexis("replay", video(rig, name), *options), f"replay --speed {speed}", f"{name}, 10 s")


def watched(rig: Rig, name: str, model: object = "demo", with_browser: bool = False) -> Row:
    seconds, paints = 12 if rig.is_quick else 40, {}
    reel = make_reel(pictures(name, 10), round(FPS))
    with _browser() if with_browser else nullcontext() as show, Camera(reel, float(FPS)) as camera:

        def watch(process: subprocess.Popen[str]) -> None:
            url = page_of(process)
            paints.update(show(url, seconds) if show else time.sleep(seconds) or {})
            camera.hang_up()

        options = "--model", model, "--device", rig.device, "--no-reconnect", "--no-browser", "--json"
        timing = rig.rhexis("live", camera.url, *options, meanwhile=watch)
    row = _row(timing, "live, with Chromium" if with_browser else "live", f"{name} over HTTP, {seconds} s") | paints
    clips = read_clips(rig.scratch / timing.records[0]["folder"])
    return row | {"clips": len(clips), "clips_with_holes": sum(clip.withheld == HOLES for clip in clips)}


@contextmanager
def _browser() -> Iterator[Callable[[str, float], Row]]:
    """It is open before the monitor starts. Gives what shows a page for so many seconds."""
    from playwright.sync_api import sync_playwright

    def show(url: str, seconds: float) -> Row:
        page.goto(url)
        page.wait_for_timeout(1000 * seconds)
        middle, high = np.percentile(delays_ms := page.evaluate("delays"), [50, 99]).round().tolist()
        return {"paints": len(delays_ms), "paint_p50_ms": middle, "paint_p99_ms": high}

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(PAINT_TIMER)
        page.wait_for_timeout(3000)
        yield show


def _row(timing: Timing, what: str, given: str) -> Row:
    (case,) = timing.records
    delays = {f"{name}_ms": value for name, value in case["latency_ms"].items()}
    dropped = round(100 * case["frames"]["dropped"] / case["frames"]["captured"], 2)
    return timing.row(what, given, fps=case["fps"], dropped_percent=dropped, **delays)
