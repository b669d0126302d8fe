"""Reads the JSON records of cases, bundles and labels."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..configs import describe_faults
from .errors import InputError

MAX_RECORD_MB = 64


def read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_RECORD_MB << 20:
        raise InputError(f"{path}: over the limit of {MAX_RECORD_MB} MB for such a file")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged; not a JSON object ({error})") from None


def read_record[Record: BaseModel](path: Path, kind: type[Record], values: Any = None) -> Record:
    try:
        return kind.model_validate(values or read_json(path))
    except ValidationError as error:
        raise InputError(f"{path}: {describe_faults(error)}") from None


def read_versioned[Record: BaseModel](path: Path, kind: type[Record], newest: int) -> Record:
    values = read_json(path)
    try:
        if (version := values["format_version"]) <= newest:
            return read_record(path, kind, values)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object with a format_version ({error})") from None
    raise InputError(f"{path}: format {version} is newer than this Rhexis reads ({newest}); upgrade Rhexis")
