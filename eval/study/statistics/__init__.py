"""The figures of a study, from its held-out predictions."""
