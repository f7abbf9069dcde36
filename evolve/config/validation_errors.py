"""Validating tables against their models, with every fault reported at once and in the user's terms."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evolve.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)


def valid_keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting and table in `model`."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from valid_keys(field.annotation, f"{prefix}{name}.")


def validate(
    model: type[Model], table: Any, problems: list[str], prefix: str = "", other_keys: Sequence[str] = ()
) -> Model | None:
    """`table` as a `model`, or None after adding each of its faults to `problems`.

    `prefix` is where the table lies in a config. `other_keys` are valid elsewhere, and are offered for a misplaced key.
    """
    try:
        return model.model_validate(table)
    except ValidationError as failure:
        keys = [*valid_keys(model, prefix), *other_keys]
        first_faults: dict[str, str] = {}
        for error in failure.errors():
            key = prefix + ".".join(str(part) for part in error["loc"] if "[" not in str(part))
            first_faults.setdefault(key.rstrip("."), _describe(key, error, keys))
        problems += [f"{key or 'settings'}: {text}" for key, text in first_faults.items()]
        return None


def _describe(key: str, error: Any, keys: list[str]) -> str:
    if error["type"] == "extra_forbidden":
        return f"there is no such setting. {_suggest_key(key, keys)}"
    if error["type"] == "missing":
        return "this setting is required."
    given = f"{error['input']!r:.60}"
    choices = re.findall(r"'([^']+)'", error["ctx"]["expected"]) if error["type"] == "literal_error" else []
    if choices:
        return f"{given} is not a choice. {suggest(str(error['input']), choices)}"
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    return f"{message} (got {given})."


def _suggest_key(key: str, keys: list[str]) -> str:
    """Name the same key in another table if there is one, and otherwise the nearest key in this table."""
    table, _, name = key.rpartition(".")
    elsewhere = [valid for valid in keys if valid.rpartition(".")[2] == name]
    if elsewhere:
        return suggest(key, elsewhere)
    return suggest(name, {valid.rpartition(".")[2] for valid in keys if valid.rpartition(".")[0] == table})


def refuse(problems: list[str], heading: str = "Bad settings") -> None:
    """Raise one InputError that lists every problem, if there are any."""
    if problems:
        raise InputError("\n  ".join([f"{heading}:", *problems]))
