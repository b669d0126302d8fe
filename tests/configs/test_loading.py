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
