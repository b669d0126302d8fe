"""Reads other tools' label files, and the public sets in their own layouts."""
