"""A digest of everything that numba would compile into a function.

numba freezes the globals that a function reads, but its cache only watches the function's own file. This digest
follows the code itself through every helper and constant, so a cache keyed by it cannot go stale.
"""

import hashlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.types import Type

from evolve.compiled.internals import jit_settings, overloads_by_function

# Their versions are part of the cache key, so their insides need no walking.
LIBRARIES = frozenset({"numba", "llvmlite", "numpy", "math", "builtins", "operator", "typing"})
PLAIN_VALUES = int | float | complex | str | bytes | np.generic | np.dtype | Type | range | slice | None

Parts = Iterator[str | bytes]
Names = tuple[str, ...]


class Survey(NamedTuple):
    """What some functions and values reach."""

    digest: str
    """It is the same in every process. Line numbers and comments do not count."""
    complete: bool
    """False if something was reached whose contents cannot be seen, and so may change while the digest does not."""
    functions: tuple[CodeType, ...]


def survey(*roots: object) -> Survey:
    """Follow `roots` to all the code and constants that they reach."""
    walk = _Walk()
    digest = hashlib.sha256()
    for part in walk.parts(roots, ()):
        digest.update(part if isinstance(part, bytes) else part.encode(errors="surrogatepass"))
        digest.update(b"\0")
    return Survey(digest.hexdigest()[:24], walk.complete, tuple(walk.functions))


def fingerprint(*roots: object) -> str:
    """Hash `roots` and all the code and constants that they reach. Line numbers and comments do not count."""
    return survey(*roots).digest


def _in_library(module: object) -> bool:
    return str(module).partition(".")[0] in LIBRARIES


class _Walk:
    """One pass over everything that some values reach, which describes each thing as strings and bytes."""

    def __init__(self) -> None:
        self.complete = True
        self.functions: list[CodeType] = []
        self._seen: dict[tuple[int, Names], object] = {}

    @cached_property
    def _overloads(self) -> dict[int, list[Any]]:
        return overloads_by_function()

    def _first_visit(self, value: object, names: Names = ()) -> bool:
        is_new = (id(value), names) not in self._seen
        self._seen[id(value), names] = value  # While it is kept, nothing else can take its id.
        return is_new

    def parts(self, value: object, names: Names) -> Parts:
        """Describe `value`. `names` are the attributes that the code which reads it might look up."""
        if isinstance(value, Enum):
            yield from (value.name, type(value).__name__)
            yield from self.parts(type(value), names)
        elif isinstance(value, np.ndarray):
            yield from (str(value.dtype), str(value.shape))
            yield from self.parts(value.tolist(), names) if value.dtype.hasobject else [value.tobytes()]
        elif isinstance(value, tuple | list):
            yield f"{len(value)} {getattr(value, '_fields', '')}"
            for item in value:
                yield from self.parts(item, names)
        elif isinstance(value, Mapping):
            if not value or self._first_visit(value, names):
                yield from self.parts(list(value.items()), names)
        elif isinstance(value, frozenset | set):
            yield from sorted(repr(item) if isinstance(item, PLAIN_VALUES) else fingerprint(item) for item in value)
        elif isinstance(value, CodeType):
            self.functions.append(value)
            yield from (value.co_code, repr(value.co_names))
            yield from self.parts(value.co_consts, ())
        elif isinstance(value, ModuleType | type):
            yield from self._namespace_parts(value, names)
        elif isinstance(value, PLAIN_VALUES):
            yield repr(value)
        elif isinstance(value, FunctionType):
            yield from self._function_parts(value)
        elif value is not Ellipsis:
            yield from self._object_parts(value, names)

    def _namespace_parts(self, value: ModuleType | type, names: Names) -> Parts:
        yield repr(getattr(value, "_fields", "")) if isinstance(value, type) else ""
        if _in_library(value.__name__ if isinstance(value, ModuleType) else value.__module__):
            yield value.__name__
            return
        if not self._first_visit(value, names):
            return
        if isinstance(value, ModuleType):
            yield from self.parts([getattr(value, name) for name in names if hasattr(value, name)], names)
            return
        bases = reversed(value.__mro__[:-1])  # All but `object`, with each subclass after what it overrides.
        attributes = {name: item for base in bases for name, item in vars(base).items()}
        fields = getattr(value, "_fields", ())
        read = [attributes[name] for name in names if name in attributes and name not in fields]
        yield from self.parts(read, names)
        if issubclass(value, Enum):
            yield from self.parts([(name, member.value) for name, member in value.__members__.items()], names)
        elif attributes.get("_field_defaults"):
            yield from self.parts(attributes["_field_defaults"], names)

    def _function_parts(self, function: FunctionType) -> Parts:
        yield function.__name__
        if not self._first_visit(function) or _in_library(function.__globals__.get("__name__")):
            return
        names = tuple(dict.fromkeys(_names(function.__code__)))
        read = [function.__globals__[name] for name in names if name in function.__globals__]
        captured = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is still empty.
                captured.append(cell.cell_contents)
        if "getattr" in names:
            names += tuple(word for word in function.__code__.co_consts if isinstance(word, str))
        yield from self.parts((function.__code__, function.__defaults__, read, captured), names)
        if function.__kwdefaults__:
            yield from self.parts(function.__kwdefaults__, names)
        for overload in self._overloads.get(id(function), ()):
            if not _in_library(overload.__module__):
                yield from self.parts(overload, ())

    def _object_parts(self, value: Any, names: Names) -> Parts:
        if isinstance(value, partial):
            yield from self.parts((value.func, value.args, value.keywords), names)
        elif isinstance(value, MethodType):
            yield from self.parts((value.__func__, value.__self__), names)
        elif isinstance(value, property):
            yield from self.parts(value.fget, names)
        elif isinstance(value, cached_property):
            yield from self.parts(value.func, names)
        elif inspect.getattr_static(value, "__wrapped__", None) and value.__wrapped__:
            yield from self.parts(value.__wrapped__, names)
            settings = jit_settings(value)
            if settings:
                yield from self.parts(settings, ())
        elif isinstance(value, BuiltinFunctionType | np.ufunc | MemberDescriptorType):
            yield value.__name__
            self.complete &= isinstance(getattr(value, "__self__", None), ModuleType | np.random.RandomState | None)
        elif self._first_visit(value):
            yield from self._instance_parts(value, names)

    def _instance_parts(self, value: Any, names: Names) -> Parts:
        """An object counts by what pickling would save of it, and by the methods that may read that."""
        yield type(value).__name__
        try:
            state = value.__reduce_ex__(2)[1:3]  # the constructor's arguments, and the state
        except Exception:
            self.complete = False
            return
        methods = tuple(name for base in type(value).__mro__[:-1] for name in vars(base) if not name.startswith("__"))
        if _in_library(type(value).__module__) or (not hasattr(value, "__dict__") and not hasattr(value, "__slots__")):
            self.complete = False
        else:
            yield from self.parts((state, type(value)), (*names, *methods, "__call__", "__getitem__"))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
