"""Typed settings and their TOML presets."""

from .loading import ConfigError, describe_faults, load_settings, load_site_settings, site_file
from .settings import (
    WHOLE_PICTURE,
    AttentionSettings,
    CaptureSettings,
    KeySettings,
    MeasureSettings,
    PictureSettings,
    Section,
    Settings,
    TcnSettings,
    TipTrainingSettings,
    TrackerSettings,
)

__all__ = [
    "WHOLE_PICTURE",
    "AttentionSettings",
    "CaptureSettings",
    "ConfigError",
    "KeySettings",
    "MeasureSettings",
    "PictureSettings",
    "Section",
    "Settings",
    "TcnSettings",
    "TipTrainingSettings",
    "TrackerSettings",
    "describe_faults",
    "load_settings",
    "load_site_settings",
    "site_file",
]
