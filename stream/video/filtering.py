"""Stored pictures to upright, progressive frames, through FFmpeg's filters."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av.error
from av import VideoFrame
from av.filter import Graph

from .decoding import Decoded
from .frame import Frame
from .timeline import Timed

_FRAME_PER_FIELD = ("bwdif", "mode=send_field:parity=auto:deint=interlaced")
_MARK_PROGRESSIVE = ("setfield", "prog")  # Or the scaler would treat odd and even rows as two pictures.


def upright_frames(pictures: Iterable[Timed]) -> Iterator[Frame]:
    chain = None
    for timed in pictures:
        decoded = timed.decoded
        if chain is not None and not chain.accepts(decoded):
            yield from chain.finish(following_time_s=timed.time_s)
            chain = None
        if chain is None and (decoded.layout.filters or decoded.picture.interlaced_frame):
            chain = _FilterChain(decoded)
        if chain is None:
            yield Frame.laid_out(decoded.picture, timed.time_s, decoded.layout)
        else:
            yield from chain.push(timed)
    if chain is not None:
        yield from chain.finish()


def _buffer_arguments(picture: VideoFrame) -> str:
    return (
        f"video_size={picture.width}x{picture.height}:pix_fmt={picture.format.name}:time_base=1/1:pixel_aspect=1/1"
        f":colorspace={picture.colorspace}:range={picture.color_range}"
    )


class _FilterChain:
    """Filters for a run of pictures that are stored alike.

    The graph sees serial numbers in place of times: it would put a second field halfway across a gap.
    """

    def __init__(self, first: Decoded) -> None:
        self._layout = first.layout
        self._buffer_arguments = _buffer_arguments(first.picture)
        self._deinterlaces = first.interlaced
        self._waiting: deque[tuple[int, float, float]] = deque()  # Serial number, time and frame interval.
        self._pushed_count = 0
        self._last_pulled: int | None = None

        self._graph = Graph()
        self._graph.threads = 1
        filters = [
            ("buffer", self._buffer_arguments),
            _FRAME_PER_FIELD if first.interlaced else _MARK_PROGRESSIVE,
            *first.layout.filters,
            ("buffersink", ""),
        ]
        self._graph.link_nodes(*(self._graph.add(name, arguments) for name, arguments in filters)).configure()

    def accepts(self, decoded: Decoded) -> bool:
        return (
            decoded.layout == self._layout
            and _buffer_arguments(decoded.picture) == self._buffer_arguments
            and (self._deinterlaces or not decoded.interlaced)
        )

    def push(self, timed: Timed) -> Iterator[Frame]:
        picture = timed.decoded.picture
        picture.pts, picture.time_base = self._pushed_count, Fraction(1)
        self._waiting.append((self._pushed_count, timed.time_s, timed.interval_s))
        self._pushed_count += 1
        self._graph.vpush(picture)
        return self._pull()

    def finish(self, following_time_s: float = float("inf")) -> Iterator[Frame]:
        self._waiting.append((self._pushed_count, following_time_s, 0.0))
        self._graph.vpush(None)
        return self._pull()

    def _pull(self) -> Iterator[Frame]:
        while True:
            try:
                picture = self._graph.vpull()
            except av.error.BlockingIOError, av.error.EOFError:
                return
            serial = int(picture.time or 0)
            while self._waiting[0][0] < serial:
                self._waiting.popleft()
            _, time_s, interval_s = self._waiting[0]
            if serial == self._last_pulled:  # The second field, which comes only once the next picture is in.
                time_s += min(interval_s, self._waiting[1][1] - time_s) / 2
            self._last_pulled = serial
            yield Frame.laid_out(picture, time_s, self._layout)
