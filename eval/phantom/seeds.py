"""Which seeds serve what. Training never sees a seed below FIRST_TRAINING_SEED."""

FIRST_TRAINING_SEED = 1_000_000
_PURPOSES = ("tips", "encoder", "head", "tcn", "lstm")


def training_seeds(purpose: str, count: int) -> range:
    """Each network has seeds of its own, so none learns from features of a picture that another has memorised."""
    first = FIRST_TRAINING_SEED * (1 + _PURPOSES.index(purpose))
    return range(first, first + count)
