from fractions import Fraction

import av
import numpy as np
import pytest

from rhexis.stream import read_frames

B_FRAMES = {"bf": "3", "x264-params": "b-adapt=0"}


def times(first, stop, rate=25):
    return np.arange(first, stop) / rate


@pytest.mark.parametrize(
    ("suffix", "codec", "rate", "options"),
    [
        (".mp4", "libx264", 60, B_FRAMES),
        (".flv", "libx264", 30, B_FRAMES),
        (".avi", "libx264", 30, B_FRAMES),
        (".avi", "mpeg4", 30, {"bf": "2"}),
        (".asf", "mpeg4", 30, {"bf": "2"}),
        (".mpg", "mpeg2video", 30, {"bf": "2"}),
        (".m2v", "mpeg2video", 30, {"bf": "2"}),
        (".h264", "libx264", 50, B_FRAMES),
        (".hevc", "libx265", 50, {}),
        (".hevc", "libx265", Fraction(30000, 1001), {}),
        (".ts", "libx265", 50, {}),
    ],
)
def test_reordered_frames_get_their_true_times(record, scene, suffix, codec, rate, options):
    expected = times(0, 14, float(rate))
    scene.assert_video(read_frames(record(suffix, expected, codec=codec, rate=rate, options=options)), expected)


def test_raw_streams_joined_at_different_rates(record, join, scene):
    slow, fast = times(0, 10), times(20, 30, 50)
    path = join(record(".h264", slow, options={"bf": "0"}), record(".h264", fast, rate=50, options={"bf": "0"}))
    scene.assert_video(read_frames(path), [*slow, *fast])


def test_a_raw_stream_that_lost_its_first_header_keeps_its_rate(record, scene):
    path = record(".h264", rate=50, options={"g": "6", "bf": "0"})
    data = path.read_bytes()
    path.write_bytes(data[data.index(b"\0\0\1\x65") :])  # From the first picture on.
    scene.assert_video(read_frames(path), times(0, 12, 50))


def test_stamps_written_in_decoding_order(record, scene):
    def stamp_in_order(packets):
        for index, packet in enumerate(packets):
            packet.pts = packet.dts = index
        return packets

    scene.assert_video(read_frames(record(options=B_FRAMES, alter_packets=stamp_in_order)), times(0, 12))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
@pytest.mark.parametrize("kept", [[0, 1, 2, 3, 4, 20, 21, 22, 23, 24, 25], [0, 10, 11, 12, 20, 30, 31, 32, 33]])
def test_gaps_stay_gaps(record, scene, suffix, kept):
    expected = np.array(kept) / 25
    scene.assert_video(read_frames(record(suffix, expected, options={"bf": "0"})), expected)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".flv"])
def test_a_gap_among_reordered_frames(record, scene, suffix):
    expected = [*times(0, 6), *times(20, 27), *times(40, 42)]
    scene.assert_video(read_frames(record(suffix, expected, options=B_FRAMES)), expected)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_long_pause_stays_where_the_clock_cannot_jump(record, scene, suffix):
    expected = [0, 0.04, 0.08, 100, 100.04, 100.08, 200]
    path = record(suffix, expected, draw=lambda _: scene.draw())
    assert [frame.time for frame in read_frames(path)] == pytest.approx(expected)


@pytest.mark.parametrize("second_clock_s", [0, 970, 999.6, 1030, 50_000])
@pytest.mark.parametrize(("suffix", "codec"), [(".ts", "libx264"), (".mpg", "mpeg2video")])
def test_joined_files_run_on(record, join, scene, suffix, codec, second_clock_s):
    first = record(suffix, times(0, 12), codec=codec, clock_s=1000)
    second = record(suffix, times(12, 24), codec=codec, clock_s=second_clock_s)
    scene.assert_video(read_frames(join(first, second)), times(0, 24))


def test_joined_files_with_different_stream_numbers_lose_one_frame(record, join, scene):
    first = record(".ts", clock_s=1, options={"bf": "0"})
    second = record(".ts", times(12, 24), clock_s=1, muxer_options={"mpegts_start_pid": "512"})
    scene.assert_video(read_frames(join(first, second)), [*times(0, 11), *times(12, 24)])


@pytest.mark.parametrize("error_s", [-0.04, -0.2, 3, 500])
def test_one_bad_stamp_moves_no_frame(record, scene, error_s):
    def misstamp(packets):
        for packet in packets:
            packet.dts -= round(1 / packet.time_base)
        packets[6].pts += round(error_s / packets[6].time_base)
        return packets

    path = record(".mkv", clock_s=2, options={"bf": "0"}, alter_packets=misstamp)
    scene.assert_video(read_frames(path), times(0, 12))


def test_a_coarse_clock_does_not_drift(record, scene):
    def coarsen(packets):
        for index, packet in enumerate(packets):
            packet.pts = packet.dts = index // 3 * 3
        return packets

    path = record(".mkv", times(0, 13), codec="ffv1", alter_packets=coarsen)
    scene.assert_video(read_frames(path), times(0, 13))


def zero_packets(path, indices):
    with av.open(path) as container:
        payloads = [bytes(packet) for packet in container.demux()]
    data = path.read_bytes()
    for index in indices:
        data = data.replace(payloads[index], bytes(len(payloads[index])), 1)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("suffix", "codec", "pix_fmt", "first_whole"),
    [
        (".mp4", "libx264", "yuv420p", 6),
        (".mkv", "libx264", "yuv420p", 6),
        (".mp4", "libx265", "yuv420p", 6),
        (".avi", "mpeg4", "yuv420p", 6),
        (".avi", "mjpeg", "yuvj420p", 2),
    ],
)
def test_a_damaged_start_leaves_later_frames_at_their_true_times(record, scene, suffix, codec, pix_fmt, first_whole):
    path = record(suffix, codec=codec, pix_fmt=pix_fmt, options={"g": "6", "bf": "0"})
    scene.assert_video(read_frames(zero_packets(path, [0, 1])), times(first_whole, 12))


def test_damage_in_the_middle_is_a_gap(record, scene):
    path = zero_packets(record(".avi", codec="mjpeg", pix_fmt="yuvj420p"), [4, 5])
    scene.assert_video(read_frames(path), [*times(0, 4), *times(6, 12)])


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video", "mpeg4"])
def test_a_stream_cut_between_key_frames_starts_at_the_next(record, scene, codec):
    path = record(
        ".ts",
        times(-6, 12),
        codec=codec,
        clock_s=1,
        options={"g": "6", "bf": "0"},
        alter_packets=lambda packets: packets[2:],
    )
    scene.assert_video(read_frames(path), times(0, 12))
