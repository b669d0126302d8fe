"""The choice of a device and its mode. No real device is at hand, so FFmpeg's test source stands in for a dongle."""

import av
import pytest

from rhexis.configs import CaptureSettings
from rhexis.stream.video import devices
from rhexis.stream.video.refusal import Refusal


@pytest.fixture
def opened(monkeypatch):
    found = [devices.Device(0, "Webcam", "first"), devices.Device(2, "USB Video: USB Video", "second")]
    monkeypatch.setattr(devices, "list_devices", lambda: found)

    def choose(system, rates_hz, source="usb video", **mode):
        """The address and options that were opened last, and the rate that they gave."""
        asked = []

        def dongle(address, _, options):
            fastest_hz, wanted_hz = rates_hz[options.get("input_format")], float(options.get("framerate", 1000))
            if system != "v4l2" and wanted_hz > fastest_hz:
                raise Refusal("it cannot be opened")
            asked.append((address, options))
            container = av.open(f"testsrc=rate={min(fastest_hz, wanted_hz)}", format="lavfi")
            if "input_format" in options:
                monkeypatch.setattr(devices, "_COMPRESSED", ())  # The stand-in gives raw pictures whatever is asked.
            return container

        monkeypatch.setattr(devices, "SYSTEM", system)
        with devices.open_device(source, CaptureSettings(**mode), dongle) as container:
            return *asked[-1], container.streams.video[0].average_rate

    return choose


def test_a_dongle_that_starts_raw_and_slow_is_asked_for_mjpeg(opened):
    assert opened("v4l2", {None: 5, "mjpeg": 30}) == ("second", {"framerate": "60", "input_format": "mjpeg"}, 30)


def test_raw_is_kept_where_it_is_as_fast(opened):
    assert opened("v4l2", {None: 30, "mjpeg": 30}, "0") == ("first", {"framerate": "60"}, 30)


@pytest.mark.parametrize("system", ["dshow", "avfoundation"])
def test_a_system_that_refuses_rates_gets_the_highest_that_it_takes(opened, system):
    assert opened(system, {None: 50}, "2")[2] == 50


def test_a_mode_that_was_set_is_asked_for_and_its_refusal_names_it(opened):
    assert opened("v4l2", {"mjpeg": 60}, size_wh=(1280, 720), rate_hz=25, codec="mjpeg")[1:] == (
        {"video_size": "1280x720", "framerate": "25", "input_format": "mjpeg"},
        25,
    )
    with pytest.raises(Refusal, match="when asked for rate_hz 60"):
        opened("dshow", {None: 30}, rate_hz=60)
    with pytest.raises(Refusal, match=r"Found: 0 \(Webcam\), 2"):
        opened("v4l2", {}, "Microscope")
