import numpy as np
import pytest

from rhexis.stream.video import same_video, video_id
from rhexis.stream.video.identity import READ_WHOLE_BYTES


@pytest.mark.parametrize("size", [1, (1 << 20) + 1, 5_000_001, READ_WHOLE_BYTES, 3 * READ_WHOLE_BYTES + 7])
def test_a_copy_that_is_preallocated_and_unfinished_is_another_video(tmp_path, size):
    rng, path = np.random.default_rng(size), tmp_path / "a.dv"
    whole = rng.integers(1, 256, size, np.uint8).tobytes()
    path.write_bytes(whole)
    finished = video_id(path)
    for copied in (*rng.integers(0, size, 2), size - 1):
        path.write_bytes(whole[:copied].ljust(size, b"\0"))
        assert not same_video(video_id(path), finished)
    (tmp_path / "renamed.dv").write_bytes(whole)
    assert video_id(tmp_path / "renamed.dv") == finished


def test_the_id_that_an_earlier_release_stored_still_matches(short_clip):
    assert same_video("video-14b4756b", video_id(short_clip)) and same_video(video_id(short_clip), "video-14b4756b")
    assert not same_video("video-14b4756c", video_id(short_clip)) and not same_video("cadis-1", "cadis-1-2")
