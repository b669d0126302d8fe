"""A study takes no segment of which a part is missing."""

import numpy as np
import pytest

from rhexis.configs import WHOLE_PICTURE
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.phantom.video import write_video
from rhexis.stream import InputError


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_only_a_segment_before_the_cut_enters_a_study(tmp_path):
    video, manifest = tmp_path / "a.mkv", tmp_path / "m.csv"
    write_video(video, np.random.default_rng(0).integers(0, 255, (40, 32, 32, 3), np.uint8), 10)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    for times in (",", "0,4", "1,"):
        manifest.write_text(f"video,skill,start,end\na.mkv,expert,{times}\n")
        with pytest.raises(InputError, match="row 2: the video file is cut short"):
            read_cohort(manifest, (), WHOLE_PICTURE)
    manifest.write_text("video,skill,start,end\na.mkv,expert,0,1\n")
    assert [sample.duration_s for sample in read_cohort(manifest, (), WHOLE_PICTURE).samples] == [1]
