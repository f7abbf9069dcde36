"""Testing stored JSON against a typed record. pydantic would do it, but `status` cannot wait for its import."""

from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict


def conforms(value: object, kind: Any) -> bool:
    """Whether plain data has the type `kind`. A TypedDict may have further keys."""
    if is_typeddict(kind):
        if not isinstance(value, dict) or not kind.__required_keys__ <= value.keys():
            return False
        return all(conforms(value[key], hint) for key, hint in get_type_hints(kind).items() if key in value)
    origin = get_origin(kind)
    if origin is UnionType:
        return any(conforms(value, option) for option in get_args(kind))
    if origin is list:
        return isinstance(value, list) and all(conforms(item, get_args(kind)[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(conforms(item, get_args(kind)[1]) for item in value.values())
    if kind in (int, float) and isinstance(value, int):
        return abs(value) <= 2**64
    return kind is Any or isinstance(value, kind)


def conforms_to_fields(values: dict[str, Any], record: type) -> bool:
    """Whether each of `values` has the type of the field of that name in a dataclass."""
    hints = get_type_hints(record)
    return all(name in hints and conforms(value, hints[name]) for name, value in values.items())
