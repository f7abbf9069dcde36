"""Branch-free arithmetic that is written once and serves float32, float64 and SIMD vectors.

A formula is a plain Python function. Called from Python, it computes. Called from compiled code, it is run once
on `Traced` operands, which emit instructions. Its constants and other arguments take the type of its first argument,
so float32 work is never widened by accident.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types

from evolve.compiled.internals import cgutils
from evolve.compiled.pointers import compiled_as
from evolve.compiled.vectors import VectorType


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[["Traced", Any], "Traced"]:
    def apply(self: "Traced", other: Any) -> "Traced":
        emit = getattr(self.builder, instruction)
        if reflected:
            return self.new(emit(self.lift(other), self.value))
        return self.new(emit(self.value, self.lift(other)))

    return apply


def _comparison(relation: str) -> Callable[["Traced", Any], Any]:
    return lambda self, other: Condition(self, self.builder.fcmp_ordered(relation, self.value, self.lift(other)))


class Traced:
    """A float or a vector of floats in the function that is being compiled."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        self.value = value
        self.width = getattr(value.type, "count", 0)
        self.bits = 64 if getattr(value.type, "element", value.type) == ir.DoubleType() else 32

    __add__ = _arithmetic("fadd")
    __radd__ = _arithmetic("fadd", reflected=True)
    __sub__ = _arithmetic("fsub")
    __rsub__ = _arithmetic("fsub", reflected=True)
    __mul__ = _arithmetic("fmul")
    __rmul__ = _arithmetic("fmul", reflected=True)
    __truediv__ = _arithmetic("fdiv")
    __rtruediv__ = _arithmetic("fdiv", reflected=True)
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")

    def __eq__(self, other: Any) -> Any:
        return _comparison("==")(self, other)

    def __neg__(self) -> "Traced":
        return -0.0 - self  # the GPU's compiler has no fneg

    def __abs__(self) -> "Traced":
        return self.call("fabs", self)

    def new(self, value: Any) -> "Traced":
        return Traced(self.builder, value)

    def lift(self, operand: Any) -> Any:
        """The LLVM value of a traced operand or of a constant."""
        return operand.value if isinstance(operand, Traced) else self.constant(self.value.type, float(operand))

    def constant(self, kind: Any, number: float) -> Any:
        return ir.Constant(kind, [number] * self.width if self.width else number)

    def call(self, name: str, *operands: Any) -> "Traced":
        """Call one of LLVM's own math instructions, or on a GPU its twin in NVIDIA's libdevice."""
        kind = self.value.type
        signature = ir.FunctionType(kind, [kind] * len(operands))
        if self.builder.module.triple.startswith("nvptx"):
            symbol = f"__nv_{name}f" if self.bits == 32 else f"__nv_{name}"
        else:
            lanes = f"v{self.width}" if self.width else ""
            symbol = f"llvm.{name}.{lanes}f{self.bits}"
        function = cgutils.get_or_insert_function(self.builder.module, signature, symbol)
        return self.new(self.builder.call(function, [self.lift(operand) for operand in operands]))

    def exponent_field(self) -> tuple[Any, Any, int]:
        """The integer type of the same size, where the exponent starts in it, and the exponent's bias."""
        integer = ir.VectorType(ir.IntType(self.bits), self.width) if self.width else ir.IntType(self.bits)
        shift, bias = (52, 1023) if self.bits == 64 else (23, 127)
        return integer, self.constant(integer, shift), bias


class Condition:
    """The outcome of comparing traced values. Only `where` can act on it."""

    def __init__(self, operand: Traced, value: Any) -> None:
        self.operand = operand
        self.value = value

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch: use where(condition, a, b)")


def where(condition: Any, yes: float, no: float) -> float:
    """Return `yes` if `condition` holds, and otherwise `no`. Both are always computed.

    A `formula` cannot use `if`, and chooses with this. In a rule, write an ordinary `if`.
    """
    if not isinstance(condition, Condition):
        return yes if condition else no
    like = condition.operand
    return cast(float, like.new(like.builder.select(condition.value, like.lift(yes), like.lift(no))))


def _primitive(name: str, plain: Callable[..., Any], *operands: Any) -> float:
    """Emit the instruction `name` if any operand is traced, and otherwise compute with `plain`."""
    traced = next((operand for operand in operands if isinstance(operand, Traced)), None)
    return cast(float, plain(*operands) if traced is None else traced.call(name, *operands))


def power_of_two(exponent: Any) -> Any:
    """2 to a whole `exponent` within the normal range, inside a formula."""
    if not isinstance(exponent, Traced):
        return 2.0**exponent
    integer, shift, bias = exponent.exponent_field()
    field = exponent.builder.fptosi((exponent + bias).value, integer)
    return exponent.new(exponent.builder.bitcast(exponent.builder.shl(field, shift), exponent.value.type))


def binary_exponent(x: Any) -> Any:
    """floor(log2(x)) of a positive, normal `x`, inside a formula."""
    if not isinstance(x, Traced):
        return math.frexp(x)[1] - 1
    integer, shift, bias = x.exponent_field()
    field = x.builder.lshr(x.builder.bitcast(x.value, integer), shift)
    return x.new(x.builder.sitofp(field, x.value.type)) - bias


def precision(x: Any) -> int:
    """32 or 64: the size of the floats that a formula is working on."""
    return x.bits if isinstance(x, Traced) else 64


def _traced(context: Any, builder: Any, value: Any, have: Any, want: Any) -> Traced:
    """Convert an argument from the type `have` to `want`. For a vector, a single number is put in every lane."""
    if isinstance(want, VectorType) and have != want:
        vector = context.get_value_type(want)
        index = ir.IntType(32)
        first = builder.insert_element(vector(None), context.cast(builder, value, have, types.float32), index(0))
        return Traced(builder, builder.shuffle_vector(first, first, ir.VectorType(index, want.width)(None)))
    return Traced(builder, context.cast(builder, value, have, want))


def formula(function: Callable[..., float]) -> Callable[..., float]:
    """Mark a function of floats as one that rules can call, and that works in the precision of its first argument.

    Its constants take that precision too, so they need no `F`. It may use arithmetic, `abs`, other formulas and
    `where`, but it cannot branch on its arguments. From Python it is an ordinary function.

    Example:
        @formula
        def leaky(x):
            return where(x > 0, x, 0.1 * x)
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        operands = [_traced(context, builder, value, have, signature.return_type) for value, have in pairs]
        return operands[0].lift(function(*operands))

    def definition(*args: Any) -> Any:
        numeric = all(isinstance(arg, types.Number | types.Boolean | VectorType) for arg in args)
        if not numeric or len(args) != function.__code__.co_argcount:
            return None
        result = args[0] if isinstance(args[0], types.Float | VectorType) else types.float64
        return result(*args), emit

    return compiled_as(definition)(function)


@formula
def fma(a: float, b: float, c: float) -> float:
    """Return a * b + c. Compiled code rounds this only once."""
    return _primitive("fma", lambda a, b, c: a * b + c, a, b, c)


@formula
def floor(x: float) -> float:
    """Return the largest whole number that is not above `x`, as a float."""
    return _primitive("floor", np.floor, x)


@formula
def sqrt(x: float) -> float:
    """Return the square root of `x`, in the precision of `x`. It is NaN if `x` is negative."""
    return _primitive("sqrt", np.sqrt, x)


@formula
def copysign(size: float, sign: float) -> float:
    """Return the magnitude of `size` with the sign of `sign`: `copysign(3.0, -0.5)` is -3.0."""
    return _primitive("copysign", math.copysign, size, sign)
