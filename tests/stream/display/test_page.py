import json
import re
import shutil

import psutil
import pytest
from playwright.sync_api import expect

COUNT_TRAIL_PIXELS = """canvas => {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return pixels.filter((red, at) => at % 4 === 0 && pixels[at + 2] > 180 && pixels[at + 2] > red + 60).length;
}"""


def test_the_page_shows_the_case_as_it_runs_and_ends_on_the_stored_numbers(page, rhexis, clip, tmp_path):
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    video = shutil.copy(clip, tmp_path / "<img src=x onerror=alert(1)>.mp4")
    monitor, url = rhexis.serve("replay", video, "--model", "demo", "--json")
    page.goto(url)

    expect(page.locator("#inset")).to_be_visible(timeout=30_000)
    expect(page.locator("#scores")).to_be_visible()
    expect(page.locator("#notice")).to_have_text("trained on simulation")
    expect(page.locator("#score-title")).to_have_text("Rolling score")
    expect(page.locator("#source")).to_have_text(video.name)
    for canvas in ("#video", "#attention-map", "#history"):
        page.wait_for_function(f"() => ({COUNT_TRAIL_PIXELS})(document.querySelector('{canvas}')) > 10")

    (segment,) = json.loads(monitor.communicate(timeout=60)[0])["segments"]
    expect(page.locator("#state")).to_have_text("Ended")
    assert float(page.inner_text("#path")) == pytest.approx(segment["measures"]["path_length_mm"], abs=0.051)
    expect(page.locator("#score-title")).to_have_text("Score")
    for model, expert in segment["skill"].items():
        assert float(page.inner_text(f"#{model}")) == pytest.approx(expert, abs=0.0051)
    assert faults == []


def test_the_page_says_why_there_is_no_score_and_when_it_is_stale(page, rhexis, clip):
    monitor, url = rhexis.serve("replay", clip, "--speed", "0.3")
    page.goto(url)
    expect(page.locator("#withheld")).to_contain_text("no skill model", timeout=30_000)
    expect(page.locator("#scores")).to_be_hidden()
    supervisor = psutil.Process(monitor.pid)
    supervisor.suspend()
    try:
        expect(page.locator("#state")).to_have_text("The monitor does not answer")
    finally:
        supervisor.resume()
    expect(page.locator("#state")).to_have_text("Replay")
    monitor.kill()
    expect(page.locator("#state")).to_have_text("The monitor has stopped")


def test_a_live_day_from_the_pedal_and_the_page(page, rhexis, camera, reel):
    name, requested = '<b onclick="x">=Zoë</b>', set()
    page.on("request", lambda request: requested.add(request.url))
    page.set_viewport_size({"width": 1920, "height": 1080})
    monitor, url = rhexis.serve("live", camera.url, "--model", "demo", "--json")
    page.goto(url)
    expect(page.locator("#state")).to_have_text("Live", timeout=30_000)
    expect(page.locator("#health")).to_contain_text(re.compile(r"source \d+\.\d fps.*delay \d+ ms.*CPU"))
    assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('#path')).fontSize)") >= 80

    page.click("#edit")
    page.fill("#defaults [name=surgeon]", name)
    expect(page.locator("#unfocused")).to_contain_text("type into the field")
    page.keyboard.press("Enter")
    expect(page.locator("#whose")).to_contain_text(name)
    expect(page.locator("#unfocused")).to_be_hidden()
    page.keyboard.down("b")
    expect(page.locator("#time")).to_have_text("0:01")
    page.keyboard.down("b")  # The pedal is held, and repeats.
    page.keyboard.up("b")
    expect(page.locator("#time")).to_have_text("0:02")
    page.click("#hand_over")
    page.locator("#segments [name=surgeon]").nth(1).fill("Teacher")
    page.keyboard.press("Enter")
    expect(page.locator("#time")).to_have_text("0:01")
    page.keyboard.press("Space")
    expect(page.locator("#span")).to_have_text("■ Capsulorhexis")
    expect(page.locator("#segments output").nth(1)).to_contain_text("mm")

    page.keyboard.press("s")
    expect(page.locator("#skill")).to_be_hidden()
    page.reload()
    expect(page.locator("#span")).to_have_text("■ Capsulorhexis")
    expect(page.locator("#skill")).to_be_hidden()

    camera.reel = []
    expect(page.locator("#trouble")).to_contain_text("No picture is arriving", timeout=1000)
    assert not re.search(r"\d", page.inner_text("#motion"))
    camera.reel = reel
    expect(page.locator("#state")).to_have_text("Live")
    page.keyboard.press("n")
    expect(page.locator("#whose")).to_have_text("Case 2 · surgeon not named")
    assert [segment["surgeon"] for segment in json.loads(monitor.stdout.readline())["segments"]] == [name, "Teacher"]
    assert all(address.startswith(url.partition("?")[0]) for address in requested)


def test_the_page_holds_a_wake_lock_and_says_when_it_has_lost_the_focus(page, rhexis, camera):
    # A headless browser has no screen, and always has the focus.
    page.add_init_script("navigator.wakeLock.request = async (kind) => (window.lock = { kind, released: false })")
    page.goto(rhexis.serve("live", camera.url)[1])
    assert page.evaluate("lock.kind") == "screen"
    expect(page.locator("#unfocused")).to_be_hidden()
    page.evaluate("void (document.hasFocus = () => false)")
    expect(page.locator("#unfocused")).to_contain_text("Keyboard focus lost")


def test_a_replay_is_paused_stepped_sought_and_marked_from_the_page(page, rhexis, clip):
    monitor, url = rhexis.serve("replay", clip, "--speed", "0.5", "--json")
    page.goto(url)
    expect(page.locator("#state")).to_have_text("Replay", timeout=30_000)
    page.keyboard.press("Space")
    expect(page.locator("#state")).to_have_text("Paused")
    position = page.locator("#position")
    for time_s in (6, 2):
        page.fill("#seek", str(time_s))
        expect(position).to_have_text(f"0:0{time_s}.00 / 0:09")
    page.keyboard.press(".")
    expect(position).to_contain_text("0:02.03")
    page.click("#back")
    expect(position).to_contain_text("0:02.00")
    page.keyboard.press("m")
    page.keyboard.press("ArrowRight")
    expect(position).to_contain_text("0:07.00")
    page.click("#mark")
    expect(page.locator("#time")).to_have_text("0:05")

    page.click("#edit")
    page.fill("#segments [name=start_s]", "soon")
    page.keyboard.press("Enter")
    expect(page.locator("#refusal")).to_contain_text("not a time")
    page.fill("#segments [name=start_s]", "1")
    page.keyboard.press("Enter")
    expect(page.locator("#time")).to_have_text("0:06")
    page.select_option("#pace", "")
    page.click("#play")
    expect(page.locator("#state")).to_have_text("Ended")
    path_mm = float(page.inner_text("#path"))
    page.close()
    (segment,) = json.loads(monitor.communicate(timeout=30)[0])["segments"]
    assert (segment["start_s"], segment["end_s"]) == (1, 7)
    assert path_mm == pytest.approx(segment["measures"]["path_length_mm"], abs=0.051)


def test_a_tablet_that_has_the_token_sees_and_marks(page, rhexis, camera):
    _, url = rhexis.serve("live", camera.url, "--host", "0.0.0.0")
    url = re.sub("//[^:]+", "//127.0.0.1", url)
    page.set_viewport_size({"width": 820, "height": 1180})
    assert page.goto(url.partition("?")[0]).status == 403
    page.goto(url)
    expect(page.locator("#state")).to_have_text("Live", timeout=30_000)
    page.click("#mark")
    expect(page.locator("#mark")).to_contain_text("End capsulorhexis")
    assert page.evaluate("document.body.scrollWidth <= innerWidth && document.body.scrollHeight <= innerHeight")
