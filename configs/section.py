"""What all sections of the settings are made of."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Choice = TypeVar("Choice")
# Values to choose from.
Grid = Annotated[tuple[Choice, ...], Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
