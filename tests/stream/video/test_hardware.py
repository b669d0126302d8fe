"""A hardware decoder that does not decode is refused. No such hardware is at hand, so one test has a stand-in."""

from types import SimpleNamespace

import av
import pytest
from av.codec.hwaccel import hwdevices_available

from rhexis.configs import WHOLE_PICTURE
from rhexis.stream import InputError, read_frames
from rhexis.stream.video.decoding import Decoder
from rhexis.stream.video.refusal import Refusal


class Proxy:
    """Another object, with some attributes replaced."""

    def __init__(self, real, **replaced):
        self._real = real
        vars(self).update(replaced)

    def __getattr__(self, name):
        return getattr(self._real, name)


class GpuCodec(Proxy):
    """As in PyAV: once the hardware turns the pictures down, `is_hwaccel` stays true and only the format changes."""

    def __init__(self, real, packets_on_gpu):
        hardware = SimpleNamespace(hardware_configs=[SimpleNamespace(format=av.VideoFormat("cuda"))])
        super().__init__(real, is_hwaccel=True, codec=hardware, packets_on_gpu=packets_on_gpu)

    def decode(self, packet):
        self.packets_on_gpu -= 1
        self.pix_fmt = "cuda" if self.packets_on_gpu >= 0 else self._real.pix_fmt
        return self._real.decode(packet)


def count_pictures(clip, packets_on_gpu):
    with av.open(clip) as container:
        stream = container.streams.video[0]
        decoder = Decoder(Proxy(stream, codec_context=GpuCodec(stream.codec_context, packets_on_gpu)), WHOLE_PICTURE)
        return sum(1 for _ in decoder.decode(packet for packet in container.demux(stream) if packet.size))


@pytest.mark.skipif("qsv" not in hwdevices_available(), reason="this build of PyAV has no qsv")
@pytest.mark.parametrize("start_s", [0, 2])
def test_a_decoder_that_pyav_would_replace_with_software_is_refused(clip, start_s):
    with pytest.raises(InputError, match="cannot decode h264 video with the qsv decoder; leave out --decoder"):
        next(read_frames(clip, start_s, decoder="qsv"))


@pytest.mark.parametrize("packets_on_gpu", [0, 100])
def test_hardware_that_turns_the_pictures_down_is_refused(clip, packets_on_gpu):
    with pytest.raises(Refusal, match=r"hardware decoder cannot decode this h264 video \(yuv420p\)"):
        count_pictures(clip, packets_on_gpu)


def test_hardware_that_decodes_every_picture_is_accepted(clip):
    assert count_pictures(clip, packets_on_gpu=1000) == 270
