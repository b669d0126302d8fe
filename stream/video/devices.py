"""Finding a capture device, and opening it in its fastest mode."""

import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import av
import av.error
from av.container import InputContainer

from ...configs import CaptureSettings
from ..errors import InputError
from .directshow import list_directshow_devices
from .refusal import Refusal
from .streams import video_stream

SYSTEM = {"win32": "dshow", "darwin": "avfoundation"}.get(sys.platform, "v4l2")
# DirectShow and AVFoundation refuse a rate that they do not have. V4L2 takes its nearest.
_RATES_HZ = (60, 59.94, 50, 30, 29.97, 25, None)
_FAST_ENOUGH_HZ = 59
_COMPRESSED = ("mjpeg", "h264", "hevc")
_LOOK_AGAIN_S = 0.5

Options = dict[str, str]
Opener = Callable[[str, str, Options], InputContainer]


class Device(NamedTuple):
    number: int
    name: str
    address: str


def list_devices() -> list[Device]:
    """The cameras and capture cards of this machine, in the order of their numbers."""
    try:
        return {"dshow": _windows_devices, "avfoundation": _macos_devices, "v4l2": _linux_devices}[SYSTEM]()
    except av.error.FFmpegError:
        return []


def _windows_devices() -> list[Device]:
    # A device whose driver would not say what it offers may still be a camera.
    cameras = [one for one in list_directshow_devices() if one.media_types != ["audio"]]
    return [Device(number, one.description, f"video={one.name}") for number, one in enumerate(cameras)]


def _macos_devices() -> list[Device]:
    """FFmpeg lists each screen as a video device too, and adds "  [uid:...]" to the name of each real one."""
    return [
        Device(int(one.name), one.description.partition("  [uid:")[0], one.name)
        for one in av.enumerate_input_devices("avfoundation")
        if "video" in one.media_types and not re.fullmatch(r"Capture screen \d+", one.description)
    ]


def _linux_devices() -> list[Device]:
    """FFmpeg also lists a card's teletext (/dev/vbi0) and radio nodes, and links such as /dev/video-microscope."""
    return sorted(
        Device(int(node[1]), one.description, one.name)
        for one in av.enumerate_input_devices("v4l2")
        if (node := re.fullmatch(r"/dev/video(\d+)", one.name))
    )


def wait_for_device(stop: threading.Event) -> bool:
    """Block until this machine has a capture device. Returns False if `stop` is set first."""
    while not list_devices():
        if stop.wait(_LOOK_AGAIN_S):
            return False
    return True


def only_device() -> str:
    """By name, which outlasts its number."""
    names = {device.name for device in list_devices()}
    if len(names) != 1:
        found = ", ".join(sorted(names)) or "no capture device"
        raise InputError(f"give a SOURCE, or set it in the site file that `rhexis doctor` names. Found: {found}")
    return names.pop()


def open_device(source: str, mode: CaptureSettings, open_with: Opener) -> InputContainer:
    """What `mode` leaves open is chosen for the highest rate: USB dongles often start raw, at 5 frames a second."""
    address = _address_of(source)
    # Only V4L2 must be asked for a codec. The others take whichever has the rate.
    codecs = [None, "mjpeg"] if mode.codec is None and SYSTEM == "v4l2" else [mode.codec]
    fastest: tuple[float, Options] | None = None
    cause = None
    for codec in codecs:
        for rate_hz in [mode.rate_hz] if mode.rate_hz else _RATES_HZ:
            options = _options(mode.size_wh, rate_hz, codec)
            try:
                container = open_with(address, SYSTEM, options)
            except Refusal as refusal:
                cause = refusal
                continue
            stream = video_stream(container)
            given_hz, given_codec = float(stream.average_rate or 0), stream.codec_context.name
            if codec in _COMPRESSED and given_codec != codec:
                container.close()
                cause = Refusal(f"it gives {given_codec}")
                continue
            if given_hz >= (0.98 * mode.rate_hz if mode.rate_hz else _FAST_ENOUGH_HZ):
                return container
            container.close()
            if fastest is None or given_hz > fastest[0]:
                fastest = given_hz, options
            break
    if fastest:
        return open_with(address, SYSTEM, fastest[1])
    asked = ", ".join(f"{name} {value}" for name, value in mode if value and name in ("size_wh", "rate_hz", "codec"))
    raise Refusal(f"{cause}, when asked for {asked}" if asked else str(cause))


def _address_of(source: str) -> str:
    """Looked up at each connection, since a device that is plugged in again can get another number."""
    if SYSTEM == "v4l2" and Path(source).is_char_device():
        return source
    devices, wanted = list_devices(), source.removeprefix("video=").casefold()
    for device in devices:
        # V4L2 names a device twice over, as in "USB Video: USB Video".
        names = str(device.number), device.name, device.name.partition(":")[0], device.address.removeprefix("video=")
        if wanted in map(str.casefold, names):
            return device.address
    present = ", ".join(f"{device.number} ({device.name})" for device in devices) or "none"
    raise Refusal(f"there is no such capture device; expected a URL, or a device's name or number. Found: {present}")


def _options(size_wh: tuple[int, int] | None, rate_hz: float | None, codec: str | None) -> Options:
    options = {"video_size": size_wh and "{}x{}".format(*size_wh), "framerate": rate_hz and f"{rate_hz:g}"}
    if SYSTEM == "v4l2":
        options["input_format"] = codec
    elif codec not in _COMPRESSED:  # PyAV cannot ask these systems for a compressed one, only check what came.
        options["pixel_format"] = codec
    if SYSTEM == "dshow":  # Its own 3 MB hold less than one raw HD frame.
        options["rtbufsize"] = "32M"
    return {name: value for name, value in options.items() if value}
