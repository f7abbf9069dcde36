"""Everything that Evolve takes from numba beyond its documented extension API.

No other module imports from `numba.core`, or touches a private attribute of numba's. `tests/test_numba_internals.py`
names whatever a new version of numba has changed.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol
from unittest.mock import patch

import numba
from numba import types
from numba.core import callconv, cgutils, serialize
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    builtin_registry,
    infer_getattr,
    infer_global,
)

from evolve.compiled.lowering_hooks import Emitter, LoweredFunction, Operand

__all__ = ["AbstractTemplate", "AttributeTemplate", "cgutils", "infer_getattr", "infer_global"]

NO_RUNTIME = {"_nrt": False, "no_cfunc_wrapper": True}
"""Options for code that allocates nothing and counts no references."""
NO_PYTHON_ENTRY = {"no_cpython_wrapper": True}

# What a compiled function returns. A status above zero means that it has left an exception for its caller.
STATUS_PYTHON_ERROR = callconv.RETCODE_EXC
STATUS_RAISED = callconv.RETCODE_USEREXC


def target_description() -> tuple[str, ...]:
    """The system, the processor and the features that code is generated for."""
    return tuple(cpu_target.target_context.codegen().magic_tuple())


def compile_to_address(dispatcher: Any, signature: Any) -> int:
    """The address of a function's machine code, which is good for as long as `dispatcher` is kept."""
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature.args]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def emit_call(context: Any, builder: Any, address: Any, words: list[Any]) -> Any:
    """Call a function of machine words by numba's own convention, and pass on whatever it raises."""
    convention = context.call_conv
    kinds = [types.intp] * len(words)
    function = builder.inttoptr(address, convention.get_function_type(types.intp, kinds).as_pointer())
    status, result = convention.call_function(builder, function, types.intp, kinds, words)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def emit_raise(context: Any, builder: Any, condition: Any, kind: type[Exception], message: str) -> None:
    """Raise `kind(message)` if `condition` holds."""
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, kind, (message,))


def checks_bounds(context: Any) -> bool:
    """Whether the function that is being compiled checks its indices."""
    return bool(context.enable_boundscheck)


def emit_array(context: Any, builder: Any, kind: Any, data: Any, shape: Any, strides: Any) -> Any:
    """An array of type `kind` over memory that someone else owns."""
    from numba.np.arrayobj import populate_array  # It is slow to import, and code from the cache does not need it.

    array = context.make_array(kind)(context, builder)
    size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    populate_array(array, data, shape, [cgutils.intp_t(stride) for stride in strides], size, meminfo=None)
    return struct_value(array)


def struct_value(proxy: Any) -> Any:
    """The LLVM value of a structure whose members have been set."""
    return proxy._getvalue()


def jit_settings(function: object) -> list[object]:
    """The options and fixed signatures of a `numba.njit` function. Anything else has none."""
    if not numba.extending.is_jitted(function):
        return []
    jitted: Any = function
    return [jitted.targetoptions, jitted.locals, [] if jitted._can_compile else jitted.signatures]


def _overload_templates() -> Iterator[tuple[object, Any]]:
    for function, kind in builtin_registry.globals:
        yield from ((function, each) for each in getattr(kind, "templates", ()) if hasattr(each, "_overload_func"))


def overloads_by_function() -> dict[int, list[Any]]:
    """What has been registered with `numba.extending.overload`, by the id of the function that it implements."""
    found: dict[int, list[Any]] = {}
    for function, template in _overload_templates():
        found.setdefault(id(function), []).append(template._overload_func)
    return found


class Store(Protocol):
    """Keeps the compiled forms of one function."""

    def load(self, arguments: tuple[Any, ...]) -> bytes | None: ...

    def save(self, arguments: tuple[Any, ...], code: bytes) -> None: ...


class _StoreCache(NullCache):
    def __init__(self, store: Store) -> None:
        self._store = store

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self._store.load(tuple(getattr(signature, "args", signature)))
        try:
            return CompileResult._rebuild(context, *pickle.loads(code)) if code else None
        except (ImportError, AttributeError):  # The code names a module or a class that has since gone.
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.lifted or result.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        self._store.save(tuple(getattr(signature, "args", signature)), serialize.dumps(result._reduce()))


def use_store(dispatcher: Any, store: Store) -> None:
    """Make a `numba.njit` function look in `store` before it compiles, and leave its code there afterwards."""
    dispatcher._cache = _StoreCache(store)


class _ErrorModel(callconv.ErrorModel):
    """Lets the emitter decide what a division by zero does."""

    raise_on_fp_zero_division = True

    def fp_zero_division(self, builder: Any, exc_args: Any = None, loc: Any = None) -> bool:
        if not hasattr(builder, "emitter"):
            return bool(super().fp_zero_division(builder, exc_args, loc))
        if not builder.emitter.on_zero_division():
            return False
        builder.emitter.context.call_conv.return_user_exc(builder, ZeroDivisionError, exc_args)
        return True


class _Convention(callconv.CPUCallConv):
    """Shows the emitter every status that a function receives or returns."""

    def call_function(self, builder: Any, *arguments: Any, **keywords: Any) -> Any:
        status, result = super().call_function(builder, *arguments, **keywords)
        if hasattr(builder, "emitter"):
            builder.emitter.on_call_end(builder.select(status.is_error, status.code, callconv.RETCODE_OK))
        return status, result

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if not hasattr(builder, "emitter"):
            super().return_status_propagate(builder, status)
            return
        with cgutils.if_unlikely(builder, builder.emitter.on_callee_status(status.code)):
            super().return_status_propagate(builder, status)

    def _return_errcode_raw(self, builder: Any, code: Any) -> None:
        failed = code is not callconv.RETCODE_OK and code is not callconv.RETCODE_NONE
        builder.ret(builder.emitter.on_return(code, failed) if hasattr(builder, "emitter") else code)


def _check_bounds_in(context: Any, **overrides: object) -> None:
    """A subclass, because numba lets an environment variable overrule the option, and numba-cuda has no option."""
    if vars(type(context)).get("enable_boundscheck") is not True:
        context.__class__ = type("CheckingContext", (type(context),), {"enable_boundscheck": True, **overrides})


class _HookedLower(Lower):
    """numba's lowering of one function, which calls an emitter's hooks. It is that emitter's `LoweredFunction`."""

    error_model_name: str
    make_emitter: Callable[[LoweredFunction], Emitter]
    emitter: Any = None

    @property
    def file(self) -> str:
        return str(self.func_ir.loc.filename)

    @property
    def line(self) -> int:
        return int(self.loc.line)

    @property
    def in_try_block(self) -> bool:
        return hasattr(self.builder, "_in_try_block")

    @property
    def is_entry_point(self) -> bool:
        return self.flags.no_cpython_wrapper and not self.flags.forceinline

    def leave_exception(self, kind: type[Exception], message: str) -> None:
        self.context.call_conv.set_static_user_exc(self.builder, kind, (message,))

    def pre_lower(self) -> None:
        super().pre_lower()
        if self.flags.error_model != self.error_model_name or self.generator_info:
            return
        _check_bounds_in(self.context, call_conv=property(_Convention))
        self.loc = self.func_ir.loc
        self.emitter = self.make_emitter(self)
        self.builder.emitter = self.emitter  # The calling convention is only given the builder.
        self.while_starts = dict(self.find_while_loops())

    def find_while_loops(self) -> Iterator[tuple[int, Any]]:
        """Yield the id of each loop's first instruction, and the place of its `while`, which Python puts at the end."""
        for header, loop in compute_cfg_from_blocks(self.func_ir.blocks).loops().items():
            if not any(self.blocks[header].find_exprs("iternext")):
                places = [self.blocks[label].terminator.loc for label in loop.body]
                yield id(self.blocks[header].body[0]), min(places, key=lambda place: place.line)

    def operand(self, variable: Any) -> Operand:
        return Operand(self.typeof(variable.name), self.loadvar(variable.name))

    def turns_left(self, kind: Any, iterator: Any) -> Any:
        if not isinstance(kind, types.RangeIteratorType):
            return None
        return self.builder.load(self.context.make_helper(self.builder, kind, iterator).count)

    def lower_inst(self, inst: Any) -> None:
        if self.emitter and id(inst) in self.while_starts:
            self.loc = self.while_starts[id(inst)]
            self.emitter.on_while_turn()
            self.loc = inst.loc
        if self.emitter and type(inst).__name__ == "SetAttr":
            self.emitter.on_store(self.fndesc.calltypes[inst].args[1], self.operand(inst.value))
        super().lower_inst(inst)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        if self.emitter:
            self.emitter.on_index(self.operand(target), self.operand(index))
            self.emitter.on_store(getattr(signature.args[0], "dtype", None), self.operand(value))
        return super().lower_setitem(target, index, value, signature)

    def lower_getitem(self, kind: Any, expr: Any, target: Any, index: Any, signature: Any) -> Any:
        if self.emitter:
            self.emitter.on_index(self.operand(target), self.operand(index))
        return super().lower_getitem(kind, expr, target, index, signature)

    def lower_expr(self, kind: Any, expr: Any) -> Any:
        if not self.emitter:
            return super().lower_expr(kind, expr)
        self.emitter.operands = [self.operand(argument) for argument in expr.args] if expr.op == "call" else []
        if expr.op == "call":
            self.emitter.on_call(getattr(self.typeof(expr.func.name), "typing_key", None))
        if expr.op in ("binop", "inplace_binop"):
            operation = expr.fn if expr.op == "binop" else expr.immutable_fn
            result = self.fndesc.calltypes[expr].return_type
            self.emitter.on_operator(operation, result, self.operand(expr.lhs), self.operand(expr.rhs))
        if expr.op == "iternext" and "range_iter" in str(self.typeof(expr.value.name)):
            self.emitter.on_range_turn(self.turns_left(*self.operand(expr.value)))
        value = super().lower_expr(kind, expr)
        if expr.op == "getiter" and isinstance(kind, types.RangeIteratorType):
            self.emitter.on_range_start(self.turns_left(kind, value))
        return value


@contextmanager
def emitting(name: str, make_emitter: Callable[[LoweredFunction], Emitter]) -> Iterator[None]:
    """While the block runs, functions with the error model `name` check their indices and are given an emitter.

    A callee inherits its caller's error model, and numba keeps one compiled form of it for each model. That is how one
    rule can be checked in one game and unchecked in another.
    """
    callconv.error_models.setdefault(name, type(name, (_ErrorModel,), {}))
    lowering = type("Lowering", (_HookedLower,), {"error_model_name": name, "make_emitter": staticmethod(make_emitter)})
    with global_compiler_lock, patch.object(NativeLowering, "lowering_class", lowering):
        yield


@contextmanager
def checking_on_gpu(is_checked: Callable[[str], bool]) -> Iterator[None]:
    """While the block runs, numba-cuda checks indices and divisors in some files. A thread that fails ends there."""
    from numba.cuda.compiler import CUDANativeLowering
    from numba.cuda.core.callconv import PythonErrorModel
    from numba.cuda.lowering import CUDALower

    class Lowering(CUDALower):
        def pre_lower(self) -> None:
            super().pre_lower()
            if is_checked(self.func_ir.loc.filename):
                _check_bounds_in(self.context)
                self.context.error_model = PythonErrorModel(self.call_conv)

    with global_compiler_lock, patch.object(CUDANativeLowering, "lowering_class", Lowering):
        _forget_gpu_rules()
        try:
            yield
        finally:
            _forget_gpu_rules()


def _forget_gpu_rules() -> None:
    """numba-cuda keeps only one compiled form of a rule, which may be checked or not."""
    for _, template in _overload_templates():
        for key in [key for key in template._impl_cache if key and key[0] is not cpu_target.typing_context]:
            del template._impl_cache[key]
