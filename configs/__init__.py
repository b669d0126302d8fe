"""Typed settings and their TOML presets."""

from .jigsaws import JigsawsSettings
from .loading import ConfigError, describe_faults, load_settings, load_site_settings, site_file
from .section import Section, omitted_by_default
from .settings import (
    STUDY_SECTIONS,
    WHOLE_PICTURE,
    AttentionSettings,
    CaptureSettings,
    KeySettings,
    MeasureSettings,
    PictureSettings,
    PointSettings,
    Recipe,
    Settings,
    StudySettings,
    TcnSettings,
    TipTrainingSettings,
    TrackerSettings,
)

__all__ = [
    "STUDY_SECTIONS",
    "WHOLE_PICTURE",
    "AttentionSettings",
    "CaptureSettings",
    "ConfigError",
    "JigsawsSettings",
    "KeySettings",
    "MeasureSettings",
    "PictureSettings",
    "PointSettings",
    "Recipe",
    "Section",
    "Settings",
    "StudySettings",
    "TcnSettings",
    "TipTrainingSettings",
    "TrackerSettings",
    "describe_faults",
    "load_settings",
    "load_site_settings",
    "omitted_by_default",
    "site_file",
]
