"""Simulated capsulorhexis video with known tips, eye, path and skill."""
