"""Settings from a preset's name or a user's TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from pydantic import ValidationError

from .settings import Settings

PRESETS = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}


class ConfigError(ValueError):
    """A settings file cannot be used. The message names it and the cause."""


def load_settings(config: str | Path = "default") -> Settings:
    """The default preset, overlaid with the named preset or file."""
    return _overlaid(PRESETS.get(str(config), Path(config)))


def site_file() -> Path:
    return Path(os.environ.get("RHEXIS_SITE") or user_config_path("rhexis", False, roaming=True) / "site.toml")


def load_site_settings(config: str | Path = "default") -> Settings:
    """For a site's own pictures: its site file lies between the default preset and `config`."""
    # A site file that was named but is missing must not pass in silence: its masks hide patients' names.
    site = [site_file()] if os.environ.get("RHEXIS_SITE") or site_file().exists() else []
    return _overlaid(*site, *([] if config == "default" else [PRESETS.get(str(config), Path(config))]))


def _overlaid(*paths: Path) -> Settings:
    values = _read(PRESETS["default"])
    for path in paths:
        for name, section in _read(path).items():
            values[name] = values.get(name, {}) | section if isinstance(section, dict) else section
        try:
            Settings.model_validate(values)
        except ValidationError as error:
            raise ConfigError(f"{path}: {describe_faults(error)}") from None
    return Settings.model_validate(values)


def describe_faults(error: ValidationError) -> str:
    """Every fault on one line, each after its key."""
    faults = []
    for fault in error.errors():
        key = ".".join(map(str, fault["loc"]))
        cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{key}: {cause}" if key else cause)
    return "; ".join(faults)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ConfigError(
            f"{path}: {error.strerror}; expected a TOML file, or {' or '.join(sorted(PRESETS))}"
        ) from None
    except ValueError as error:
        raise ConfigError(f"{path}: not a TOML file in UTF-8: {error}") from None
