"""Files that were cut short, and whole ones that only look so."""

import struct

import numpy as np
import pytest

from rhexis.configs import WHOLE_PICTURE
from rhexis.stream import read_frames
from rhexis.stream.video.truncation import find_truncation

TIMES_S = np.arange(50) / 25
INDEX_FIRST = {"movflags": "faststart"}
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
CONTAINERS = {
    "mp4": (".mp4", {"muxer_options": INDEX_FIRST}),
    "hevc": (".mov", {"muxer_options": INDEX_FIRST, "codec": "libx265"}),
    "mkv": (".mkv", {}),
    "late mkv": (".mkv", {"clock_s": 70}),
    "avi": (".avi", {"codec": "mpeg4"}),
    "wmv": (".wmv", {"codec": "wmv2"}),
    "flv": (".flv", {}),
    "mxf": (".mxf", {"codec": "mpeg2video"}),
}


@pytest.fixture
def grainy(record, scene):
    """The grain makes the pictures, and not the header, most of the file."""
    rng = np.random.default_rng(0)

    def draw(time_s):
        return scene.draw(time_s, (64, 48)) // 2 + rng.integers(0, 99, (48, 64, 3), np.uint8)

    return lambda suffix, **how: record(suffix, TIMES_S, draw=draw, options={"g": "10"}, **how)


def spoilt(path, data, share, filling):
    kept = round(share * len(data))
    lost = len(data) - kept
    fillings = {"nothing": b"", "zeros": bytes(lost), "noise": np.random.default_rng(kept).bytes(lost)}
    copy = path.with_stem(f"{filling}-{kept}")
    copy.write_bytes(data[:kept] + fillings[filling])
    return copy


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_file_that_lacks_its_end_is_found_with_both_lengths(grainy, name):
    suffix, how = CONTAINERS[name]
    path = grainy(suffix, **how)
    assert find_truncation(path, WHOLE_PICTURE) is None
    for share in np.random.default_rng(1).uniform(0.3, 0.75, 2):
        for filling in ("nothing", "zeros", "noise"):
            copy = spoilt(path, path.read_bytes(), share, filling)
            readable_s, stated_s = find_truncation(copy, WHOLE_PICTURE)
            assert readable_s == pytest.approx(list(read_frames(copy))[-1].time + 0.04, abs=0.05)
            # FFmpeg drops the duration of a WMV file whose size is wrong.
            assert stated_s == (None if (name, filling) == ("wmv", "nothing") else pytest.approx(2, abs=0.1))


@pytest.mark.parametrize(
    ("suffix", "muxer_options", "filling"),
    [(".mp4", FRAGMENTED, "nothing"), (".mp4", FRAGMENTED, "zeros"), (".ts", {}, "zeros"), (".mpg", {}, "zeros")],
)
def test_a_file_that_states_no_length_is_judged_by_its_bytes(grainy, suffix, muxer_options, filling):
    path = grainy(suffix, muxer_options=muxer_options)
    data = path.read_bytes()
    readable_s, stated_s = find_truncation(spoilt(path, data, 0.3, filling), WHOLE_PICTURE)
    assert (readable_s, stated_s) == (pytest.approx(0.6, abs=0.2), None)
    path.write_bytes(data + bytes(8192))
    assert find_truncation(path, WHOLE_PICTURE) is None


def test_a_transport_stream_is_read_up_to_a_long_run_of_zeros(record):
    path = record(".ts")
    path.write_bytes(path.read_bytes() + bytes(500_000))
    assert len(list(read_frames(path))) == 12


def stretch_last(packets):
    max(packets, key=lambda packet: packet.pts).duration = 100
    return packets


@pytest.mark.parametrize(
    ("suffix", "how"),
    [
        *((suffix, {"sound_s": 5}) for suffix in (".mp4", ".mkv", ".avi", ".asf")),
        (".mp4", {"clock_s": -0.6}),
        (".mp4", {"clock_s": 7}),
        (".mp4", {"alter_packets": stretch_last, "codec": "mpeg4"}),
        (".mp4", {"alter_packets": lambda packets: packets[2:]}),
        (".mkv", {"alter_packets": lambda packets: packets[2:]}),
        (".mkv", {"muxer_options": {"live": "1"}}),
    ],
)
def test_longer_sound_edit_lists_and_trimming_are_no_cut(grainy, suffix, how):
    assert find_truncation(grainy(suffix, **how), WHOLE_PICTURE) is None


@pytest.mark.parametrize(("suffix", "duration"), [(".mkv", b"\x44\x89\x88"), (".flv", b"duration\x00")])
def test_a_whole_file_that_overstates_its_duration_is_no_cut(grainy, suffix, duration):
    path = grainy(suffix)
    data = bytearray(path.read_bytes())
    start = data.index(duration) + len(duration)
    struct.pack_into(">d", data, start, 3 * struct.unpack_from(">d", data, start)[0])
    path.write_bytes(data)
    assert find_truncation(path, WHOLE_PICTURE) is None


def test_a_file_that_lacks_only_its_index_is_no_cut(grainy):
    path = grainy(".avi", codec="mpeg4")
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"idx1")])
    assert find_truncation(path, WHOLE_PICTURE) is None
