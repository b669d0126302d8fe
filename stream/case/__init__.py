"""The case folder, and the runs that fill it."""
