"""Reading a pickle without running it.

Nothing that the file names is ever imported or called. Every name becomes an inert stand-in, which only keeps the
arguments and the state that it is given. The caller then picks out the few kinds that it knows.
"""

import io
import pickle
import struct
from typing import Any

from evolve.errors import InputError
from evolve.interop.pickle_limits import check_limits

NUMPY_SCALARS = {"f8": "<d", "f4": "<f", "i8": "<q", "i4": "<i", "b1": "?"}
SCALAR_BYTES = 8


class Inert:
    """Stands in for an object of the class `home.kind`, or for the result of calling the function of that name.

    It copies nothing that is large, since a pickle can give the same data to any number of objects.
    """

    home = ""
    kind = ""
    arguments: tuple[Any, ...] = ()
    _states: tuple[dict[str, Any], ...] = ()

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        if cls.kind == "_reconstructor":  # how protocols 0 and 1 make an instance
            return arguments[0]()
        if cls.kind == "encode" and len(arguments[0]) <= SCALAR_BYTES:  # how protocols up to 2 store bytes
            return arguments[0].encode("latin-1")
        if cls.kind == "OrderedDict" and not arguments:
            return {}
        if cls.kind == "scalar":  # how NumPy stores a number
            dtype = arguments[0]
            layout = NUMPY_SCALARS.get(dtype.arguments[0])
            if layout:
                data = arguments[1]
                (number,) = struct.unpack(layout, data.encode("latin-1") if isinstance(data, str) else data)
                return number
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        parts = state[:2] if isinstance(state, tuple) else [state]  # a class with slots has two
        self._states = tuple(part for part in parts if isinstance(part, dict))

    def __getattr__(self, name: str) -> Any:
        for state in self._states:
            if name in state:
                return state[name]
        raise AttributeError(f"a {self.kind:.60} has no {name}")

    def _ignore(self, *arguments: Any) -> None:
        """Containers of other kinds are of no interest."""

    append = _ignore
    extend = _ignore
    add = _ignore
    __setitem__ = _ignore
    __call__ = _ignore


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return type("Inert", (Inert,), {"home": module, "kind": name})


def unpickle(data: bytes) -> Any:
    """The plain data and the stand-ins that a pickle describes."""
    try:
        check_limits(data)
        return _Unpickler(io.BytesIO(data), encoding="latin-1").load()
    except InputError:
        raise
    except Exception as error:  # a broken pickle can raise almost anything
        raise InputError(f"it is not JSON, and cannot be read as a pickle ({error!s:.200})") from None
