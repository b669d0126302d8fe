from fractions import Fraction
from itertools import islice

import av
import pytest


@pytest.fixture(scope="session")
def parts(clip, tmp_path_factory):
    """The clip as a recorder splits it: three files of 3 s, whose names sort wrongly as plain text.

    Without loss, so that they hold the clip's very pictures.
    """
    folder = tmp_path_factory.mktemp("parts")
    with av.open(clip) as whole:
        pictures = whole.decode(video=0)
        for number in (9, 10, 11):
            with av.open(folder / f"part{number}.mp4", "w") as part:
                stream = part.add_stream("libx264", 30, {"qp": "0", "preset": "ultrafast"}, width=320, height=240)
                for index, picture in enumerate(islice(pictures, 90)):
                    picture.pts, picture.time_base = index, Fraction(1, 30)
                    part.mux(stream.encode(picture))
                part.mux(stream.encode())
    return folder
