"""The checks that are compiled into a user's rules.

Each is a comparison that LLVM removes wherever it can prove the outcome, so `inputs[0]` and `x / 2` cost nothing. A
failure returns a status that names the user's line (see `status.py`), even if it happens inside one of our helpers.
"""

import operator
import os
from contextlib import AbstractContextManager, nullcontext
from enum import Enum
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types

from evolve.compiled.internals import STATUS_PYTHON_ERROR, STATUS_RAISED, cgutils, emit_raise, emitting
from evolve.compiled.lowering_hooks import Emitter, LoweredFunction, Operand
from evolve.compiled.polling import poll_function
from evolve.compiled.status import DIVIDED, FATAL, place_code
from evolve.compiled.views import ViewType, note_status

NUMBA_FOLDER = f"{Path(numba.__file__).parent}{os.sep}"
LIBRARY_FOLDERS = (f"{Path(__file__).parents[1]}{os.sep}", NUMBA_FOLDER, "<string>")

TURNS_PER_POLL = 64
SHORT_RANGE = 33  # A shorter loop has no poll at all, so it can be unrolled inside a vectorised loop over lanes.
LONG_RANGE = 2**20  # A shorter loop is polled only as it starts, so it can itself be vectorised.

Status = cgutils.int32_t
Word = cgutils.intp_t


class Checks(Enum):
    """How much compiled code checks. The values are the names of numba error models."""

    NONE = "numpy"
    SAFETY = "evolve_safety"
    """Indices and divisors are checked, and loops can be stopped."""
    OVERFLOW = "evolve_overflow"
    """So is integer overflow, which `evolve check` looks for."""


def compiling_with(checks: Checks, driver_file: str) -> AbstractContextManager[None]:
    """Compile within this block. Code in `driver_file` calls the rules for each lane, and is itself trusted."""
    if checks is Checks.NONE:
        return nullcontext()

    def make_emitter(function: LoweredFunction) -> Emitter:
        if function.file == driver_file:
            return DriverGuard(function)
        return OverflowGuard(function) if checks is Checks.OVERFLOW else Guard(function)

    return emitting(checks.value, make_emitter)


class Guard(Emitter):
    """The checks of Checks.SAFETY that numba does not make itself."""

    def __init__(self, function: LoweredFunction) -> None:
        super().__init__(function)
        self.is_users = not self.function.file.startswith(LIBRARY_FOLDERS)
        self.divided = cgutils.alloca_once_value(self.builder, Status(0))
        """Half the status of the first float division by zero. Doubling it shows LLVM that it is never FATAL."""
        self._turns = cgutils.alloca_once_value(self.builder, Word(0))
        self._countdown = cgutils.alloca_once_value(self.builder, Word(TURNS_PER_POLL))
        self._dividing_floats = False

    @property
    def place(self) -> int:
        """The bits of a status that name the current line, or 0 outside the user's code."""
        return place_code(self.function.file, self.function.line) if self.is_users else 0

    def poll(self, turns: Any) -> None:
        """Let Python run if that is due, and give up if it raises."""
        builder = self.builder
        raised = builder.call(poll_function(builder.module), [Word(self.place), turns])
        with cgutils.if_unlikely(builder, raised):
            builder.ret(STATUS_PYTHON_ERROR)

    def on_while_turn(self) -> None:
        builder = self.builder
        countdown = builder.sub(builder.load(self._countdown), Word(1))
        builder.store(countdown, self._countdown)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, countdown)):
            builder.store(Word(TURNS_PER_POLL), self._countdown)
            turns = builder.add(builder.load(self._turns), Word(TURNS_PER_POLL))
            builder.store(turns, self._turns)
            self.poll(turns)

    def on_range_start(self, turns: Any) -> None:
        if self.is_users:
            with self.builder.if_then(self.builder.icmp_signed(">=", turns, turns.type(SHORT_RANGE))):
                self.poll(Word(0))

    def on_range_turn(self, turns_left: Any | None) -> None:
        if not self.is_users:
            return
        if turns_left is None:
            self.on_while_turn()
            return
        with cgutils.if_unlikely(self.builder, self.builder.icmp_signed(">=", turns_left, turns_left.type(LONG_RANGE))):
            self.on_while_turn()

    def on_operator(self, operation: Any, kind: Any, left: Operand, right: Operand) -> None:
        gives_float = isinstance(kind, types.Float) and isinstance(right.kind, types.Number)
        self._dividing_floats = operation is operator.truediv and gives_float and not self.function.in_try_block
        if self._dividing_floats:
            is_zero = cgutils.is_scalar_zero(
                self.builder, self.context.cast(self.builder, right.value, right.kind, kind)
            )
            self.defer(self.builder.select(is_zero, Status(self.place | DIVIDED), Status(0)))
        if isinstance(left.kind, types.Array) and isinstance(right.kind, types.Array):
            self._check_broadcast(left, right)

    def on_call(self, function: object) -> None:
        self._dividing_floats = False
        if isinstance(function, np.ufunc):
            arrays = [operand for operand in self.operands if isinstance(operand.kind, types.Array)]
            for source in arrays[:-1]:
                self._check_broadcast(arrays[-1], source)

    def _check_broadcast(self, target: Operand, source: Operand) -> None:
        """numba trusts the shapes in `target += source` and `np.add(source, 1, target)`."""
        builder = self.builder
        shapes = [cgutils.unpack_tuple(builder, self._parts(array).shape)[::-1] for array in (target, source)]
        for wanted, given in zip(*shapes, strict=False):
            differs = builder.and_(builder.icmp_signed("!=", given, wanted), builder.icmp_signed("!=", given, Word(1)))
            emit_raise(self.context, builder, differs, ValueError, "the arrays have different shapes")

    def _parts(self, operand: Operand) -> Any:
        return self.context.make_helper(self.builder, operand.kind, operand.value)

    def on_index(self, target: Operand, index: Operand) -> None:
        """numba checks every kind of index but that of `array.flat`."""
        if isinstance(target.kind, types.NumpyFlatType) and isinstance(index.kind, types.Integer):
            size = self._parts(Operand(target.kind.array_type, self._parts(target).array)).nitems
            position = self.context.cast(self.builder, index.value, index.kind, types.intp)
            outside = self.builder.icmp_unsigned(">=", position, size)
            emit_raise(self.context, self.builder, outside, IndexError, "index is out of bounds")

    def on_zero_division(self) -> bool:
        return not self._dividing_floats

    def defer(self, status: Any) -> None:
        """Go on, and return `status` at the end unless an earlier one is waiting. Zero changes nothing."""
        builder = self.builder
        earlier = builder.load(self.divided)
        first = builder.select(cgutils.is_null(builder, earlier), builder.lshr(status, Status(1)), earlier)
        builder.store(first, self.divided)

    def _placed(self, status: Any) -> Any:
        """`status`, with this line as its place if it has none."""
        builder = self.builder
        unplaced = builder.icmp_unsigned("<=", status, Status(FATAL | DIVIDED))
        return builder.or_(status, builder.select(unplaced, Status(self.place), Status(0)))

    def on_call_end(self, status: Any) -> None:
        if not self.function.in_try_block:
            flags = self.builder.and_(status, Status(FATAL | DIVIDED))
            is_deferred = self.builder.icmp_unsigned("==", flags, Status(DIVIDED))
            self.defer(self.builder.select(is_deferred, self._placed(status), Status(0)))

    def on_callee_status(self, status: Any) -> Any:
        return cgutils.true_bit if self.function.in_try_block else self.builder.trunc(status, cgutils.bool_t)

    def on_return(self, status: Any, failed: bool) -> Any:
        builder = self.builder
        divided = builder.shl(builder.load(self.divided), Status(1))
        has_divided = cgutils.is_not_null(builder, divided)
        if failed:  # An earlier division is the likelier cause, but a pending Python exception must get through.
            blame_division = builder.and_(has_divided, builder.icmp_signed(">=", status, STATUS_RAISED))
            return builder.or_(builder.select(blame_division, divided, self._placed(status)), Status(FATAL))
        with cgutils.if_unlikely(builder, has_divided):
            self.function.leave_exception(ZeroDivisionError, "division by zero")
        return divided if status.constant == 0 else builder.select(has_divided, divided, status)


class DriverGuard(Guard):
    """For the loops over lanes. Each failure is noted in the lane of the state that the failing rule was given."""

    def __init__(self, function: LoweredFunction) -> None:
        super().__init__(function)
        if self.function.is_entry_point:  # An episode can be endless though every rule returns.
            self.poll(Word(0))

    def on_call_end(self, status: Any) -> None:
        """This has no branch, so that the loop still vectorises."""
        builder = self.builder
        if self.operands and isinstance(self.operands[0].kind, ViewType):
            state = self.operands[0]
            note_status(self.context, builder, state.kind, state.value, status)
        builder.store(builder.or_(builder.load(self.divided), builder.lshr(status, Status(1))), self.divided)


class OverflowGuard(Guard):
    """Unsigned 64-bit arithmetic is left alone, because hashes and random numbers rely on its wrapping."""

    SIGNED_OPERATIONS = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}

    def on_operator(self, operation: Any, kind: Any, left: Operand, right: Operand) -> None:
        super().on_operator(operation, kind, left, right)
        whole = all(isinstance(each, types.Integer) for each in (kind, left.kind, right.kind))
        if not (self.is_users and whole and kind.signed):
            return
        builder = self.builder
        first = self.context.cast(builder, left.value, left.kind, kind)
        second = self.context.cast(builder, right.value, right.kind, kind)
        if operation in self.SIGNED_OPERATIONS:
            outcome = getattr(builder, f"{self.SIGNED_OPERATIONS[operation]}_with_overflow")(first, second)
            overflows = builder.extract_value(outcome, 1)
        elif operation is operator.pow:
            overflows = self._outside(kind, self._float_power(first, second))
        elif operation is operator.lshift:
            scaled = builder.fmul(self._as_float(first), self._float_power(first.type(2), second))
            overflows = builder.fcmp_ordered(">", scaled, scaled.type(2.0 ** (kind.bitwidth - 1)))  # 1 << 63 is a mask.
        else:
            return
        emit_raise(self.context, builder, overflows, OverflowError, f"the result does not fit in {kind}")

    def _as_float(self, whole: Any) -> Any:
        return self.builder.sitofp(whole, self.context.get_value_type(types.float64))

    def _float_power(self, base: Any, exponent: Any) -> Any:
        operands = [self._as_float(base), self._as_float(exponent)]
        return self.builder.call(self.builder.module.declare_intrinsic("llvm.pow", [operands[0].type]), operands)

    def _outside(self, kind: Any, number: Any) -> Any:
        """Whether a float64 is NaN, or beyond the integer type `kind` once its fraction is dropped."""
        builder = self.builder
        whole = builder.call(builder.module.declare_intrinsic("llvm.trunc", [number.type]), [number])
        below = builder.fcmp_unordered("<", whole, number.type(float(kind.minval)))
        return builder.or_(below, builder.fcmp_unordered(">=", whole, number.type(float(kind.maxval + 1))))

    def on_store(self, kind: Any, value: Operand) -> None:
        have, number = value
        if not (self.is_users and isinstance(kind, types.Integer) and isinstance(have, types.Integer | types.Float)):
            return
        if isinstance(have, types.Integer) and kind.bitwidth == 64:
            return
        outside = self._outside(kind, self.context.cast(self.builder, number, have, types.float64))
        emit_raise(self.context, self.builder, outside, OverflowError, f"the value does not fit in {kind}")
