"""The few raw-memory operations that the engine needs and numba does not offer."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import typeof, types
from numba.extending import intrinsic, lower_builtin

from evolve.compiled.internals import AbstractTemplate, cgutils, emit_call, infer_global

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled_as(definition: Callable[..., Any]) -> Callable[[Function], Function]:
    """Like numba's `intrinsic`, for a function that Python can call too.

    `definition` takes the arguments' types, and returns a signature and the function that emits the code, or None.
    """

    def register(function: Function) -> Function:
        class Typing(AbstractTemplate):
            key = function

            def generic(self, args: Any, keywords: Any) -> Any:
                defined = None if keywords else definition(*args)
                if defined is None:
                    return None
                signature, _ = defined
                return signature

        @lower_builtin(function, types.VarArg(types.Any))
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            _, emit_code = definition(*signature.args)
            return emit_code(context, builder, signature, args)

        infer_global(function, types.Function(Typing))
        return function

    return register


@intrinsic
def call_address(_: Any, address: Any, arguments: Any) -> Any:
    """Call the `Native` function at `address` with the tuple `arguments`.

    This is numba's own calling convention. Its C wrapper would stall the processor on every call, by reading two
    8-byte arguments back from the stack as one vector, and would swallow exceptions.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = zip(cgutils.unpack_tuple(builder, args[1]), arguments, strict=True)
        words = [context.cast(builder, value, kind, types.intp) for value, kind in values]
        return emit_call(context, builder, args[0], words)

    return types.intp(address, arguments), emit


@intrinsic
def address_of(_: Any, array: Any) -> Any:
    """Where an array's data starts."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, args[0]).data, cgutils.intp_t)

    return types.intp(array), emit


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes between two addresses that do not overlap."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to = builder.inttoptr(args[0], cgutils.voidptr_t)
        start = builder.inttoptr(args[1], cgutils.voidptr_t)
        cgutils.raw_memcpy(builder, to, start, args[2], 1)

    return types.none(types.intp, types.intp, types.intp), emit


@intrinsic
def fetch_add(_: Any, counter: Any, amount: Any) -> Any:
    """Add to the int64 `counter[0]` atomically, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, args[1], "monotonic")

    return types.int64(counter, types.int64), emit


@intrinsic
def spill(_: Any, value: Any) -> Any:
    """The address of a copy of `value` on the stack, which lasts until the calling function returns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slot = cgutils.alloca_once(builder, args[0].type)
        builder.store(args[0], slot)
        return builder.ptrtoint(slot, cgutils.intp_t)

    return types.intp(value), emit


@intrinsic
def spill_to(_: Any, address: Any, value: Any) -> Any:
    """Like `spill`, into memory that the caller owns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], builder.inttoptr(args[0], args[1].type.as_pointer()))

    return types.none(types.intp, value), emit


def reader(example: object) -> Any:
    """A compiled function that reads back a spilled value of the same type as `example`."""
    kind = typeof(example)

    def read(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(builder.inttoptr(args[0], context.get_value_type(kind).as_pointer()))

        return kind(types.intp), emit

    return intrinsic(read)
