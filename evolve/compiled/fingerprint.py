"""A digest of everything that numba would compile into a function.

numba freezes the globals that a function reads, but its cache only watches the function's own file. This digest
follows the code itself through every helper and constant, so a cache keyed by it cannot go stale.
"""

import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba.types import Type

# Their versions are part of the cache key, so their insides need no walking.
LIBRARIES = frozenset({"numba", "llvmlite", "numpy", "math", "builtins", "operator", "typing"})


def fingerprint(*roots: object) -> str:
    """Hash `roots` and all the code and constants that they reach. Line numbers and comments do not count."""
    digest = hashlib.sha256()
    for part in _parts(roots, set(), ()):
        digest.update(part if isinstance(part, bytes) else part.encode())
        digest.update(b"\0")
    return digest.hexdigest()[:24]


def _parts(value: object, seen: set[object], names: tuple[str, ...]) -> Iterator[str | bytes]:
    """Describe `value`. `names` are the attributes that the code which reads it might look up."""
    if isinstance(value, np.ndarray):
        yield from (str(value.dtype), str(value.shape), value.tobytes())
    elif isinstance(value, tuple | list):
        yield f"{len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _parts(item, seen, names)
    elif isinstance(value, dict):
        yield from _parts(list(value.items()), seen, names)
    elif isinstance(value, frozenset):
        yield from sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield from (value.co_code, repr(value.co_names))
        yield from _parts(value.co_consts, seen, ())
    elif isinstance(value, ModuleType | type):
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        yield repr(getattr(value, "_fields", "")) if isinstance(value, type) else ""
        if home.partition(".")[0] in LIBRARIES:
            yield value.__name__
        elif (value, names) not in seen:
            seen.add((value, names))
            yield from _parts([vars(value)[name] for name in names if name in vars(value)], seen, names)
    elif callable(value) and not isinstance(value, Type):
        yield from _function_parts(inspect.unwrap(value), seen)
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | Type | None):
        yield repr(value)


def _function_parts(function: object, seen: set[object]) -> Iterator[str | bytes]:
    yield getattr(function, "__name__", "")
    if not isinstance(function, FunctionType) or function in seen:
        return
    seen.add(function)
    if str(function.__module__).partition(".")[0] in LIBRARIES:
        return
    names = tuple(dict.fromkeys(_names(function.__code__)))
    read = [function.__globals__[name] for name in names if name in function.__globals__]
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _parts((function.__code__, function.__defaults__, read, captured), seen, names)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
