"""A video file that was cut short, from its analysis to a rerun."""

import json
from itertools import islice
from pathlib import Path

import av
import pytest

from rhexis.configs import PictureSettings, load_settings
from rhexis.eval.archive.batch import Order, run_batch
from rhexis.eval.debrief.attempts import gather
from rhexis.stream import InputError, analyze, mark_case
from rhexis.stream.bundle import open_bundle
from rhexis.stream.case.job import Job
from rhexis.stream.case.missing_footage import VIDEO_CUT_SHORT
from rhexis.stream.case.reader import read_header
from rhexis.stream.case.record import CUT_SHORT

pytestmark = pytest.mark.filterwarnings("ignore:.*cut short")


@pytest.fixture(scope="module")
def cut(clip, tmp_path_factory):
    """Two of the clip's nine seconds."""
    path = tmp_path_factory.mktemp("cut") / "cut.mp4"
    with av.open(clip) as source, av.open(path, "w", container_options={"movflags": "faststart"}) as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            copy.mux(packet)
    with av.open(path) as copy:
        size = next(islice(copy.demux(), 60, None)).pos
    path.write_bytes(path.read_bytes()[:size])
    return path


def assert_withheld(segment):
    given = {name for name, value in segment["measures"].items() if value is not None}
    assert given == {"tracked_fraction", "withheld"}
    assert (segment["measures"]["withheld"], segment["skill"]) == (VIDEO_CUT_SHORT, None)


def test_only_a_segment_that_ends_before_the_cut_has_numbers(cut, clip, tmp_path):
    with pytest.warns(UserWarning, match=r"cut short: only 0:02(\.\d)? of its 0:09 can be read"):
        case = analyze(cut, out=tmp_path)
    assert case["ended"] == CUT_SHORT
    assert_withheld(case["segments"][0])
    assert gather(tmp_path.iterdir()).attempts == []

    # The second end is moved back to the last picture.
    inside, across = mark_case(case["folder"], [{"end_s": 1}, {"start_s": 1, "end_s": 2.5}])["segments"]
    assert inside == analyze(clip, end_s=1)["segments"][0]
    assert_withheld(across)
    gathered = gather([Path(case["folder"])])
    assert [attempt.segment for attempt in gathered.attempts] == [inside]
    assert gathered.left_out == ["its video file is cut short"]


def test_marks_may_lie_in_the_missing_part(cut):
    assert_withheld(analyze(cut, start_s=1.5, end_s=8)["segments"][0])
    with pytest.raises(InputError, match="cut short"):
        analyze(cut, start_s=5)


def test_a_replay_withholds_the_same(rhexis, cut):
    result = rhexis.run("replay", cut, "--start", "1.5", "--headless", "--speed", "max", "--json")
    case = json.loads(result.stdout)
    assert (result.returncode, case["ended"]) == (0, CUT_SHORT)
    assert "cut short" in result.stderr
    assert_withheld(case["segments"][0])


def test_a_rerun_skips_it_until_a_picture_setting_changes(cut, tmp_path):
    bundle = open_bundle("default").for_video()
    order = Order(bundle.address, bundle.fingerprint, "cpu", None, load_settings().measures, tmp_path, False)

    def run(**picture):
        jobs = [lambda: Job.of(cut, PictureSettings(**picture), end_s=0.1)]
        (outcome,) = run_batch(jobs, order, lambda _: lambda _: None)
        assert read_header(tmp_path / outcome.case["folder"]).picture == PictureSettings(**picture)
        return outcome.is_old

    assert [run(), run()] == [False, True]
    for picture in ({"pixel_aspect": 1.1}, {"stereo": "top-bottom"}, {"video_track": 1}):
        assert [run(**picture), run(**picture)] == [False, True]
