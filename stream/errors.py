"""The errors that a user can act on."""

import errno

# With these, the path that was given cannot be used. Any other error of the system is a fault of the machine.
_BAD_PATH = {
    *(errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP),
    *(errno.EACCES, errno.EPERM, errno.EROFS),
}


class InputError(ValueError):
    """A video, bundle, case, setting or device cannot be used. The message names it and the cause."""


class SaveError(InputError):
    """The system refused to store a file, as it does when the disk is full."""

    def __init__(self, path: object, strerror: str, number: int | None = None) -> None:
        super().__init__(path, strerror, number)
        self.path, self.strerror, self.errno = path, strerror, number

    def __str__(self) -> str:
        is_refused = self.errno in _BAD_PATH
        remedy = "Check its folder and permissions, and close it in other programs" if is_refused else "Check the disk"
        return f"{self.path}: it cannot be saved: {self.strerror}. {remedy}, then try again."


class ReadError(InputError):
    """The system failed to read a file, as it does when a disk is failing or a network drive drops."""

    def __init__(self, path: object, strerror: str | None, number: int | None) -> None:
        super().__init__(path, strerror, number)
        self.path, self.strerror, self.errno = path, strerror, number

    def __str__(self) -> str:
        remedy = "" if self.errno in _BAD_PATH else ". Check the disk or the network drive, then try again."
        return f"{self.path}: it cannot be read ({self.strerror}){remedy}"


def is_bad_input(error: BaseException) -> bool:
    """Whether other input would mend it. If not, the fault is the machine's or Rhexis's own."""
    if isinstance(error, SaveError | ReadError):
        return error.errno in _BAD_PATH
    if isinstance(error, InputError) and isinstance(error.__context__, ReadError):  # It adds where the file was listed.
        return is_bad_input(error.__context__)
    if isinstance(error, OSError):
        return error.errno in _BAD_PATH and error.filename is not None
    return isinstance(error, InputError)
