"""What made a stored case's numbers, so that only like is compared with like."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..bundle import Bundle, open_bundle
from ..bundle.folder import shipped_bundles
from ..errors import InputError
from .record import Header

FIRST_ENGINE = 1  # It made every case of format 2.


class Provenance(NamedTuple):
    tracker: str
    skill: str | None
    engine: int


def provenance_of(header: Header) -> Provenance:
    model = header.model
    if model.tracker and model.engine:
        return Provenance(model.tracker, model.skill, model.engine)
    return _of_earlier_format(model.fingerprint, header.bundle)


def made_by(header: Header, bundle: Bundle) -> bool:
    """Whether this is the very bundle that analysed the case."""
    return header.model.fingerprint == (bundle.fingerprint if header.model.tracker else bundle.files_fingerprint)


@lru_cache(maxsize=64)
def _of_earlier_format(files_fingerprint: str, address: str | None) -> Provenance:
    """Such a case names only its bundle's files. If that bundle is gone, the files stand for all that made it."""
    for model in filter(None, [address, *shipped_bundles()]):
        with suppress(InputError):
            if (bundle := open_bundle(model)).files_fingerprint == files_fingerprint:
                return Provenance(bundle.tracker_fingerprint, bundle.skill_fingerprint, FIRST_ENGINE)
    return Provenance(files_fingerprint, files_fingerprint, FIRST_ENGINE)
