"""A network as one Python file that needs only the standard library."""

from collections.abc import Sequence
from functools import partial
from pprint import pformat

from evolve.network.networks import Networks
from evolve.network.serialisation import to_json

# That file cannot import ours, so the functions are stated again here. A test holds the two together.
FUNCTIONS = {
    "neat_sigmoid": "1 / (1 + math.exp(-_clamp(5 * z, -60, 60)))",
    "neat_tanh": "math.tanh(2.5 * z)",
    "neat_sin": "math.sin(_clamp(5 * z, -60, 60))",
    "gauss": "math.exp(-5 * min(abs(z), 3.4) ** 2)",
    "relu": "max(z, 0.0)",
    "elu": "z if z > 0 else math.expm1(z)",
    "lelu": "z if z > 0 else 0.005 * z",
    "selu": "1.0507009873554805 * (z if z > 0 else 1.6732632423543772 * math.expm1(z))",
    "softplus": "0.2 * math.log1p(math.exp(_clamp(5 * z, -60, 60)))",
    "identity": "z",
    "clamped": "_clamp(z, -1.0, 1.0)",
    "inv": "1 / z if z else 0.0",
    "log": "math.log(max(z, 1e-7))",
    "exp": "math.exp(_clamp(z, -60, 60))",
    "abs": "abs(z)",
    "hat": "max(0.0, 1 - abs(z))",
    "square": "z * z",
    "cube": "z * z * z",
    "sigmoid": "1 / (1 + math.exp(-_clamp(z, -87, 87)))",
    "tanh": "math.tanh(z)",
    "sin": "math.sin(_clamp(z, -1e6, 1e6))",
    "sum": "sum(z)",
    "product": "math.prod(z)",
    "max": "max(z, default=0.0)",
    "min": "min(z, default=0.0)",
    "maxabs": "max(z, key=abs, default=0.0)",
    "median": "statistics.median(z or [0.0])",
    "mean": "sum(z) / max(1, len(z))",
}

TEMPLATE = '''"""A network made by Evolve. Call activate(inputs) on every tick, and reset() before every episode."""

import math
import statistics

INPUTS = {inputs}
OUTPUTS = {outputs}

# gain, offset, low and high, for each input and then each output
_SCALING = {scaling}

# activation, aggregation, bias, response, and each edge's source and weight
_NODES = {nodes}

_FUNCTIONS = {{
{functions}
}}

# the inputs, the nodes on this tick, and the nodes on the last
_values = [0.0] * (len(INPUTS) + 2 * len(_NODES))


def _clamp(value, low, high):
    return min(max(value, low), high)


def _scaled(values, scaling):
    return [_clamp(gain * value + offset, low, high) for value, (gain, offset, low, high) in zip(values, scaling)]


def reset():
    """Clear the network's memory."""
    _values[:] = [0.0] * len(_values)


def activate(inputs):
    """The list of outputs for these inputs."""
    if len(inputs) != len(INPUTS):
        raise ValueError(f"Expected {{len(INPUTS)}} inputs, got {{len(inputs)}}")
    first = len(INPUTS)
    end = first + len(_NODES)
    _values[:first] = _scaled(map(float, inputs), _SCALING)
    for place, (activation, aggregation, bias, response, edges) in enumerate(_NODES, first):
        total = _FUNCTIONS[aggregation]([weight * _values[source] for source, weight in edges])
        _values[place] = _clamp(_FUNCTIONS[activation](bias + response * total), -1e30, 1e30)
    _values[end:] = _values[first:end]
    return _scaled(_values[end - len(OUTPUTS) : end], _SCALING[first:])
'''


def to_python(network: Networks, names: Sequence[str]) -> str:
    """The file's text. Names go in as string literals, whatever they hold."""
    stored = to_json(network)
    ports = len(network.scaling)
    names = list(names) if len(names) == ports else [str(port) for port in range(ports)]
    used = {node[kind] for node in stored["nodes"] for kind in ("activation", "aggregation")}
    functions = [f"    {name!r}: lambda z: {formula}," for name, formula in FUNCTIONS.items() if name in used]
    nodes = [
        (node["activation"], node["aggregation"], node["bias"], node["response"], node["edges"])
        for node in stored["nodes"]
    ]
    literal = partial(pformat, width=110, compact=True)
    return TEMPLATE.format(
        inputs=literal(names[: network.inputs]),
        outputs=literal(names[network.inputs :]),
        scaling=literal(stored["scaling"]),
        nodes=literal(nodes),
        functions="\n".join(functions),
    )
