"""Packets to pictures, going on past damage."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import av.error
from av import Packet, VideoFrame, VideoStream

from ...configs import PictureSettings
from .colour import settle_colour_matrix
from .hardware import check_hardware_decoded
from .layout import Layout, layout_of
from .own_recording import settings_still_to_apply
from .refusal import Refusal, check_size
from .streams import clock_may_jump, has_timestamps, seconds

_FORMATS_WITHOUT_PRESENTATION_TIMES = ("avi", "asf")


@dataclass(frozen=True)
class Decoded:
    """A picture as stored, with what the source says about it."""

    picture: VideoFrame
    layout: Layout
    interlaced: bool
    stamp_s: float | None  # On the source's own clock, which may jump.
    duration_s: float
    lost_before_s: float  # For the first picture: how much of the video's start was too damaged to show.


class Decoder:
    """Decodes one stream: first from its start, and then from wherever it has been sought to."""

    def __init__(self, stream: VideoStream, site: PictureSettings, is_still: bool = False) -> None:
        self._stream = stream
        self._site = settings_still_to_apply(stream.container, site)
        self._is_at_start = True
        self._codec = stream.codec_context
        self._is_still = is_still
        # With more threads, FFmpeg hides errors and conceals damage differently from one machine to the next.
        self._codec.thread_count = 1
        if is_still and self._codec.name == "mjpeg":  # Or half a JPEG would pass for a whole one.
            self._codec.options = {"err_detect": "explode"}
        # The container overrules the codec. Where they agree, follow the codec, which can change in mid-stream.
        stated_aspect = stream.sample_aspect_ratio
        self._container_aspect = stated_aspect if stated_aspect != self._codec.sample_aspect_ratio else None
        self._stamped_in_decoding_order = stream.container.format.name in _FORMATS_WITHOUT_PRESENTATION_TIMES
        self._has_timestamps = has_timestamps(stream)
        self._opening: Packet | None = None  # The first that is meant to be shown, even if it is damaged.
        self._first_key: Packet | None = None  # The first that decoding can start from.

    def decode(self, packets: Iterable[Packet]) -> Iterator[Decoded]:
        layout, stored_size, in_first_group = None, None, True
        self._opening = self._first_key = None
        for picture in self._pictures(packets):
            check_hardware_decoded(self._codec)
            is_first = layout is None
            in_first_group = in_first_group and (is_first or not picture.key_frame)
            # HEVC stores each field as a picture of its own; an "interlaced" PNG is merely stored in passes.
            is_single_field = picture.interlaced_frame and self._codec.name == "hevc"
            interlaced = picture.interlaced_frame and self._codec.name not in ("hevc", "png", "apng")
            # Stereo and rotation messages come with a key frame and hold until the next.
            if layout is None or picture.key_frame or stored_size != (picture.width, picture.height):
                stored_size = (picture.width, picture.height)
                check_size(*stored_size)
                stated = self._container_aspect or self._codec.sample_aspect_ratio
                pixel_aspect = Fraction(stated.numerator, stated.denominator) if stated else Fraction(1)
                layout = layout_of(picture, pixel_aspect, is_single_field, self._site)
            settle_colour_matrix(picture, self._is_still)
            yield Decoded(
                picture,
                layout,
                interlaced,
                stamp_s=seconds(self._stream, picture.dts if self._stamped_in_decoding_order else picture.pts),
                duration_s=self._duration_s(picture, in_first_group),
                lost_before_s=self._lost_before_s(picture) if is_first else 0.0,
            )
        if layout is None:
            raise Refusal(f"no picture can be decoded: its {self._codec.name} data is damaged or missing")

    def restart(self) -> None:
        """Packets are being left out: forget the unfinished pictures, and go on from the next key frame."""
        self._first_key = None

    def _pictures(self, packets: Iterable[Packet]) -> Iterator[VideoFrame]:
        for packet in packets:
            if self._is_at_start and self._lacks_presentation_time(packet):
                self._stamped_in_decoding_order = True
            self._is_at_start = False
            if self._first_key is None:
                self._codec.flush_buffers()  # Before a key frame, some decoders paint on grey.
            pictures = self._decode_packet(packet)
            if self._first_key is None and packet.is_keyframe and pictures is not None:
                self._first_key = packet
            has_started = self._first_key is not None
            if self._opening is None and not packet.is_discard and (has_started or pictures is None):
                self._opening = packet
            if has_started and pictures:
                yield from pictures
        if self._first_key is not None:
            yield from self._decode_packet(None) or ()

    def _decode_packet(self, packet: Packet | None) -> list[VideoFrame] | None:
        """The pictures that this packet completes, or None if it is damaged."""
        try:
            return self._codec.decode(packet)
        except av.error.FFmpegError:
            return None

    def _lacks_presentation_time(self, first: Packet) -> bool:
        """A codec that reorders cannot show a packet the moment it is decoded, as a raw stream put in MP4 claims."""
        return bool(self._codec.has_b_frames) and first.pts == first.dts and not clock_may_jump(self._stream)

    def _duration_s(self, picture: VideoFrame, in_first_group: bool) -> float:
        # A raw stream's packets follow a change of rate, which the codec does not. But they may last only a field,
        # and until the first whole header their duration is a guess.
        if not self._has_timestamps and self._codec.framerate and (in_first_group or picture.interlaced_frame):
            return float(1 / self._codec.framerate)
        return seconds(self._stream, picture.duration) or float(1 / (self._stream.guessed_rate or 25))

    def _lost_before_s(self, first: VideoFrame) -> float:
        if self._opening is None or self._first_key is None or clock_may_jump(self._stream):
            return 0.0
        if self._stamped_in_decoding_order:
            meant, shown = self._opening.dts, self._first_key.dts
        else:
            meant, shown = self._opening.pts, first.pts
        return 0.0 if meant is None or shown is None else seconds(self._stream, max(0, shown - meant)) or 0.0
