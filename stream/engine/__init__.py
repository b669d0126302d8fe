"""Frames to tips, measures and scores, with no socket, clock or file."""

# Cases are compared only within one version. Raise it with any change, here or in the reader, that moves a number.
ENGINE_VERSION = 1
