"""The CURVE keys by which a capture machine and its monitor know each other, and hide the video between them."""

from pathlib import Path
from typing import Annotated, Literal

import zmq
from pydantic import Field
from zmq.utils import z85

from ...configs import Section
from ..errors import InputError
from ..files import check_replaceable, writing_outputs
from ..files.permissions import OWNER_ONLY_FILE_MODE
from ..versioned import read_record
from .authentication import start_authenticator

Role = Literal["capture", "monitor"]
Key = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Keys(Section):
    role: Role
    public: Key
    secret: Key
    peer: Key

    def serve(self, socket: zmq.Socket) -> None:
        """Without an authenticator, CURVE admits any client that knows the public key."""
        start_authenticator(socket.context, credentials_provider=self)
        socket.curve_secretkey, socket.curve_server = bytes.fromhex(self.secret), True

    def callback(self, _domain: str, client: bytes) -> bool:
        """The authenticator's question."""
        return _hex(client) == self.peer

    def join(self, socket: zmq.Socket) -> None:
        socket.curve_publickey, socket.curve_secretkey = bytes.fromhex(self.public), bytes.fromhex(self.secret)
        socket.curve_serverkey = bytes.fromhex(self.peer)


def new_keys() -> tuple[Keys, Keys]:
    """A matching pair: for the end that serves the pictures, and for the end that joins it."""
    (serving, serving_secret), (joining, joining_secret) = (map(_hex, zmq.curve_keypair()) for _ in range(2))
    return (
        Keys(role="capture", public=serving, secret=serving_secret, peer=joining),
        Keys(role="monitor", public=joining, secret=joining_secret, peer=serving),
    )


def write_keys(folder: Path) -> list[Path]:
    """A file for each machine, which only its owner can read."""
    pair = new_keys()
    paths = [folder / f"{keys.role}.key" for keys in pair]
    check_replaceable(*paths, only_new=True, remedy="The folder holds keys already; delete them, or name another.")
    with writing_outputs(*paths, only_new=True, mode=OWNER_ONLY_FILE_MODE) as drafts:
        for draft, keys in zip(drafts, pair, strict=True):
            draft.write_text(keys.model_dump_json(indent=2) + "\n", "utf-8")
    return paths


def read_keys(path: Path, role: Role) -> Keys:
    if not path.is_file():
        raise InputError(f"{path}: expected the file {role}.key, which `rhexis keys` makes")
    keys = read_record(path, Keys)
    if keys.role != role:
        raise InputError(f"{path}: these are the {keys.role} machine's keys; expected {role}.key")
    return keys


def _hex(key: bytes) -> str:
    return z85.decode(key).hex()
