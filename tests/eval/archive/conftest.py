from fractions import Fraction
from itertools import islice

import av
import pytest

from rhexis.eval.archive.manifest import read_manifest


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


@pytest.fixture
def write_table(tmp_path):
    """Writes CSV text, bytes or a workbook beside some empty videos, which will do where no picture is read."""
    for name in ("a.mp4", "b.mp4", "c.mp4"):
        (tmp_path / name).touch()

    def write(content):
        if isinstance(content, str | bytes):
            (tmp_path / "m.csv").write_bytes(content.encode() if isinstance(content, str) else content)
            return tmp_path / "m.csv"
        content.save(tmp_path / "m.xlsx")
        return tmp_path / "m.xlsx"

    return write


@pytest.fixture
def entries_of(write_table):
    def read(content, *columns, encoding=None):
        operations = read_manifest(write_table(content), columns, encoding)[1]
        return [entry for operation in operations for entry in operation.entries]

    return read


@pytest.fixture
def times_of(entries_of):
    def read(content, *columns):
        return [(one.video.stem, one.start_s, one.end_s) for one in entries_of(content, *columns) if not one.skip]

    return read
