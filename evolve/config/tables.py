"""Nested tables of settings, as plain data."""

from collections.abc import Mapping
from typing import Any

from evolve.errors import InputError
from evolve.files import MAX_NESTING

Table = dict[str, Any]


def flatten(table: Mapping[str, Any], prefix: str = "") -> Table:
    """Nested tables as dotted keys."""
    flat: Table = {}
    for key, value in table.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def merge(base: Table, changes: Mapping[str, Any]) -> Table:
    """A copy of `base` with `changes` laid over it, table by table. Their keys may be dotted."""
    merged = dict(base)
    for dotted, value in changes.items():
        if dotted.count(".") >= MAX_NESTING:
            raise InputError(f"The setting {dotted:.40}... is nested more than the limit of {MAX_NESTING} levels deep.")
        key, _, rest = dotted.partition(".")
        value = {rest: value} if rest else value
        below = merged.get(key)
        merged[key] = merge(below if isinstance(below, dict) else {}, value) if isinstance(value, Mapping) else value
    return merged
