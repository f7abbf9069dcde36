"""A SIMD vector of float32 lanes as a numba type, and its loads and stores. Formulas do the arithmetic."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from evolve.compiled.internals import cgutils, checks_bounds, emit_raise
from evolve.compiled.pointers import compiled_as

LANES = 32  # episodes in a tile
NARROW = 8  # lanes in the vector that serves a tile once most of its episodes have ended


class VectorType(types.Type):
    """`width` float32 values held in registers."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _zeros(width: int) -> Any:
    vector = VectorType(width)

    def zeros(_: Any) -> Any:
        return vector(), lambda context, *_: ir.Constant(context.get_value_type(vector), None)

    return intrinsic(zeros)


wide_zeros = _zeros(LANES)
narrow_zeros = _zeros(NARROW)


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Return the address of `rows[row, lane]`, for a call whose arguments are (rows, row, lane, vector)."""
    rows = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    lane = context.cast(builder, args[2], signature.args[2], types.intp)
    start = builder.gep(builder.gep(rows, [lane]), [builder.mul(row, row.type(LANES))])
    return builder.bitcast(start, args[3].type.as_pointer())


def _load(rows: Any, row: Any, lane: Any, like: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, args), align=4, typ=args[3].type)

    return like(rows, row, lane, like), emit


@compiled_as(_load)
def load(rows: Any, row: int, lane: int, like: float) -> Any:
    """Return `rows[row, lane:]` of a float32 array shaped [rows, LANES], as wide as `like`: a vector, or one float."""
    return rows[row, lane]


def _store(rows: Any, row: Any, lane: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _row_pointer(context, builder, signature, args), align=4)

    return types.none(rows, row, lane, vector), emit


@compiled_as(_store)
def store(rows: Any, row: int, lane: int, vector: float) -> None:
    """Write `vector` to `rows[row, lane:]`."""
    rows[row, lane] = vector


def _lowest_bit(bits: Any) -> Any:
    return types.intp(types.intp), lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(0))


@compiled_as(_lowest_bit)
def lowest_bit(bits: int) -> int:
    """Return the place of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


def _largest(outputs: Any, count: Any) -> Any:
    """Emit `largest` in its caller, where a constant count unrolls and the loop over lanes vectorises."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(outputs)(context, builder, args[0])
        word = cgutils.intp_t
        if checks_bounds(context):
            outside = builder.icmp_unsigned(">=", builder.sub(args[1], word(1)), array.nitems)
            emit_raise(context, builder, outside, IndexError, "the count given to largest is out of bounds")

        def item(index: Any) -> Any:
            stored = builder.load(cgutils.get_item_pointer(context, builder, outputs, array, [index]))
            return context.cast(builder, stored, outputs.dtype, compared)

        choice = cgutils.alloca_once_value(builder, cgutils.int32_t(0))
        best = cgutils.alloca_once_value(builder, item(word(0)))
        with cgutils.for_range(builder, args[1], start=word(1)) as loop:
            value = item(loop.index)
            index = builder.trunc(loop.index, cgutils.int32_t)
            larger = builder.fcmp_ordered(">", value, builder.load(best))
            builder.store(builder.select(larger, index, builder.load(choice)), choice)
            builder.store(builder.select(larger, value, builder.load(best)), best)
        return builder.load(choice)

    if not (isinstance(outputs, types.Array) and outputs.ndim == 1):
        return None
    compared = outputs.dtype if isinstance(outputs.dtype, types.Float) else types.float64
    return types.int32(outputs, types.intp), emit  # 64-bit integers would halve the vectors' width


@compiled_as(_largest)
def largest(outputs: Any, count: int) -> int:
    """Return the index of the largest of the first `count` outputs. The first wins a tie.

    Example:
        `action = largest(outputs, 3)` picks one of three actions.
    """
    return max(range(count), key=outputs.__getitem__)
