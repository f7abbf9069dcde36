"""The decorators that compile Python, and the on-disk cache behind them.

Nothing here uses fast-math flags. Every operation is IEEE-exact, so vector and scalar code agree to the last bit.
Compiled code allocates nothing: callers own every buffer, and there is no reference counting to pay for.
"""

import hashlib
import os
import platform
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from evolve.compiled.fingerprint import fingerprint
from evolve.errors import log

P = ParamSpec("P")
R = TypeVar("R")
Function = TypeVar("Function", bound=Callable[..., Any])

FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
CODE_GENERATORS = ("jit.py", "formula.py", "vectors.py", "pointers.py", "views.py")


def rule(function: Function) -> Function:
    """Make `function` callable from compiled code, inlined so that loops around it vectorise.

    It stays an ordinary function when Python calls it.
    """
    return cast(Function, register_jitable(forceinline=True, **FLAGS)(function))


def routine(function: Function) -> Function:
    """Like `rule`, but not forced inline: for long functions, which compile faster this way."""
    return cast(Function, register_jitable(**FLAGS)(function))


class Kernel(Generic[P, R]):
    """A function that Python calls, compiled or loaded from the cache on first use. It releases the GIL."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.__wrapped__ = function

    @cached_property
    def compiled(self) -> Callable[P, R]:
        """numba's own entry point, for a caller that counts microseconds."""
        return cast(Callable[P, R], _cached(self.__wrapped__, {}, nogil=True))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.compiled(*args, **kwargs)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark an entry point from Python into compiled code."""
    return Kernel(function)


def bound(template: Callable[..., Any], **bindings: object) -> Any:
    """A copy of `template` with `bindings` in place of its globals of the same names."""
    return FunctionType(template.__code__, template.__globals__ | bindings, template.__name__)


class Native:
    """`bound(template, **bindings)`, compiled for `call_address`. It takes machine words and returns one."""

    def __init__(self, template: Callable[..., int], **bindings: object) -> None:
        words = (numba.intp,) * template.__code__.co_argcount
        function = _cached(template, bindings, no_cpython_wrapper=True)
        function.compile(numba.intp(*words))
        self._code = function.overloads[words]  # the address is good for as long as this is kept
        self.address: int = self._code.library.get_pointer_to_function(self._code.fndesc.llvm_func_name)


def environment() -> dict[str, str]:
    """What must stay the same for results to repeat to the last bit."""
    processor = f"{platform.machine()} {numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name()}"
    return {"processor": processor, "numpy": np.__version__, "numba": numba.__version__}


@cache
def cache_folder() -> Path:
    """Where compiled code is kept: per user, so that a read-only install caches too."""
    root = os.environ.get("EVOLVE_CACHE") or platformdirs.user_cache_dir("evolve-arena", appauthor=False)
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in CODE_GENERATORS)
    return Path(root) / f"numba-{numba.__version__}-{hashlib.sha256(sources).hexdigest()[:12]}"


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba imports all its means to compile before it loads anything, which takes a second. Our code needs none."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            if code := self._load_overload(signature, context):
                return code
        announce_compiling()
        return None


@cache
def announce_compiling() -> None:
    """Say why there will be a wait, once."""
    log.info("Compiling. This can take half a minute, and the result is kept for next time.")


@cache
def _warn_uncached() -> None:
    log.warning("Cannot write to %s, so every run must compile. Set EVOLVE_CACHE to another folder.", cache_folder())


def _cached(template: Any, bindings: dict[str, object], **options: bool) -> Any:
    """Hand numba a copy of `template` that is named after its fingerprint, since it files code by name."""
    function = bound(template, **bindings)
    homes = [getattr(value, "__module__", "") for value in bindings.values()]  # cached code imports these by name
    function.__qualname__ = f"{template.__name__}_{fingerprint(function, homes, numba.config.BOUNDSCHECK)}"
    compiled = numba.njit(function, **options, **FLAGS)
    with global_compiler_lock:
        default, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            compiled._cache = _Cache(function)
        except RuntimeError:  # numba has found no folder that it may write to
            _warn_uncached()
        finally:
            numba.config.CACHE_DIR = default
    return compiled
