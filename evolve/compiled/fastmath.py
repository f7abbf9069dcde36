"""Elementary functions as formulas: they inline and vectorise, where a call to libm does neither.

Largest errors, held by tests: `sin` and `cos` 3e-7 in float32 and 1e-15 in float64 (absolute, within +-1000);
`tanh` 6e-7 (absolute); `exp` 3e-7 (relative); `log` 3e-7 (absolute plus relative). The last three are no more
precise in float64.
"""

import math
from collections.abc import Callable, Sequence
from typing import SupportsFloat, cast

import numpy as np

from evolve.compiled.formula import binary_exponent, floor, fma, formula, power_of_two, precision, where

F = cast(Callable[[SupportsFloat], float], np.float32)
"""Convert a number to a 32-bit float, as in `state.speed * F(0.5)`.

A plain constant such as 0.5 has 64 bits. It widens whatever it touches, which halves the speed of vector code.
"""

# A weighted least-squares fit of tanh(x) / x over 0..8 by a ratio of polynomials in x * x.
TANH_LIMIT = 8.0
TANH_ABOVE = (1.0, 0.129249587, 0.00295026284, 1.14205411e-05)
TANH_BELOW = (1.0, 0.462581881, 0.0238124323, 0.000238563255, 2.45678134e-07)

SIN_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(11))
EXP_SERIES = tuple(1 / math.factorial(n) for n in range(7))
LOG_SERIES = tuple(2 / (2 * n + 1) for n in range(4))

# What rounding takes from a constant, by precision. Range reduction subtracts it separately.
PI_REST = {32: math.pi - float(np.float32(math.pi)), 64: math.sin(math.pi)}
LN2_REST = {32: math.log(2) - float(np.float32(math.log(2))), 64: 0.0}


def _polynomial(x: float, coefficients: Sequence[float]) -> float:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _sin_after(x: float, half_turns: float) -> float:
    """Return sin(x - half_turns * pi), where that angle lies within a quarter turn of zero."""
    rest = fma(half_turns, -PI_REST[precision(x)], fma(half_turns, -math.pi, x))
    series = SIN_SERIES[:6] if precision(x) == 32 else SIN_SERIES
    return rest * _polynomial(rest * rest, series)


def _alternate(count: float) -> float:
    """Return -1 to the power `count`."""
    return fma(fma(floor(count * 0.5), -2.0, count), -2.0, 1.0)


@formula
def clamp(x: float, low: float, high: float) -> float:
    """Return `x` if it lies between `low` and `high`, and otherwise the nearer of them. NaN becomes `low`."""
    x = where(x > low, x, low)
    return where(x < high, x, high)


@formula
def wrap(angle: float) -> float:
    """Return the same angle, in radians, brought within -pi..pi."""
    return fma(floor(fma(angle, 1 / math.tau, 0.5)), -math.tau, angle)


@formula
def sin(x: float) -> float:
    """Return the sine of an angle in radians. Within +-1000, the error is under 3e-7 in float32."""
    half_turns = floor(fma(x, 1 / math.pi, 0.5))
    return _sin_after(x, half_turns) * _alternate(half_turns)


@formula
def cos(x: float) -> float:
    """Return the cosine of an angle in radians. Within +-1000, the error is under 3e-7 in float32."""
    half_turns = floor(x * (1 / math.pi))
    return _sin_after(x, half_turns + 0.5) * -_alternate(half_turns)


@formula
def tanh(x: float) -> float:
    """Return the hyperbolic tangent of `x`, with an error under 6e-7."""
    x = clamp(x, -TANH_LIMIT, TANH_LIMIT)
    square = x * x
    return x * _polynomial(square, TANH_ABOVE) / _polynomial(square, TANH_BELOW)


@formula
def exp(x: float) -> float:
    """Return e to the power `x`, with a relative error under 3e-7. `x` is first held within +-87."""
    x = clamp(x, -87.0, 87.0)
    doublings = floor(fma(x, 1 / math.log(2), 0.5))
    rest = fma(doublings, -LN2_REST[precision(x)], fma(doublings, -math.log(2), x))
    return cast(float, _polynomial(rest, EXP_SERIES) * power_of_two(doublings))


@formula
def log(x: float) -> float:
    """Return the natural logarithm of `x`, to about 3e-7. `x` is first held within 1e-37..1e37."""
    x = clamp(x, 1e-37, 1e37)
    doublings = binary_exponent(x * math.sqrt(2))
    mantissa = x * power_of_two(-doublings)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return fma(doublings, math.log(2), ratio * _polynomial(ratio * ratio, LOG_SERIES))
