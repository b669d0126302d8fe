import asyncio
import json
import shutil

import aiohttp
import psutil
import pytest
from playwright.sync_api import expect

from rhexis.stream import InputError
from rhexis.stream.display.server import PageServer

COUNT_TRAIL_PIXELS = """canvas => {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return pixels.filter((red, at) => at % 4 === 0 && pixels[at + 2] > 180 && pixels[at + 2] > red + 60).length;
}"""


def visit(page, monitor):
    page.goto(monitor.stderr.readline().split()[-1])


def test_the_page_shows_the_case_as_it_runs_and_ends_on_the_stored_numbers(page, rhexis, clip, tmp_path):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    video = shutil.copy(clip, tmp_path / "<img src=x onerror=alert(1)>.mp4")
    monitor = rhexis.start("replay", video, "--model", "demo", "--no-browser", "--json")
    visit(page, monitor)

    expect(page.locator("#inset")).to_be_visible(timeout=30_000)
    expect(page.locator("#scores")).to_be_visible()
    expect(page.locator("#notice")).to_have_text("trained on simulation")
    expect(page.locator("#source")).to_have_text(video.name)
    for canvas in ("#video", "#attention-map"):
        page.wait_for_function(f"() => ({COUNT_TRAIL_PIXELS})(document.querySelector('{canvas}')) > 10")

    (segment,) = json.loads(monitor.communicate(timeout=60)[0])["segments"]
    expect(page.locator("#state")).to_have_text("Ended")
    assert float(page.inner_text("#path")) == pytest.approx(segment["measures"]["path_length_mm"], abs=0.051)
    for model, expert in segment["skill"].items():
        assert float(page.inner_text(f"#{model}")) == pytest.approx(expert, abs=0.0051)
    assert faults == []


def test_the_page_says_why_there_is_no_score_and_when_it_is_stale(page, rhexis, clip):
    monitor = rhexis.start("replay", clip, "--no-browser", "--speed", "0.3")
    visit(page, monitor)
    expect(page.locator("#withheld")).to_contain_text("no skill model", timeout=30_000)
    expect(page.locator("#scores")).to_be_hidden()
    capture = psutil.Process(monitor.pid).children()[0]
    capture.suspend()
    try:
        expect(page.locator("#state")).to_have_text("No picture is arriving")
    finally:
        capture.resume()
    expect(page.locator("#state")).to_have_text("Replay")
    monitor.kill()
    expect(page.locator("#state")).to_have_text("The monitor has stopped")


@pytest.mark.parametrize("path", ["", "views"])
@pytest.mark.parametrize("headers", [{"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}])
def test_other_sites_get_nothing(path, headers):
    async def status(url):
        async with aiohttp.ClientSession() as client, client.get(url, headers=headers) as response:
            return response.status

    with PageServer() as server:
        assert asyncio.run(status(server.url + path)) == 403


def test_a_slow_browser_skips_to_the_newest_view():
    async def watch(server):
        async with aiohttp.ClientSession() as client, client.ws_connect(server.url + "views") as feed:
            server.show(b"first")
            assert await feed.receive_json() == {}
            assert await feed.receive_bytes() == b"first"
            for view in (b"second", b"third"):
                server.show(view)
                await asyncio.sleep(0.05)
            await feed.send_str("painted")
            assert await feed.receive_bytes() == b"third"

    with PageServer() as server:
        asyncio.run(watch(server))


def test_a_port_in_use_is_refused():
    with PageServer() as server, pytest.raises(InputError, match="in use"):
        PageServer(int(server.url.rstrip("/").rsplit(":", 1)[1]))
