"""Reading from a network stream or a capture device."""

import errno
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from pathlib import Path
from time import monotonic, perf_counter

import av.error
from av import Packet
from av.container import InputContainer

from ...configs import WHOLE_PICTURE, CaptureSettings, PictureSettings
from ..errors import InputError
from ..redaction import redact
from .decoding import Decoded, Decoder
from .devices import open_device
from .filtering import upright_frames
from .frame import Frame
from .refusal import Refusal
from .streams import FOLLOW_RENUMBERED_STREAMS, read_packets, tells_time, video_stream
from .timeline import place_in_time

OPEN_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 3.0
PICTURE_TIMEOUT_S = 15.0  # Longer, since a stream that is joined late shows nothing until its next key frame.

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "udp", "tcp", "http", "https")
_SHORT_PROBE = {"analyzeduration": "200000", "fpsprobesize": "0"}
# No "file": what a server sends must not make FFmpeg read this machine's disk.
_NETWORK_ONLY = {"protocol_whitelist": ",".join((*_SCHEMES, "rtp", "tls", "crypto", "httpproxy"))}
_URL_OPTIONS = _SHORT_PROBE | _NETWORK_ONLY | FOLLOW_RENUMBERED_STREAMS
_HANG_UPS = (errno.ECONNRESET, errno.EPIPE, errno.EIO)  # HTTP and RTMP report a closed connection as EIO.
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
    source: str,
    picture: PictureSettings = WHOLE_PICTURE,
    mode: CaptureSettings = _FASTEST_MODE,
    on_data: Callable[[], None] = lambda: None,
) -> Generator[Frame, None, None]:
    """Yield frames from a URL or a capture device until it hangs up. A stall or failure raises `InputError`.

    `mode` applies to a device. `on_data` hears of each packet, with or without a picture.
    """
    try:
        url = _url_of(source)
        with _open(url, None, _URL_OPTIONS) if url else open_device(source, mode, _open_device) as container:
            pictures = _Receiver(container, url is not None, on_data).pictures(picture)
            yield from upright_frames(place_in_time(pictures, clock_may_jump=True))
        return
    except Refusal as refusal:
        cause = str(refusal)
    except av.error.ExitError:
        cause = f"the source stalled: nothing came for {READ_TIMEOUT_S:g} s"
    except (av.error.FFmpegError, OSError) as error:
        cause = f"the source failed ({error.strerror})"
    # Raised outside the handlers: FFmpeg's error holds the whole URL, and `from None` would only hide it.
    raise InputError(f"{redact(source)}: {cause}")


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
        raise Refusal(f"it cannot be opened ({error.strerror})") from None


class _Receiver:
    """Decodes a live container, and gives up if data keeps coming but pictures do not."""

    def __init__(self, container: InputContainer, is_network: bool, on_data: Callable[[], None]) -> None:
        self._container, self._on_data = container, on_data
        self._stream = video_stream(container)
        self._is_network = is_network
        self._waiting_since_s = monotonic()

    def pictures(self, site: PictureSettings) -> Iterator[Decoded]:
        timed_by_arrival = not tells_time(self._stream)  # As with the bare JPEGs of a web camera.
        for decoded in Decoder(self._stream, site).decode(self._packets()):
            stamp_s = perf_counter() if timed_by_arrival else decoded.stamp_s
            yield replace(decoded, stamp_s=stamp_s, lost_before_s=0.0)
            self._waiting_since_s = monotonic()

    def _packets(self) -> Iterator[Packet]:
        try:
            for packet in read_packets(self._container):
                if monotonic() - self._waiting_since_s > PICTURE_TIMEOUT_S:
                    raise Refusal(f"the source stalled: data came, but no picture for {PICTURE_TIMEOUT_S:g} s")
                if packet.stream_index == self._stream.index:
                    self._on_data()
                    yield packet
        except av.error.FFmpegError as error:
            if not (self._is_network and error.errno in _HANG_UPS):
                raise
