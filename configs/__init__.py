"""Typed settings and their TOML presets."""

from .loading import ConfigError, describe_faults, load_settings
from .settings import (
    AttentionSettings,
    MeasureSettings,
    Section,
    Settings,
    TcnSettings,
    TipTrainingSettings,
    TrackerSettings,
)

__all__ = [
    "AttentionSettings",
    "ConfigError",
    "MeasureSettings",
    "Section",
    "Settings",
    "TcnSettings",
    "TipTrainingSettings",
    "TrackerSettings",
    "describe_faults",
    "load_settings",
]
