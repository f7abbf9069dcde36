"""Named fields at a raw address, for compiled code.

A block of `width` records is stored field by field: all the `x`, then all the `y`. A game reads `state.x` as if it
had one record, while a loop over lanes touches consecutive memory and so vectorises. Width 1 is an ordinary record.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from evolve.compiled.fingerprint import fingerprint
from evolve.compiled.internals import (
    AbstractTemplate,
    AttributeTemplate,
    cgutils,
    emit_array,
    infer_getattr,
    infer_global,
    struct_value,
)
from evolve.compiled.pointers import compiled_as
from evolve.compiled.vectors import LANES

FLOAT_BYTES = 4


class Layout(NamedTuple):
    """How a view finds its fields. `choices` lists the words of each field that is stored as an index."""

    name: str
    dtype: np.dtype[Any]
    width: int
    choices: tuple[tuple[str, tuple[str, ...]], ...] = ()
    constant: bool = False


class ChoiceType(types.Type):
    """One of a few words. It can only be compared with a literal word, which costs an integer comparison."""

    def __init__(self, words: tuple[str, ...]) -> None:
        self.words = words
        super().__init__(f"one of {words}")


class ViewType(types.Type):
    """One lane of a block."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"{layout.name}#{fingerprint(layout)[:10]}")

    def field(self, name: str) -> Any:
        """The numba type of a field, or None if there is no such field."""
        if name not in (self.layout.dtype.names or ()):
            return None
        words = dict(self.layout.choices).get(name)
        if words:
            return ChoiceType(words)
        kind = self.layout.dtype[name]
        item = from_dtype(kind.base)
        return types.Array(item, kind.ndim, "C", readonly=self.layout.constant) if kind.shape else item


@register_model(ChoiceType)
class ChoiceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, choice: ChoiceType) -> None:
        super().__init__(manager, choice, ir.IntType(32))


@register_model(ViewType)
class ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: ViewType) -> None:
        super().__init__(manager, view, [("block", types.voidptr), ("lane", types.intp)])


@infer_getattr
class ViewFields(AttributeTemplate):
    key = ViewType

    def generic_resolve(self, view: ViewType, name: str) -> Any:
        return view.field(name)


def _field_pointer(context: Any, builder: Any, view: ViewType, value: Any, name: str) -> Any:
    parts = cgutils.create_struct_proxy(view)(context, builder, value)
    field = view.field(name)
    assert view.layout.dtype.fields is not None
    kind, offset, *_ = view.layout.dtype.fields[name]
    item = context.get_data_type(field.dtype if kind.shape else field)
    column = builder.gep(parts.block, [cgutils.intp_t(offset * view.layout.width)], inbounds=True)
    index = builder.mul(parts.lane, cgutils.intp_t(math.prod(kind.shape)))
    return builder.gep(builder.bitcast(column, item.as_pointer()), [index], inbounds=True)


def _set_apart(builder: Any, access: Any, view: ViewType, name: str) -> None:
    """Tell LLVM that different fields never overlap, and that constants never change."""
    module = builder.module
    zero = ir.IntType(64)(0)
    kind = module.add_metadata([f"{view.layout.name}.{name}", module.add_metadata(["evolve"]), zero])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, zero]))
    if view.layout.constant:
        access.set_metadata("invariant.load", module.add_metadata([]))


def note_status(context: Any, builder: Any, view: ViewType, value: Any, status: Any) -> None:
    """Keep a lane's first status that is not zero, in a column of int32 that follows the block's last field."""
    parts = cgutils.create_struct_proxy(view)(context, builder, value)
    column = builder.gep(parts.block, [cgutils.intp_t(view.layout.dtype.itemsize * view.layout.width)], inbounds=True)
    slot = builder.gep(builder.bitcast(column, status.type.as_pointer()), [parts.lane], inbounds=True)
    earlier = builder.load(slot)
    store = builder.store(builder.select(cgutils.is_null(builder, earlier), status, earlier), slot)
    for access in earlier, store:
        _set_apart(builder, access, view, "<status>")


@lower_getattr_generic(ViewType)
def _read(context: Any, builder: Any, view: ViewType, value: Any, name: str) -> Any:
    pointer = _field_pointer(context, builder, view, value, name)
    kind = view.layout.dtype[name]
    if kind.shape:
        shape = [cgutils.intp_t(size) for size in kind.shape]
        return emit_array(context, builder, view.field(name), pointer, shape, np.empty(kind.shape, kind.base).strides)
    stored = builder.load(pointer)
    _set_apart(builder, stored, view, name)
    return context.data_model_manager[view.field(name)].from_data(builder, stored)


@lower_setattr_generic(ViewType)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    view, given = signature.args
    if view.layout.constant or view.layout.dtype[name].shape:
        raise TypeError(f"{view.layout.name}.{name} cannot be assigned: it is a constant or a whole array")
    field = view.field(name)
    stored = context.data_model_manager[field].as_data(builder, context.cast(builder, args[1], given, field))
    _set_apart(builder, builder.store(stored, _field_pointer(context, builder, view, args[0], name)), view, name)


def _compare_choices(relation: Any, symbol: str) -> None:
    @infer_global(relation)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            known = isinstance(args[0], ChoiceType) and getattr(args[1], "literal_value", None) in args[0].words
            return types.boolean(*args) if known else None

    @lower_builtin(relation, ChoiceType, types.StringLiteral)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice, word = signature.args
        return builder.icmp_signed(symbol, args[0], args[0].type(choice.words.index(word.literal_value)))


_compare_choices(operator.eq, "==")
_compare_choices(operator.ne, "!=")


def viewer(layout: Layout) -> Any:
    """A compiled function `(address, lane) -> view` for blocks with this layout."""

    def view_at(_: Any, address: Any, lane: Any) -> Any:
        view = ViewType(layout)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            parts = cgutils.create_struct_proxy(view)(context, builder)
            parts.block = builder.inttoptr(args[0], cgutils.voidptr_t)
            parts.lane = args[1]
            return struct_value(parts)

        return view(types.intp, types.intp), emit

    return intrinsic(view_at)


@intrinsic
def column(_: Any, address: Any, lane: Any, length: Any) -> Any:
    """One lane of the float32 rows [length, LANES] at `address`, as an array whose stride LLVM can see."""
    kind = types.Array(types.float32, 1, "A")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.gep(builder.inttoptr(args[0], ir.FloatType().as_pointer()), [args[1]], inbounds=True)
        return emit_array(context, builder, kind, data, [args[2]], [FLOAT_BYTES * LANES])

    return kind(types.intp, types.intp, types.intp), emit


def _as_rows(floats: Any, first: Any, count: Any) -> Any:
    kind = types.Array(types.float32, 2, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(floats)(context, builder, args[0]).data
        start = builder.gep(data, [builder.mul(args[1], cgutils.intp_t(LANES))], inbounds=True)
        return emit_array(
            context, builder, kind, start, [args[2], cgutils.intp_t(LANES)], [FLOAT_BYTES * LANES, FLOAT_BYTES]
        )

    return kind(floats, types.intp, types.intp), emit


@compiled_as(_as_rows)
def as_rows(floats: Any, first: int, count: int) -> Any:
    """`count` rows of LANES floats within a flat array, from row `first`."""
    return floats[first * LANES : (first + count) * LANES].reshape(count, LANES)
