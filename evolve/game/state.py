"""A game's state and options, declared as annotated classes and stored as NumPy records."""

from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.compiled.random import substream
from evolve.errors import InputError
from evolve.settings import MAX_TICKS, Settings

f32 = Annotated[float, np.float32]
"""The type of a state's field that holds a 32-bit float. A plain `float` has 64 bits, and is slower."""
i32 = Annotated[int, np.int32]
"""The type of a state's field that holds a 32-bit integer. A plain `int` has 64 bits."""
Ticks = Annotated[int, Field(ge=1, le=MAX_TICKS, description="The episode ends after this many ticks.")]
"""The type of `max_ticks`, for a game that gives it another default: `max_ticks: Ticks = 900`."""
Floats = NDArray[np.float32]
"""An array of 32-bit floats, such as the inputs and the outputs that rules are given."""
Ints = NDArray[np.int32]
"""An array of 32-bit integers."""

PLAIN_TYPES: dict[object, type] = {float: np.float64, int: np.int64, bool: np.bool_, np.uint64: np.uint64}


def array(kind: type, *shape: int) -> np.dtype[Any]:
    """Declare the item type and the shape of an array in a state. Return the NumPy type of such a field.

    Example:
        `walls: Annotated[Floats, array(np.float32, 20, 4)]` declares 20 rows of 4 floats.
    """
    return np.dtype((kind, shape))


class Episode:
    """The state of one episode. A game subclasses this and declares its own fields, which all start at zero.

    A field is an `f32`, `i32`, `float`, `int`, `bool` or an `array`. The class is only a declaration: rules are given a
    record with these fields, so it has no methods and no default values.

    Example:
        class Dodge(Episode):
            x: f32
            lives: i32
    """

    fitness: float
    """The sum of the rewards so far. `finish` may rewrite it."""
    seed: int
    """The episode's seed."""
    rng: np.uint64
    """The random state, made from the seed. Draw from it with `random`, `uniform`, `below` and `normal`."""
    reward: f32
    """What the last tick paid."""
    tick: i32
    """Ticks finished."""
    queries: i32
    """How many queries this tick needs. It stays 1 unless the game has `answer` and sets it."""
    query: i32
    """Which of them is being asked."""
    seat: i32
    """Who is being asked. A game with several seats sets it in `observe`."""
    done: bool
    """Set this to end the episode."""
    success: bool
    """Set this if the player has reached the game's goal."""


class Options(Settings):
    """A game's settings, which users set in the `[options]` table. A game subclasses this pydantic model.

    Rules read numbers as `options.name`, and can compare a `Literal` option with a word. They can also read any
    `cached_property`, which is how a game gives them an array. Floats reach them as 32-bit floats.

    Example:
        class DodgeOptions(Options):
            max_ticks: Ticks = 900
            gap: float = 60.0
    """

    max_ticks: Ticks = 1000


def state_dtype(state: type[Episode]) -> np.dtype[Any]:
    """Return the record type that a state class declares. The fields of `Episode` come first."""
    fields = []
    for name, hint in get_type_hints(state, include_extras=True).items():
        kind = get_args(hint)[1] if get_origin(hint) is Annotated else PLAIN_TYPES.get(hint)
        if kind is None:
            raise InputError(f"{state.__name__}.{name} must be f32, i32, float, int, bool or an array, not {hint}.")
        if np.any(getattr(state, name, 0)):
            raise InputError(f"{state.__name__}.{name} has a value, but every field starts at zero. Set it in reset.")
        fields.append((name, kind))
    return np.dtype(fields, align=True)


def new_state(state: type[Episode], seed: int) -> Any:
    """Return a record of the class `state`, as `reset` expects to find it for `seed`. Use it to test rules in Python.

    Example:
        state = new_state(Dodge, seed=7)
        reset(state, DodgeOptions())
    """
    record = np.zeros(1, state_dtype(state)).view(np.recarray)[0]
    record.seed = (seed + 2**63) % 2**64 - 2**63  # It wraps as a signed 64-bit integer does.
    with np.errstate(over="ignore"):
        record.rng = substream(record.seed, 0)
    record.queries = 1
    return record


def option_choices(options: Options) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Return the words that each `Literal` option may hold."""
    hints = {name: field.annotation for name, field in type(options).model_fields.items()}
    return tuple((name, get_args(hint)) for name, hint in hints.items() if get_origin(hint) is Literal)


def options_record(options: Options) -> NDArray[np.void]:
    """Return the numbers, choices and derived tables of `options` as one record. Floats become float32."""
    kind = type(options)
    choices = dict(option_choices(options))
    derived = [name for name in dir(kind) if isinstance(getattr(kind, name, None), cached_property)]
    values: dict[str, NDArray[Any]] = {}
    for name in [*kind.model_fields, *derived]:
        value = getattr(options, name)
        if name in choices:
            values[name] = np.asarray(choices[name].index(value), np.int32)
        elif isinstance(value, np.ndarray | np.generic | bool | int):
            values[name] = np.asarray(value)
        elif isinstance(value, float):
            values[name] = np.asarray(value, np.float32)
    record = np.zeros(1, np.dtype([(name, value.dtype, value.shape) for name, value in values.items()], align=True))
    for name, value in values.items():
        record[name] = value
    return record
