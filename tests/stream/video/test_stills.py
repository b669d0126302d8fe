import struct

import av
import cv2
import numpy as np
import pytest

from rhexis.stream import InputError, read_frames
from rhexis.stream.video import duration_s, read_image


@pytest.fixture
def save(tmp_path):
    def save(suffix, rgb, convert=lambda bgr: bgr, orientation=None):
        pixels = convert(np.ascontiguousarray(rgb[..., ::-1]))
        options = [cv2.IMWRITE_WEBP_QUALITY, 95] if suffix == ".webp" else []
        if orientation is None:
            _, data = cv2.imencode(suffix, pixels, options)
        else:
            exif = np.frombuffer(b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x0112, 3, 1, orientation, 0), np.uint8)
            _, data = cv2.imencodeWithMetadata(suffix, pixels, [cv2.IMAGE_METADATA_EXIF], [exif], options)
        path = tmp_path / f"still %d{suffix}"
        path.write_bytes(data.tobytes())
        return path

    return save


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tiff", ".webp"])
@pytest.mark.parametrize("size_wh", [(161, 121), (1280, 720)])
def test_formats_at_odd_and_hd_sizes(save, scene, suffix, size_wh):
    path = save(suffix, scene.draw(0, size_wh))
    frame = read_image(path)
    assert frame.time == 0
    scene.assert_picture(frame, size_wh)
    for read_video in (duration_s, lambda path: list(read_frames(path))):
        with pytest.raises(InputError, match="still image"):
            read_video(path)


@pytest.mark.parametrize(
    "convert",
    [lambda bgr: bgr.astype(np.uint16) * 257, lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)],
    ids=["16-bit", "alpha"],
)
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_deep_and_transparent_pixels(save, scene, suffix, convert):
    assert np.abs(read_image(save(suffix, scene.draw(), convert)).rgb.astype(int) - scene.draw()).max() <= 1


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
def test_grey_keeps_its_levels(save, suffix):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[None, :, None], (16, 256, 3))
    assert np.abs(read_image(save(suffix, ramp, lambda bgr: bgr[..., 0])).rgb.astype(int) - ramp).max() <= 1


def test_a_palette(tmp_path, scene):
    colours, indices = np.unique(scene.draw().reshape(-1, 3), axis=0, return_inverse=True)
    argb = np.full((256, 4), 255, np.uint8)
    argb[: len(colours), 1:] = colours
    picture = av.VideoFrame.from_ndarray((indices.reshape(120, 160).astype(np.uint8), argb), format="pal8")
    (tmp_path / "a.png").write_bytes(encode_png(picture))
    assert np.array_equal(read_image(tmp_path / "a.png").rgb, scene.draw())


def test_a_png_stored_in_passes_is_not_deinterlaced(tmp_path):
    stripes = np.zeros((32, 32, 3), np.uint8)
    stripes[::2] = 200
    (tmp_path / "a.png").write_bytes(encode_png(av.VideoFrame.from_ndarray(stripes), {"flags": "+ildct"}))
    frame = read_image(tmp_path / "a.png")
    assert np.array_equal(frame.rgb, stripes)
    assert np.abs(frame.resized((8, 8)).astype(int) - 100).max() <= 1


def encode_png(picture, options=None):
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = picture.width, picture.height, picture.format.name
    encoder.options = options or {}
    return b"".join(bytes(packet) for packet in encoder.encode(picture) + encoder.encode(None))


STORED_FOR_ORIENTATION = {
    1: lambda rgb: rgb,
    2: np.fliplr,
    3: lambda rgb: np.rot90(rgb, 2),
    4: np.flipud,
    5: lambda rgb: rgb.swapaxes(0, 1),
    6: np.rot90,
    7: lambda rgb: np.rot90(rgb, 2).swapaxes(0, 1),
    8: lambda rgb: np.rot90(rgb, -1),
}


@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_exif_orientation(save, scene, suffix, orientation):
    stored = STORED_FOR_ORIENTATION[orientation](scene.draw())
    scene.assert_picture(read_image(save(suffix, stored, orientation=orientation)))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_half_a_still_is_refused(save, scene, suffix):
    path = save(suffix, scene.draw(0, (640, 480)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged"):
        read_image(path)


def test_a_still_over_the_limit_is_refused(save):
    with pytest.raises(InputError, match="8x9000, over the limit"):
        read_image(save(".png", np.zeros((9000, 8, 3), np.uint8)))


def test_a_video_is_refused(record):
    with pytest.raises(InputError, match="a video, not a still image"):
        read_image(record())
