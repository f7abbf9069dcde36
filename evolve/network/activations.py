"""Every activation, once, for any number of lanes. Each gives a finite value for any argument, NaN included."""

from evolve.compiled.fastmath import clamp, exp, log, sin, tanh
from evolve.compiled.formula import formula, where
from evolve.compiled.jit import rule
from evolve.network.kinds import ACTIVATIONS

LIMIT = 1e30
"""The largest size of a node's value. An absent edge multiplies a value by zero, and infinity would give NaN."""
SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772

# The code of each activation.
(
    NEAT_SIGMOID, NEAT_TANH, NEAT_SIN, GAUSS, RELU, ELU, LELU, SELU, SOFTPLUS, IDENTITY,
    CLAMPED, INV, LOG, EXP, ABS, HAT, SQUARE, CUBE, SIGMOID, TANH, SIN,
) = range(len(ACTIVATIONS))  # fmt: skip


@formula
def finite(z: float) -> float:
    """`z` held within +-LIMIT."""
    return clamp(z, -LIMIT, LIMIT)


def _steep(z: float) -> float:
    """The steeper argument that neat-python gives its sigmoid, sine and softplus."""
    return clamp(5.0 * z, -60.0, 60.0)


_sigmoid = formula(lambda z: 1.0 / (1.0 + exp(-z)))
_sin = formula(lambda z: sin(clamp(z, -1e6, 1e6)))
_neat_sigmoid = formula(lambda z: _sigmoid(_steep(z)))
_neat_tanh = formula(lambda z: tanh(2.5 * z))
_neat_sin = formula(lambda z: sin(_steep(z)))
_gauss = formula(lambda z: exp(-5.0 * clamp(z * z, 0.0, 3.4**2)))
_elu = formula(lambda z: where(z > 0.0, finite(z), exp(z) - 1.0))
_lelu = formula(lambda z: finite(where(z > 0.0, z, 0.005 * z)))
_selu = formula(lambda z: finite(SELU_SCALE * where(z > 0.0, z, SELU_ALPHA * (exp(z) - 1.0))))
_softplus = formula(lambda z: 0.2 * log(1.0 + exp(_steep(z))))
_inv = formula(lambda z: where(z == 0.0, 0.0, finite(1.0 / where(z == 0.0, 1.0, z))))
_abs = formula(lambda z: finite(abs(z)))
_hat = formula(lambda z: clamp(1.0 - abs(z), 0.0, 1.0))
_square = formula(lambda z: finite(z * z))
_cube = formula(lambda z: finite(z * z * z))


@rule
def activate(kind: int, z: float) -> float:
    """Apply the activation whose code is `kind`."""
    if kind == TANH:
        return tanh(z)
    if kind == RELU:
        return clamp(z, 0.0, LIMIT)
    if kind == NEAT_SIGMOID:
        return _neat_sigmoid(z)
    if kind == NEAT_TANH:
        return _neat_tanh(z)
    if kind == SIGMOID:
        return _sigmoid(z)
    if kind == SIN:
        return _sin(z)
    if kind == NEAT_SIN:
        return _neat_sin(z)
    if kind == GAUSS:
        return _gauss(z)
    if kind == ELU:
        return _elu(z)
    if kind == LELU:
        return _lelu(z)
    if kind == SELU:
        return _selu(z)
    if kind == SOFTPLUS:
        return _softplus(z)
    if kind == CLAMPED:
        return clamp(z, -1.0, 1.0)
    if kind == INV:
        return _inv(z)
    if kind == LOG:
        return log(clamp(z, 1e-7, LIMIT))
    if kind == EXP:
        return exp(clamp(z, -60.0, 60.0))
    if kind == ABS:
        return _abs(z)
    if kind == HAT:
        return _hat(z)
    if kind == SQUARE:
        return _square(z)
    if kind == CUBE:
        return _cube(z)
    return finite(z)
