"""The base of every table of settings, and the types and limits that the tables share."""

from typing import Annotated, Any, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

MAX_POPULATION = 1_000_000
MAX_EPISODES = 10_000
MAX_GENERATION_EPISODES = 50_000_000
MAX_POPULATION_GENES = 200_000_000
MAX_INPUTS = 20_000
MAX_NODES = 2_048
MAX_EDGES = 1_000_000
MAX_TICKS = 2_000_000_000

Probability = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """An immutable table that refuses unknown keys, NaN and infinity. A field's docstring documents it."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, ser_json_inf_nan="constants", frozen=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Take one item for a list of one, and never read true or false as a number."""
        kind = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and kind not in (bool, Any):
            raise ValueError("this is not a true-or-false setting")
        return [value] if get_origin(kind) is tuple and isinstance(value, str | int | float) else value
