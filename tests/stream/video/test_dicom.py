"""Video inside DICOM, as pydicom writes it."""

import tracemalloc

import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from rhexis.configs import WHOLE_PICTURE
from rhexis.stream import InputError, read_frames
from rhexis.stream.video import holds_video, length_s, read_image
from rhexis.stream.video.truncation import find_truncation

TIMES_S = np.arange(40) / 25


@pytest.fixture
def wrap(tmp_path):
    def wrap(data, syntax, fragments=1):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.SOPClassUID, dataset.SOPInstanceUID = uid.VideoMicroscopicImageStorage, "1.2.3"
        dataset.PatientName, dataset.BitsAllocated = "Test^Phantom", 8
        dataset.ReferencedImageSequence = [Dataset()]
        dataset.PixelData = encapsulate([data], fragments) if syntax.is_encapsulated else data
        dataset.save_as(tmp_path / "IM0001", enforce_file_format=True)
        return tmp_path / "IM0001"

    return wrap


@pytest.mark.parametrize("fragments", [1, 37])
@pytest.mark.parametrize(
    ("suffix", "codec", "syntax"),
    [
        (".mpg", "mpeg2video", uid.MPEG2MPML),
        (".m2v", "mpeg2video", uid.MPEG2MPHLF),
        (".mp4", "libx264", uid.MPEG4HP41),
        (".ts", "libx264", uid.MPEG4HP422DF),
        (".mp4", "libx265", uid.HEVCMP51),
    ],
)
def test_the_video_inside_is_read_and_sought(record, scene, wrap, suffix, codec, syntax, fragments):
    path = wrap(record(suffix, TIMES_S, codec=codec, options={"g": "10"}).read_bytes(), syntax, fragments)
    assert holds_video(path)
    assert find_truncation(path, WHOLE_PICTURE) is None
    assert length_s(path) == pytest.approx(1.6)
    scene.assert_video(read_frames(path, 0, 0.2), TIMES_S[:5])
    scene.assert_video(read_frames(path, 1.2), TIMES_S[30:])


def test_it_is_not_read_into_memory(record, wrap):
    path = wrap(record(".ts").read_bytes() + bytes(20 << 20), uid.MPEG4HP41)
    tracemalloc.start()
    try:
        assert len(list(read_frames(path))) == 12
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("fragments", [1, 9])
def test_a_cut_copy_is_read_up_to_the_cut_and_known_as_cut(record, wrap, fragments):
    path = wrap(record(".ts", TIMES_S).read_bytes(), uid.MPEG4HP41F, fragments)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 0.5 < find_truncation(path, WHOLE_PICTURE).readable_s < 1.3


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.JPEGBaseline8Bit])
def test_other_dicom_is_refused_as_dicom(wrap, syntax):
    path = wrap(bytes(64), syntax)
    assert not holds_video(path)
    for read in (length_s, read_image):
        with pytest.raises(InputError, match="a DICOM file without MPEG-2"):
            read(path)


def test_a_header_that_breaks_off_anywhere_is_refused_as_dicom(record, wrap):
    video = record().read_bytes()
    path = wrap(video, uid.MPEG4HP41)
    data = path.read_bytes()
    for size in range(132, data.index(video), 7):
        path.write_bytes(data[:size])
        with pytest.raises(InputError, match="DICOM"):
            length_s(path)
