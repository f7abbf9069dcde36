"""The hooks through which checks are added to a function while numba turns it into LLVM instructions.

`internals.py` calls the hooks and `guards.py` fills them, so the checks themselves use nothing private of numba's.
"""

from typing import Any, NamedTuple, Protocol

from llvmlite import ir


class Operand(NamedTuple):
    """A value in the function that is being compiled."""

    kind: Any
    """Its numba type."""
    value: Any
    """Its LLVM value."""


class LoweredFunction(Protocol):
    """The function that is being compiled, and the place in it that has been reached."""

    context: Any
    builder: Any

    @property
    def file(self) -> str:
        """The file that defines it."""

    @property
    def line(self) -> int:
        """The line that is being compiled."""

    @property
    def in_try_block(self) -> bool:
        """Whether that line is within a `try`."""

    @property
    def is_entry_point(self) -> bool:
        """Whether it is called by address."""

    def leave_exception(self, kind: type[Exception], message: str) -> None:
        """Set the exception that goes with a status above zero."""


class Emitter:
    """Adds instructions to one function. Each `on_` method is called at the place that its docstring names."""

    def __init__(self, function: LoweredFunction) -> None:
        self.function = function
        self.context = function.context
        self.builder = function.builder
        self.operands: list[Operand] = []
        """The arguments of the call that is being emitted."""

    def on_while_turn(self) -> None:
        """The top of a `while` loop."""

    def on_range_start(self, turns: Any) -> None:
        """Just before a loop over a range, which has this many turns."""

    def on_range_turn(self, turns_left: Any | None) -> None:
        """The top of a loop over a range. The turns left are unknown inside `zip` and `enumerate`."""

    def on_operator(self, operation: Any, kind: Any, left: Operand, right: Operand) -> None:
        """Just before a binary operator whose result has the type `kind`."""

    def on_index(self, target: Operand, index: Operand) -> None:
        """Just before `target[index]` is read or written."""

    def on_store(self, kind: Any, value: Operand) -> None:
        """Just before `value` is stored in a field or an array whose items have the type `kind`."""

    def on_zero_division(self) -> bool:
        """Where a divisor has proved to be zero. Return True to raise, or False to go on as NumPy would."""
        return True

    def on_call(self, function: object) -> None:
        """Just before a call with `operands`."""

    def on_call_end(self, status: Any) -> None:
        """Just after a call of a compiled function. `status` is 0 unless that has failed."""

    def on_callee_status(self, status: Any) -> Any:
        """Where a callee has failed. Return the condition under which this function gives up too."""
        return ir.IntType(1)(True)

    def on_return(self, status: Any, failed: bool) -> Any:
        """Return the status that the function really returns."""
        return status
