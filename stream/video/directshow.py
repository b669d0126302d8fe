"""Listing the capture devices of Windows.

`av.enumerate_input_devices("dshow")` fails as a whole on a PC that has no audio input, because FFmpeg counts an empty
category of devices as an error. FFmpeg's `list_devices` option goes on past that error, but answers only in the log.
"""

import contextlib
import re

import av
import av.error
import av.logging

from .ffmpeg_log import ffmpeg_log

# "USB Video" (video)
#   Alternative name "@device_pnp_\\?\usb#vid_534d..."
_ENTRY = re.compile(r'"(?P<name>.*)" \((?P<media_types>.*)\)\n +Alternative name "(?P<unique_name>.*)"')


def list_directshow_devices() -> list[av.DeviceInfo]:
    """The video and the audio devices, described as `av.enumerate_input_devices` would describe them."""
    # Once it has listed the devices, FFmpeg always ends with this error and opens nothing.
    with ffmpeg_log(av.logging.INFO) as log, contextlib.suppress(av.error.ExitError):
        av.open("dummy", "r", format="dshow", container_options={"list_devices": "true"})
    listing = "".join(message for _level, _source, message in log)
    return [
        av.DeviceInfo(unique_name, name, False, [] if media_types == "none" else media_types.split(", "))
        for name, media_types, unique_name in _ENTRY.findall(listing)
    ]
