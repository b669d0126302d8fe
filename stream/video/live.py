"""Reading from a network stream or a capture device."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from time import monotonic

import av.error
import av.logging
from av.container import InputContainer

from ...configs import WHOLE_PICTURE, CaptureSettings, PictureSettings
from ..errors import InputError
from ..redaction import redact
from .arrival_clock import ArrivalClock
from .devices import open_device
from .ffmpeg_log import ffmpeg_log
from .frame import Frame
from .live_clock import LiveClock
from .packet_reader import PacketReader, stalled
from .real_time import real_time_s
from .receiver import Captured, Receiver
from .refusal import Refusal
from .streams import FOLLOW_RENUMBERED_STREAMS, tells_time, video_stream, warn_of_other_tracks
from .tls import certificate_fault, tls_options

OPEN_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 3.0
PICTURE_TIMEOUT_S = 15.0  # Longer, since a stream that is joined late shows nothing until its next key frame.

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "udp", "tcp", "http", "https")
_SHORT_PROBE = {"analyzeduration": "200000", "fpsprobesize": "0"}
# No "file": what a server sends must not make FFmpeg read this machine's disk.
_NETWORK_ONLY = {"protocol_whitelist": ",".join((*_SCHEMES, "rtp", "tls", "crypto", "httpproxy"))}
# FFmpeg would try UDP first, and behind a firewall that drops it, wait for longer than our timeout.
_RTSP_OVER_TCP = {"rtsp_flags": "prefer_tcp"}
_URL_OPTIONS = _SHORT_PROBE | _NETWORK_ONLY | _RTSP_OVER_TCP | FOLLOW_RENUMBERED_STREAMS
_FASTEST_MODE = CaptureSettings()


def check_live_source(source: str) -> None:
    """Refuse what could never be a live source, as against one that is only switched off."""
    try:
        _url_of(source)
    except Refusal as refusal:
        raise InputError(f"{redact(source)}: {refusal}") from None


def serves_several(source: str) -> bool:
    """Whether a second connection can be opened beside the first, as it cannot to a device or a UDP port."""
    return "://" in source and not source.lower().startswith("udp")


def read_live(
    source: str, picture: PictureSettings = WHOLE_PICTURE, mode: CaptureSettings = _FASTEST_MODE
) -> Generator[Frame]:
    """Yield frames from a URL or a capture device until it hangs up. A stall or failure raises `InputError`.

    Times are real seconds from the first frame. Frames that cannot be timed, or that the caller is too slow for, are
    left out and leave a gap.
    """
    first_s = None
    with closing(receive_live(source, picture, mode)) as frames:
        for time_s, frame, fault in frames:
            if frame is not None and fault is None:
                first_s = time_s if first_s is None else first_s
                frame.time = time_s - first_s
                yield frame


def receive_live(
    source: str, picture: PictureSettings, mode: CaptureSettings, on_data: Callable[[], None] = lambda: None
) -> Generator[Captured]:
    """As `read_live`, but accounts for every frame, and gives times on the clock of `real_time_s`.

    `on_data` hears of each packet, with or without a picture, on another thread.
    """
    try:
        yield from _receive(source, picture, mode, on_data)
        return
    except Refusal as refusal:
        cause = str(refusal)
    except av.error.ExitError:
        cause = stalled(READ_TIMEOUT_S)
    except (av.error.FFmpegError, OSError) as error:
        cause = f"the source failed ({error.strerror})"
    # Raised outside the handlers: FFmpeg's error holds the whole URL, and `from None` would only hide it.
    raise InputError(f"{redact(source)}: {cause}")


def _receive(
    source: str, picture: PictureSettings, mode: CaptureSettings, on_data: Callable[[], None]
) -> Iterator[Captured]:
    url, connected_s = _url_of(source), real_time_s()
    if url:
        container = _open(url, None, _URL_OPTIONS | tls_options(mode.tls_certificate))
    else:
        container = open_device(source, mode, _open_device)
    try:
        stream = video_stream(container, picture)
        warn_of_other_tracks(redact(source), container, picture)
    except Refusal:
        container.close()
        raise
    if tells_time(stream):
        can_queue = url is not None and not url.startswith("udp")
        clock = LiveClock(connected_s, float(1 / (stream.guessed_rate or 25)), can_queue, mode.rate_hz)
    else:
        clock = ArrivalClock()
    with closing(PacketReader(container, stream, clock, url is not None, READ_TIMEOUT_S, on_data)) as reader:
        yield from Receiver(reader, stream, picture, PICTURE_TIMEOUT_S).frames()


def _url_of(source: str) -> str | None:
    """None for a device."""
    scheme, is_url, rest = source.partition("://")
    if is_url and scheme.lower() in _SCHEMES:
        return f"{scheme.lower()}://{rest}"
    if scheme.lower() == "file" or (not is_url and Path(source).is_file()):
        raise Refusal("it is a file, not a live source; play it with `rhexis replay`")
    if is_url:
        raise Refusal(f"expected a URL that starts with one of {', '.join(_SCHEMES)}")
    return None


def _open_device(name: str, device_format: str, options: dict[str, str]) -> InputContainer:
    return _open(name, device_format, _SHORT_PROBE | options)


def _open(name: str, device_format: str | None, options: dict[str, str]) -> InputContainer:
    started_s = monotonic()
    with ffmpeg_log(av.logging.ERROR) as logged:
        try:
            return av.open(
                name,
                "r",
                format=device_format,
                container_options=options,
                timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
            )
        except av.error.FFmpegError as error:
            # Each protocol reports a timeout as a different error, so ask the clock.
            if monotonic() - started_s >= OPEN_TIMEOUT_S:
                raise Refusal(f"timed out: no video came within {OPEN_TIMEOUT_S:g} s") from None
            raise Refusal(certificate_fault(logged) or f"it cannot be opened ({error.strerror})") from None
