"""Training of the tracker and the skill models."""
