"""A study neither learns from nor scores what edited footage spoils."""

import cv2
import numpy as np

from rhexis.configs import load_settings
from rhexis.eval.archive.cohort import read_cohort
from rhexis.eval.phantom.scene import Phantom
from rhexis.eval.phantom.video import write_video
from rhexis.eval.study.methods.yardsticks import Duration, Motion
from rhexis.eval.study.supplies import Supplies


def test_a_title_card_leaves_out_the_duration_and_a_squeezed_picture_only_the_rest(tmp_path):
    clean = [Phantom(3, (320, 240)).render(4 + index / 20) for index in range(16)]
    edits = {
        "clean": clean,
        "titled": [np.zeros_like(clean[0])] * 8 + clean,
        "squeezed": [cv2.resize(picture, (240, 240)) for picture in clean],
    }
    for name, pictures in edits.items():
        write_video(tmp_path / f"{name}.mp4", pictures, 20)
    (manifest := tmp_path / "m.csv").write_text(
        "video,skill\nclean.mp4,expert\ntitled.mp4,novice\nsqueezed.mp4,novice\n"
    )
    settings = load_settings()
    cohort = read_cohort(manifest, [], settings.picture)
    (cache := tmp_path / "cache").mkdir()
    supplies = Supplies(cohort, settings, ["default"], False, cache, "cpu")
    videos = {
        kind: supplies.videos(kind, cohort.samples, supplies.tips_for(kind, [], False)) for kind in (Duration, Motion)
    }
    for sample, sources in supplies.lacking():
        supplies.cache.fill(sample, sources)

    clean, titled, squeezed = map(Duration(settings).why_unscored, videos[Duration])
    assert clean is None and "title card" in titled and squeezed is None
    clean, titled, squeezed = map(Motion(settings).why_unscored, videos[Motion])
    assert clean is None and "title card" in titled and "not round" in squeezed
