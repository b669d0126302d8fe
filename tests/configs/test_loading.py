import pytest

from rhexis.configs import ConfigError, load_settings


@pytest.mark.parametrize(
    "content", [b"[measures]\nlimbus_mm = 12\n", b"\xef\xbb\xbf[measures]\r\nlimbus_mm = 12.0\r\n"]
)
def test_a_file_changes_only_the_keys_that_it_names(tmp_path, content):
    (tmp_path / "site.toml").write_bytes(content)
    wanted = load_settings().model_dump()
    wanted["measures"]["limbus_mm"] = 12
    assert load_settings(tmp_path / "site.toml").model_dump() == wanted


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[measures]\nlimbus = 12", "measures.limbus: unknown key"),
        (b"[measure]\nlimbus_mm = 12", "measure: unknown key"),
        (b"[measures]\nlimbus_mm = 117", "measures.limbus_mm: Input should be less"),
        (b"[measures]\nlimbus_mm = nan", "measures.limbus_mm"),
        (b"[measures]\nlimbus_mm = 11,7", "line 2"),
        (b"measures = 3", "measures: Input should be"),
        (b"[tracker]\nsize_wh = [250, 192]", "multiple of 32"),
        (b"[attention]\nwidths = [16]", "widths and depths"),
        ("[measures]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "site.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=rf"site\.toml.*{cause}"):
        load_settings(tmp_path / "site.toml")


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(ConfigError, match="default or paper"):
        load_settings("papr")


@pytest.mark.parametrize("written", ["1.25", '"5:4"', '" 10 : 8 "', '"5/4"', '"1.25"'])
def test_a_pixel_aspect_is_a_number_or_a_ratio(tmp_path, written):
    (tmp_path / "site.toml").write_text(f"picture.pixel_aspect = {written}")
    assert load_settings(tmp_path / "site.toml").picture.pixel_aspect == 1.25


@pytest.mark.parametrize(
    "line",
    [
        *(f"pixel_aspect = {value}" for value in ("0", "nan", "true", "[4, 3]", '"4:0"', '"4:"', '"wide"', "40")),
        *(f"video_track = {value}" for value in ("0", "1.5", '"second"')),
        'stereo = "3d"',
    ],
)
def test_a_picture_setting_that_means_nothing_is_refused(tmp_path, line):
    (tmp_path / "site.toml").write_text(f"[picture]\n{line}")
    with pytest.raises(ConfigError, match=f"picture.{line.split()[0]}: "):
        load_settings(tmp_path / "site.toml")


def test_unset_picture_settings_are_not_stored_so_finished_cases_keep_their_digest():
    assert repr(load_settings().picture.model_dump()) == "{'crop': (0.0, 0.0, 1.0, 1.0), 'masks': ()}"
