"""Writing files: whole or not at all, one writer at a time, and never over somebody else's."""

from .atomic import replacing, write_whole
from .locking import locked
from .ownership import check_replaceable, write_output, writing_outputs
from .permissions import create_private_file, make_private_folder

__all__ = [
    "check_replaceable",
    "create_private_file",
    "locked",
    "make_private_folder",
    "replacing",
    "write_output",
    "write_whole",
    "writing_outputs",
]
