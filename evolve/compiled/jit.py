"""The decorators that compile Python.

Nothing here uses fast-math flags. Every operation is IEEE-exact, so vector and scalar code agree to the last bit.
Compiled code allocates nothing: callers own every buffer, and there is no reference counting to pay for.
"""

import platform
from collections.abc import Callable
from functools import cache, cached_property
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.extending import register_jitable

from evolve.compiled.cache import CodeStore
from evolve.compiled.fingerprint import fingerprint, survey
from evolve.compiled.guards import Checks, compiling_with
from evolve.compiled.internals import NO_PYTHON_ENTRY, NO_RUNTIME, compile_to_address, target_description, use_store
from evolve.errors import log

P = ParamSpec("P")
R = TypeVar("R")
Function = TypeVar("Function", bound=Callable[..., Any])


def rule(function: Function) -> Function:
    """Mark a function as one that compiled code can call. A game marks `reset`, `observe`, `step` and their helpers so.

    A rule may use numbers, tuples, arrays that it is given, branches, loops, `math` and other rules. It cannot make
    lists or arrays. It is inlined, so that loops around it vectorise, and it makes the same checks as the code that
    calls it. When Python calls it, it is still an ordinary function.

    Example:
        @rule
        def observe(state, options, inputs):
            inputs[0] = state.gap_x - state.x
    """
    return cast(Function, register_jitable(forceinline=True, **NO_RUNTIME)(function))


def routine(function: Function) -> Function:
    """Mark a function as `rule` does, but do not force it inline.

    Use it for a long function, or one that is called from many places: the game then compiles faster.
    """
    return cast(Function, register_jitable(**NO_RUNTIME)(function))


class Kernel(Generic[P, R]):
    """A function that Python calls, compiled or loaded from the cache on first use. It releases the GIL."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.__wrapped__ = function

    @cached_property
    def compiled(self) -> Callable[P, R]:
        """numba's own entry point, for a caller that counts microseconds."""
        return cast(Callable[P, R], _cached(self.__wrapped__, {}, Checks.NONE, nogil=True))

    def prepare(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Compile or load the code for positional arguments like these, without running it."""
        cast(Any, self.compiled).compile(tuple(map(numba.typeof, args)))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.compiled(*args, **kwargs)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark an entry point from Python into compiled code."""
    return Kernel(function)


def bound(template: Callable[..., Any], **bindings: object) -> Any:
    """Return a copy of `template` with `bindings` in place of its globals of the same names."""
    return FunctionType(template.__code__, template.__globals__ | bindings, template.__name__)


class Native:
    """`bound(template, **bindings)`, compiled for `call_address`. It takes machine words and returns one."""

    def __init__(self, template: Callable[..., int], checks: Checks = Checks.NONE, **bindings: object) -> None:
        words = (numba.intp,) * template.__code__.co_argcount
        self._function = _cached(template, bindings, checks, **NO_PYTHON_ENTRY)
        with compiling_with(checks, template.__code__.co_filename):
            self.address = compile_to_address(self._function, numba.intp(*words))


@cache
def warn_if_slow_processor() -> None:
    """Say, once, if fused multiply-adds must be imitated in software."""
    triple, _, features = target_description()
    if triple.startswith(("x86", "i386", "i686")) and not {"+fma", "+fma4"} & set(features.split(",")):
        log.warning(
            "This processor has no fused multiply-add (FMA), so networks will run about 40 times slower. "
            "In a virtual machine or an emulator, pass the host's processor features through."
        )


def environment() -> dict[str, str]:
    """Return the versions and the processor, which must stay the same for results to repeat to the last bit."""
    processor = f"{platform.machine()} {numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name()}"
    return {"processor": processor, "numpy": np.__version__, "numba": numba.__version__}


def _cached(template: Any, bindings: dict[str, object], checks: Checks, **options: bool) -> Any:
    """Hand numba a copy of `template` that is named after its fingerprint, since machine code is linked by name."""
    function = bound(template, **bindings)
    homes = [getattr(value, "__module__", "") for value in bindings.values()]  # Cached code imports these by name.
    reached = survey(function, homes, checks.value)
    checked_functions = () if checks is Checks.NONE else reached.functions
    # Checked code reports its lines, so it must be compiled again when they move.
    places = [(code.co_filename, repr(list(code.co_lines()))) for code in checked_functions]
    function.__qualname__ = f"{template.__name__}_{fingerprint(reached.digest, places)}"
    compiled = numba.njit(function, error_model=checks.value, **options, **NO_RUNTIME)
    if reached.complete:
        use_store(compiled, CodeStore(function.__qualname__))
    return compiled
