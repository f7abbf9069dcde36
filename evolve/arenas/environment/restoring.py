"""Putting an object, and everything that it holds, back as it was.

The contents are written back in place. Unlike a copy, that keeps array views, closures and `is` comparisons working,
and it costs microseconds for a small environment.
"""

import array
import copy
import io
import logging
import pickle
import random
import struct
import sys
import threading
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

PLAIN_VALUES = frozenset({int, float, bool, complex, str, bytes, range, NoneType})
STATELESS = (type, ModuleType, Enum, PurePath, logging.Logger, np.dtype, np.ufunc, np.number, np.bool_)
LOCKS = (type(threading.Lock()), type(threading.RLock()))
STATELESS_IN_PYGAME = frozenset({"Clock", "Font", "Sound", "Channel"})
LAST_SLOT_OF_EMPTY_SET = 7

# Bits of a type's `__flags__`. A `class` statement always sets the last, and never the other two.
DISALLOW_INSTANTIATION = 1 << 7
IMMUTABLE_TYPE = 1 << 8
HEAP_TYPE = 1 << 9


class OpaqueError(Exception):
    """An object keeps state where Python cannot reach it, as a Box2D world or a generator does."""


class Snapshot:
    """The state of `root` and of all that it holds. Globals and class attributes are no part of it.

    Raises:
        OpaqueError: If some of that state can be neither saved nor watched.
    """

    def __init__(self, root: object) -> None:
        self._lists: list[tuple[list[Any], list[Any]]] = []
        self._dicts: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        self._restorers: list[Callable[[], object]] = []
        self._watched: list[tuple[object, bytes]] = []
        seen: dict[int, object] = {}
        pending = [root]
        while pending:
            thing = pending.pop()
            if type(thing) not in PLAIN_VALUES and id(thing) not in seen:
                seen[id(thing)] = thing
                if not _is_stateless(thing):
                    pending += self._save_contents(thing)
                    pending += self._save_attributes(thing)

    def restore(self) -> bool:
        """Put everything back. Return False, and do nothing, if an object that can only be watched has changed."""
        if any(pickle.dumps(thing) != pickled for thing, pickled in self._watched):
            return False
        for items, saved_items in self._lists:
            items[:] = saved_items
        for mapping, saved_mapping in self._dicts:
            mapping.clear()
            mapping.update(saved_mapping)
        for restorer in self._restorers:
            restorer()
        return True

    def _on_restore(self, function: Callable[..., object], *arguments: object) -> None:
        self._restorers.append(partial(function, *arguments))

    def _save_attributes(self, thing: Any) -> list[object]:
        """Save the instance's dictionary and slots, and return what they hold."""
        kind: type = type(thing)
        held: list[object] = [vars(thing)] if kind.__dictoffset__ else []
        for slot in _slots(kind):
            try:
                value = slot.__get__(thing)
            except AttributeError:
                self._on_restore(_empty_slot, slot, thing)
            else:
                self._on_restore(slot.__set__, thing, value)
                held.append(value)
        return held

    def _save_contents(self, thing: Any) -> Iterable[object]:
        """Save what the built-in or extension type beneath `thing` stores, and return the objects among that."""
        kind: type = type(thing)
        base = _native_base(kind)
        if base in PLAIN_VALUES or base in (object, SimpleNamespace):
            return ()
        if isinstance(thing, threading.Thread):
            raise OpaqueError("Thread")
        if _pygame_name(base) == "Surface" and thing.get_parent() is not None:
            return [thing.get_parent()]
        if base in (tuple, frozenset):
            return list(base.__iter__(thing))
        if kind is list:
            self._lists.append((thing, thing.copy()))
            return list(thing)
        if kind is dict:
            self._dicts.append((thing, thing.copy()))
            return [*thing, *thing.values()]
        if base in (dict, OrderedDict, defaultdict):
            pairs = list(base.items(thing))
            self._on_restore(_refill_mapping, base, thing, pairs)
            return pairs
        if base is set:
            self._on_restore(_refill_set, thing, set(thing))
            return list(thing)
        if base in (list, deque, bytearray):
            items = list(base.__iter__(thing))
            self._on_restore(base.clear, thing)
            self._on_restore(base.extend, thing, items)
            return items
        if base is array.array:
            self._on_restore(thing.__setitem__, slice(None), thing[:])
            return ()
        if base is np.ndarray:
            return self._save_array(np.asarray(thing))
        if base is CellType:
            return self._save_cell(thing)
        held = _references(thing, base)
        if held is not None:
            return held
        if not self._save_known_extension(thing, base):
            self._watch(thing)
        return ()

    def _save_array(self, values: Any) -> Iterable[object]:
        if values.flags.writeable:
            self._on_restore(values.__setitem__, ..., values.copy())
        return values.ravel().tolist() if values.dtype.hasobject else ()

    def _save_cell(self, cell: CellType) -> Iterable[object]:
        with suppress(ValueError):  # The variable has no value yet.
            self._on_restore(setattr, cell, "cell_contents", cell.cell_contents)
            return [cell.cell_contents]
        return ()

    def _save_known_extension(self, thing: Any, base: type) -> bool:
        """Save a random generator, one of pygame's common objects, or a MuJoCo state. Otherwise return False."""
        if isinstance(thing, random.Random):
            self._on_restore(thing.setstate, thing.getstate())
        elif base is np.random.RandomState:
            self._on_restore(thing.set_state, thing.get_state(legacy=False))
        elif base is np.random.Generator:
            self._on_restore(setattr, thing.bit_generator, "state", thing.bit_generator.state)
        elif _pygame_name(base) in ("Rect", "FRect", "Vector2", "Vector3", "Color"):
            self._on_restore(base.update, thing, tuple(thing))  # type: ignore[attr-defined]
        elif _pygame_name(base) == "Surface":
            self._on_restore(_repaint, thing, thing.get_buffer().raw, thing.get_alpha(), thing.get_clip())
        elif _pygame_name(base) == "Mask":
            self._on_restore(thing.clear)
            self._on_restore(thing.draw, thing.copy(), (0, 0))
        elif type(thing).__name__ == "MjData" and hasattr(sys.modules.get("mujoco"), "mj_copyData"):
            self._on_restore(sys.modules["mujoco"].mj_copyData, thing, thing.model, copy.copy(thing))
        else:
            return False
        return True

    def _watch(self, thing: object) -> None:
        """Keep the pickle of an object that cannot be put back, so that a change to it can at least be noticed."""
        try:
            self._watched.append((thing, pickle.dumps(thing)))
        except Exception as error:
            raise OpaqueError(type(thing).__name__) from error


def _is_stateless(thing: object) -> bool:
    if isinstance(thing, io.IOBase):
        return thing.closed or not thing.readable()
    return isinstance(thing, STATELESS + LOCKS) or _pygame_name(type(thing)) in STATELESS_IN_PYGAME


def _references(thing: Any, base: type) -> list[object] | None:
    """What a callable or a view refers to. None if `thing` is neither."""
    if base is FunctionType:
        return [thing.__closure__, thing.__defaults__]
    if base is MethodType:
        return [thing.__self__, thing.__func__]
    if base is BuiltinFunctionType:
        return [thing.__self__]
    if base is partial:
        return [thing.func, thing.args, thing.keywords]
    if base is weakref.ref:
        return [thing()]
    if base is MappingProxyType:
        return list(thing.values())
    return None


def _pygame_name(kind: type) -> str | None:
    """The name of one of pygame's classes, found without importing pygame. None for any other class."""
    return kind.__name__ if getattr(kind, "__module__", "").partition(".")[0] == "pygame" else None


def _is_native(kind: type) -> bool:
    """Whether `kind` is written in C. Its flags may say so, or its instances be larger than Python would make them."""
    base = kind.__base__
    if base is None or not kind.__flags__ & HEAP_TYPE or kind.__flags__ & (DISALLOW_INSTANTIATION | IMMUTABLE_TYPE):
        return True
    if isinstance(vars(kind).get("__new__"), BuiltinFunctionType):
        return True
    return kind.__basicsize__ - base.__basicsize__ > _added_pointers(kind, base) * struct.calcsize("P")


def _added_pointers(kind: type, base: type) -> int:
    """How many pointers a `class` statement would add to an instance of `base`, to make one of `kind`."""
    pointers = 0
    if "__slots__" in vars(kind):
        pointers += sum(isinstance(member, MemberDescriptorType) for member in vars(kind).values())
    if kind.__dictoffset__ and not base.__dictoffset__:
        pointers += 1
    if kind.__weakrefoffset__ and not base.__weakrefoffset__:
        pointers += 1
    return pointers


@cache
def _native_base(kind: type) -> Any:
    """The nearest class of `kind` that is not written in Python."""
    return next(base for base in kind.__mro__ if _is_native(base))


@cache
def _slots(kind: type) -> list[MemberDescriptorType]:
    members = [member for base in kind.__mro__ if not _is_native(base) for member in vars(base).values()]
    return [member for member in members if isinstance(member, MemberDescriptorType)]


def _empty_slot(slot: MemberDescriptorType, thing: object) -> None:
    with suppress(AttributeError):
        slot.__delete__(thing)


def _refill_mapping(base: Any, mapping: object, pairs: list[tuple[Any, Any]]) -> None:
    base.clear(mapping)
    for key, value in pairs:
        base.__setitem__(mapping, key, value)


def _refill_set(items: set[Any], saved: set[Any]) -> None:
    """A set remembers where `pop` last stopped, even once it is cleared. Popping its last slot rewinds that."""
    set.clear(items)
    set.add(items, LAST_SLOT_OF_EMPTY_SET)
    set.pop(items)
    set.clear(items)
    set.update(items, saved)


def _repaint(surface: Any, pixels: bytes, alpha: int | None, clip: object) -> None:
    surface.get_buffer().write(pixels)
    surface.set_clip(clip)
    if surface.get_alpha() != alpha:
        surface.set_alpha(alpha)
