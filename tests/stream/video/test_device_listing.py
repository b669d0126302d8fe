"""Each system's list of devices. The stand-ins answer as FFmpeg's dshow.c, avfoundation.m and v4l2.c do."""

import errno

import av
import av.error
import av.logging
import pytest

from rhexis.configs import CaptureSettings
from rhexis.stream.video import devices
from rhexis.stream.video.devices import Device

DONGLE = "USB Video", r"@device_pnp_\\?\usb#vid_534d&pid_2109\global", ["video"]
MICROPHONE = "Microphone (USB Audio)", r"@device_cm_{33D9A762}\wave_{0A1B}", ["audio"]


@pytest.fixture
def windows(monkeypatch):
    def plug_in(video_devices, audio_devices):
        def enumerate_input_devices(_format):
            if not (video_devices and audio_devices):  # An empty category fails the whole list.
                raise av.error.OSError(errno.EIO, "Input/output error")
            return [av.DeviceInfo(unique, name, False, kinds) for name, unique, kinds in video_devices + audio_devices]

        def open_dshow(_name, _mode, format, container_options):
            assert (format, container_options) == ("dshow", {"list_devices": "true"})
            for category, found in ("video", video_devices), ("audio only", audio_devices):
                if not found:
                    av.logging.log(av.logging.ERROR, "dshow", f"Could not enumerate {category} devices.\n")
                for name, unique, kinds in found:
                    first, *others = kinds or ["none"]
                    pieces = f'"{name}"', f" ({first}", *(f", {kind}" for kind in others), ")", "\n"
                    for piece in (*pieces, f'  Alternative name "{unique}"\n'):
                        av.logging.log(av.logging.INFO, "dshow", piece)
            raise av.error.ExitError(av.error.tag_to_code(b"EXIT"), "Immediate exit requested")

        monkeypatch.setattr(devices, "SYSTEM", "dshow")
        monkeypatch.setattr(av, "enumerate_input_devices", enumerate_input_devices)
        monkeypatch.setattr(av, "open", open_dshow)

    return plug_in


@pytest.fixture
def listed(monkeypatch):
    def answer_with(system, *found):
        infos = [av.DeviceInfo(name, description, False, kinds) for name, description, kinds in found]
        monkeypatch.setattr(devices, "SYSTEM", system)
        monkeypatch.setattr(av, "enumerate_input_devices", {system: infos}.__getitem__)

    return answer_with


@pytest.mark.parametrize("audio_devices", [[], [MICROPHONE]])
def test_windows_finds_the_camera_with_or_without_an_audio_input(windows, audio_devices):
    windows([DONGLE], audio_devices)
    assert devices.list_devices() == [Device(0, "USB Video", f"video={DONGLE[1]}")]
    assert av.logging.get_level() == av.logging.PANIC


def test_windows_finds_cards_with_sound_and_drivers_that_do_not_say_what_they_offer(windows):
    card = 'Caméra "HD" (video)', "@device_pnp_card", ["audio", "video"]
    windows([card, ("Virtual Camera", "@device_sw_virtual", []), DONGLE], [MICROPHONE])
    assert [device[:2] for device in devices.list_devices()] == [(0, card[0]), (1, "Virtual Camera"), (2, "USB Video")]


def test_windows_without_a_camera_lists_none(windows):
    windows([], [MICROPHONE])
    assert devices.list_devices() == []


def test_macos_lists_no_screen_and_opens_the_camera_by_its_plain_name(listed):
    listed(
        "avfoundation",
        ("0", "USB Video  [uid:0x1100000534d2109] [serial:20200909]", ["video"]),
        ("1", "Capture screen 0", ["video"]),
        ("2", "Capture screen 1", ["video"]),
        ("0", "MacBook Microphone  [uid:BuiltInMicrophoneDevice]", ["audio"]),
    )
    assert devices.list_devices() == [Device(0, "USB Video", "0")]
    addresses = []

    def open_camera(address, _system, _options):
        addresses.append(address)
        return av.open("testsrc=rate=60", format="lavfi")

    devices.open_device("USB Video", CaptureSettings(), open_camera).close()
    assert addresses == ["0"]


def test_linux_lists_only_the_video_nodes_of_a_tv_card(listed):
    nodes = "vbi0", "video10", "radio0", "v4l-subdev0", "video", "video-microscope", "video2"
    listed("v4l2", *((f"/dev/{node}", "TV card", []) for node in nodes))
    assert devices.list_devices() == [Device(2, "TV card", "/dev/video2"), Device(10, "TV card", "/dev/video10")]
