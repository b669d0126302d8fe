from itertools import islice

import pytest

from rhexis.eval.phantom.video import write_video
from rhexis.stream import read_frames


@pytest.fixture(scope="session")
def parts(clip, tmp_path_factory):
    """The clip as a recorder splits it: three files of 3 s, whose names sort wrongly as plain text."""
    folder, frames = tmp_path_factory.mktemp("parts"), read_frames(clip)
    for number in (9, 10, 11):
        write_video(folder / f"part{number}.mp4", (frame.rgb for frame in islice(frames, 90)), 30, crf=12)
    return folder
