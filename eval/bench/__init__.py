"""Measurements of a bundle's accuracy and speed."""
