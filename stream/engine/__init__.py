"""Frames to tips, measures and scores, with no socket, clock or file."""
