"""The errors that a user can act on."""


class InputError(ValueError):
    """A video, bundle, case, setting or device cannot be used. The message names it and the cause."""
