"""Reading a pickle without running it.

Nothing that the file names is ever imported or called. Every name becomes an inert stand-in, which only keeps the
arguments and the state that it is given. The caller then picks out the few kinds that it knows.
"""

import io
import pickle
import pickletools
import struct
from typing import Any

from evolve.errors import InputError

NUMPY_SCALARS = {"f8": "<d", "f4": "<f", "i8": "<q", "i4": "<i", "b1": "?"}


class Inert:
    """Stands in for an object of the class `home.kind`, or for the result of calling the function of that name."""

    home = kind = ""
    arguments: tuple[Any, ...] = ()

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        if cls.kind == "_reconstructor":  # how protocols 0 and 1 make an instance
            return arguments[0]()
        if cls.kind == "encode" and isinstance(arguments[0], str):  # how protocols up to 2 store bytes
            return arguments[0].encode("latin-1")
        if cls.kind == "OrderedDict":
            return dict(*arguments)
        if cls.kind == "scalar" and (form := NUMPY_SCALARS.get(arguments[0].arguments[0])):
            data = arguments[1]
            return struct.unpack(form, data.encode("latin-1") if isinstance(data, str) else data)[0]
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        for part in state if isinstance(state, tuple) else [state]:
            if isinstance(part, dict):
                vars(self).update({key: value for key, value in part.items() if key not in ("home", "kind")})

    def _ignore(self, *arguments: Any) -> None:
        """Containers of other kinds are of no interest."""

    append = extend = add = __setitem__ = __call__ = _ignore


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return type("Inert", (Inert,), {"home": module, "kind": name})


def unpickle(data: bytes) -> Any:
    """The plain data and the stand-ins that a pickle describes."""
    try:
        for opcode, argument, _ in pickletools.genops(data):  # this also finds sizes that the data does not have
            if opcode.name.startswith("EXT") or (opcode.name.endswith("PUT") and (argument or 0) > len(data)):
                raise ValueError(f"it has a bad {opcode.name} instruction")
        return _Unpickler(io.BytesIO(data), encoding="latin-1").load()
    except Exception as error:  # a broken pickle can raise almost anything
        raise InputError(f"it is not JSON, and cannot be read as a pickle ({error})") from None
