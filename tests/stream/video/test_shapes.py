from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from rhexis.configs import PictureSettings
from rhexis.stream import InputError, read_frames
from rhexis.stream.video.writing import VideoWriter

TIMES_S = np.arange(12) / 25


def with_pixel_aspect(aspect):
    return lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", aspect)


def squeezed(rgb, size_wh):
    return cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("pixel_aspect", "pix_fmt"), [(1, "yuv420p"), (2, "yuv422p")])
def test_every_orientation_with_and_without_wide_pixels(record, scene, degrees, mirrored, pixel_aspect, pix_fmt):
    def draw(time_s):
        shown = scene.draw(time_s)
        stored = np.rot90(shown[:, ::-1] if mirrored else shown, -degrees // 90)
        return squeezed(stored, (stored.shape[1] // pixel_aspect, stored.shape[0]))

    def tag(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        stream.codec_context.colorspace = 1

    path = record(".mp4", TIMES_S[:3], draw=draw, pix_fmt=pix_fmt, matrix="itu709", prepare_stream=tag)
    scene.assert_video(read_frames(path), TIMES_S[:3])


@pytest.mark.parametrize("stored_widths", [(80, 160), (160, 80)])
def test_pixel_aspect_changes_in_mid_stream(record, join, scene, stored_widths):
    parts = [
        record(
            ".ts",
            times_s,
            draw=lambda time_s, width=width: squeezed(scene.draw(time_s), (width, 120)),
            prepare_stream=with_pixel_aspect(Fraction(160, width)),
        )
        for times_s, width in zip(np.split(TIMES_S, 2), stored_widths, strict=True)
    ]
    scene.assert_video(read_frames(join(*parts)), TIMES_S)


def two_views(scene, view_wh, axis, left_first=True):
    def draw(time_s):
        views = [squeezed(scene.draw(time_s), view_wh), np.zeros((*view_wh[::-1], 3), np.uint8)]
        return np.concatenate(views if left_first else views[::-1], axis)

    return draw


STEREO = [((80, 120), 1), ((160, 120), 1), ((160, 60), 0), ((160, 120), 0)]


@pytest.mark.parametrize(("view_wh", "axis"), STEREO)
def test_stereo_flagged_by_the_codec_gives_the_left_view(record, scene, view_wh, axis):
    path = record(draw=two_views(scene, view_wh, axis), options={"x264-params": f"frame-packing={4 - axis}"})
    scene.assert_video(read_frames(path), TIMES_S)


@pytest.mark.parametrize(("view_wh", "axis"), STEREO)
@pytest.mark.parametrize("left_first", [True, False])
def test_stereo_flagged_by_matroska_gives_the_left_view(record, scene, view_wh, axis, left_first):
    mode = [["bottom_top", "top_bottom"], ["right_left", "left_right"]][axis][left_first]
    draw = two_views(scene, view_wh, axis, left_first)
    path = record(".mkv", draw=draw, prepare_stream=lambda stream: stream.metadata.update(stereo_mode=mode))
    scene.assert_video(read_frames(path), TIMES_S)


STATED = dict(zip(["half-side-by-side", "side-by-side", "half-top-bottom", "top-bottom"], STEREO, strict=True))


@pytest.mark.parametrize("stereo", STATED)
@pytest.mark.parametrize("is_also_flagged", [False, True])
def test_stereo_that_the_site_states_gives_the_left_view(record, scene, stereo, is_also_flagged):
    view_wh, axis = STATED[stereo]
    options = {"x264-params": f"frame-packing={4 - axis}"} if is_also_flagged else {}
    path = record(draw=two_views(scene, view_wh, axis), options=options)
    scene.assert_video(read_frames(path, picture=PictureSettings(stereo=stereo)), TIMES_S)


def test_a_stated_view_may_have_any_shape(record):
    path = record(draw=lambda _: np.zeros((120, 240, 3), np.uint8))
    assert next(read_frames(path, picture=PictureSettings(stereo="side-by-side"))).size_wh == (120, 120)


def test_a_squeeze_that_the_file_also_states_counts_once(record, scene):
    path = record(draw=two_views(scene, (80, 120), 1), prepare_stream=with_pixel_aspect(Fraction(2)))
    scene.assert_video(read_frames(path, picture=PictureSettings(stereo="half-side-by-side")), TIMES_S)


def test_a_site_overrules_a_wrong_stereo_flag(record, scene):
    path = record(options={"x264-params": "frame-packing=3"})
    scene.assert_video(read_frames(path, picture=PictureSettings(stereo="none")), TIMES_S)


@pytest.mark.parametrize("flagged", [Fraction(1), Fraction(4, 3), Fraction(1, 2)])
def test_the_sites_pixel_aspect_takes_the_place_of_the_files(record, scene, flagged):
    path = record(draw=lambda at: squeezed(scene.draw(at), (120, 120)), prepare_stream=with_pixel_aspect(flagged))
    scene.assert_video(read_frames(path, picture=PictureSettings(pixel_aspect="4:3")), TIMES_S)


@pytest.mark.parametrize("is_flagged", [False, True])
def test_a_recording_does_not_get_the_sites_settings_twice(record, scene, tmp_path, is_flagged):
    site = PictureSettings(pixel_aspect=1.25, stereo="half-side-by-side")
    options = {"x264-params": "frame-packing=3"} if is_flagged else {}
    frames = list(read_frames(record(draw=two_views(scene, (64, 120), 1), options=options), picture=site))
    with VideoWriter(tmp_path / "recording.mkv", frames[0], survives_crash=True) as video:
        for frame in frames:
            video.write(frame, frame.time)
    for picture in (PictureSettings(), site.model_copy(update={"video_track": 2})):
        scene.assert_video(read_frames(tmp_path / "recording.mkv", picture=picture), TIMES_S)


def test_a_recording_from_before_the_settings_gets_them(record, scene, tmp_path):
    frame = next(read_frames(record(draw=two_views(scene, (80, 120), 1))))
    with VideoWriter(tmp_path / "recording.mkv", frame, survives_crash=True) as video:
        video.write(frame, 0)
    site = PictureSettings(stereo="half-side-by-side")
    scene.assert_video(read_frames(tmp_path / "recording.mkv", picture=site), [0])


def test_stereo_in_alternate_frames_is_refused(record):
    with pytest.raises(InputError, match="stereo views are interleaved"):
        list(read_frames(record(options={"x264-params": "frame-packing=5"})))


@pytest.fixture
def record_interlaced(record, scene):
    def record_interlaced(suffix, times_s, order, size_wh=(160, 120), codec="libx264"):
        def draw(time_s):
            woven, later_rows = scene.draw(time_s, size_wh), slice(order == "tff", None, 2)
            woven[later_rows] = scene.draw(time_s + 0.02, size_wh)[later_rows]
            return woven

        def flag(picture):
            graph = av.filter.Graph()
            source = graph.add_buffer(picture, time_base=Fraction(1))
            graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()
            graph.vpush(picture)
            return graph.vpull()

        return record(suffix, times_s, draw=draw, codec=codec, options={"flags": "+ildct+ilme"}, prepare_picture=flag)

    return record_interlaced


def field_times(frame_times_s):
    return [time_s + offset_s for time_s in frame_times_s for offset_s in (0, 0.02)]


@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "libx264"), (".mpg", "mpeg2video")])
def test_interlaced_video_gives_a_frame_for_each_field(record_interlaced, scene, order, suffix, codec):
    scene.assert_video(read_frames(record_interlaced(suffix, TIMES_S, order, codec=codec)), field_times(TIMES_S))


def test_a_lone_interlaced_picture_gives_both_fields(record_interlaced):
    assert [frame.time for frame in read_frames(record_interlaced(".mp4", [0], "tff"))] == [0, 0.02]


def test_a_second_field_stays_with_its_first_before_a_gap(record_interlaced, scene):
    times_s = [0, 0.04, 0.08, 0.12, 1, 1.04]
    scene.assert_video(read_frames(record_interlaced(".mkv", times_s, "tff")), field_times(times_s))


def test_size_and_interlacing_change_in_mid_stream(record, record_interlaced, join, scene):
    parts = np.split(TIMES_S, 4)
    path = join(
        record(".ts", parts[0]),
        record_interlaced(".ts", parts[1], "tff"),
        record_interlaced(".ts", parts[2], "bff", (320, 240)),
        record(".ts", parts[3], draw=lambda time_s: scene.draw(time_s, (320, 240))),
    )
    frames = list(read_frames(path))
    scene.assert_video(frames[:9], [*parts[0], *field_times(parts[1])])
    scene.assert_video(frames[9:], [*field_times(parts[2]), *parts[3]], (320, 240))


def test_hevc_fields_are_shown_at_full_height(record, scene):
    options = {"x265-params": "log-level=none:pools=none:interlace=tff"}
    path = record(".ts", draw=lambda time_s: scene.draw(time_s)[::2], codec="libx265", options=options)
    scene.assert_video(read_frames(path), TIMES_S)


@pytest.mark.parametrize(
    ("size_wh", "matrix", "tag"),
    [
        ((720, 576), "itu601", None),
        ((480, 640), "itu601", None),
        ((960, 720), "itu709", None),
        ((1280, 720), "itu709", None),
        ((1280, 720), "itu601", 6),
        ((160, 120), "itu709", 1),
        ((160, 120), "bt2020", 9),
    ],
)
def test_colour_follows_the_tag_or_else_the_size(record, scene, size_wh, matrix, tag):
    path = record(
        times_s=[0],
        draw=lambda time_s: scene.draw(time_s, size_wh),
        matrix=matrix,
        prepare_stream=lambda stream: setattr(stream.codec_context, "colorspace", tag or 2),
    )
    (frame,) = read_frames(path)
    assert scene.patch_colour(frame.rgb) == pytest.approx(scene.RED, abs=2)
    assert scene.patch_colour(frame.resized((64, 48))) == pytest.approx(scene.RED, abs=2)
