"""What all sections of the settings are made of."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

# Values to choose from.
type Grid[Choice] = Annotated[tuple[Choice, ...], Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def omitted_by_default(default: object) -> Any:
    """A field that is dumped only if it has another value. Adding one changes no stored record's digest."""
    return Field(default=default, exclude_if=lambda value: value == default)
