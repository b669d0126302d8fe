"""Typed settings and their TOML presets."""
