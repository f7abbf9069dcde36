"""An algorithm's state as a typed record, and the one way in which such a record is saved and read back.

A record is a dataclass or a named tuple. Each field is an `int`, a `float`, another record, or a NumPy array whose
annotation carries an `Array`:

    @dataclass
    class ClimberState:
        best: Annotated[NDArray[np.float32], Array(np.float32, "genes")]
        failures: int
"""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evolve.errors import DamagedError

Arrays = Mapping[str, NDArray[Any]]
StateRecord = TypeVar("StateRecord")


class Array:
    """The item type and the axes of a field. Within one state, axes of the same name have the same length."""

    def __init__(self, dtype: DTypeLike, *axes: str, may_be_empty: bool = False) -> None:
        self.dtype = np.dtype(dtype)
        self.axes = axes
        self.may_be_empty = may_be_empty


NUMBERS = {int: Array(np.int64), float: Array(np.float64)}


def _fields(record_type: type) -> dict[str, Array | type]:
    """For each field, the array that stores it, or the type of the record that it holds."""
    fields: dict[str, Array | type] = {}
    for name, hint in get_type_hints(record_type, include_extras=True).items():
        if get_origin(hint) is Annotated and isinstance(get_args(hint)[-1], Array):
            fields[name] = get_args(hint)[-1]
        elif hint in NUMBERS:
            fields[name] = NUMBERS[hint]
        elif isinstance(hint, type) and get_type_hints(hint):
            fields[name] = hint
        else:
            raise TypeError(
                f"{record_type.__name__}.{name} cannot be saved. "
                "Declare it as int, float, Annotated[NDArray, Array(dtype, axes...)] or another record."
            )
    return fields


def to_arrays(record: object, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Return each field by its name, with no copy. The fields of an inner record are named `outer.inner`."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, field in _fields(type(record)).items():
        value = getattr(record, name)
        if not isinstance(field, Array):
            arrays |= to_arrays(value, f"{prefix}{name}.")
        elif not field.axes:
            arrays[prefix + name] = np.asarray(value, field.dtype)
        elif value.dtype == field.dtype and value.ndim == len(field.axes):
            arrays[prefix + name] = value
        else:  # Saving it would make a snapshot that cannot be resumed.
            raise TypeError(
                f"{type(record).__name__}.{name} is declared as {field.dtype} with the axes {field.axes}, "
                f"but holds {value.dtype} of shape {value.shape}."
            )
    return arrays


def from_arrays(
    record_type: type[StateRecord], arrays: Arrays, lengths: dict[str, int], prefix: str = ""
) -> StateRecord:
    """Return a record that holds copies of what `to_arrays` gave.

    `lengths` holds the axes whose length is known, and gains the others as they are met. Raises DamagedError if an
    array is missing, or has the wrong type or shape.
    """
    values = {}
    for name, field in _fields(record_type).items():
        if isinstance(field, Array):
            array = _checked(prefix + name, field, arrays, lengths)
            values[name] = array.astype(field.dtype, order="C") if field.axes else array.item()
        else:
            values[name] = from_arrays(field, arrays, lengths, f"{prefix}{name}.")
    return record_type(**values)


def _checked(name: str, field: Array, arrays: Arrays, lengths: dict[str, int]) -> NDArray[Any]:
    if name not in arrays:
        raise DamagedError(f"the algorithm's state has no {name}")
    array = arrays[name]
    if array.dtype != field.dtype:
        raise DamagedError(f"{name} in the algorithm's state holds {array.dtype}, not {field.dtype}")
    if array.ndim != len(field.axes):
        raise DamagedError(f"{name} in the algorithm's state has {array.ndim} axes, not {len(field.axes)}")
    if not array.size and not field.may_be_empty:
        raise DamagedError(f"{name} in the algorithm's state is empty")
    for axis, length in zip(field.axes, array.shape, strict=True):
        expected = lengths.setdefault(axis, length)
        if length != expected:
            raise DamagedError(f"{name} in the algorithm's state has {length:,} {axis}, not {expected:,}")
    return array
