"""Reads a JSON record that states its format's version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..configs import describe_faults
from .errors import InputError

Record = TypeVar("Record", bound=BaseModel)


def read_versioned(path: Path, kind: type[Record], newest: int) -> Record:
    try:
        values = json.loads(path.read_bytes())
        if (version := values["format_version"]) <= newest:
            return kind.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{path}: {describe_faults(error)}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object with a format_version ({error})") from None
    raise InputError(f"{path}: format {version} is newer than this Rhexis reads ({newest}); upgrade Rhexis")
