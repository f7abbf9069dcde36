"""The names of the activations and aggregations. A kind's code is its index here, so names are only appended."""

from typing import Literal, get_args

# The first 18 are neat-python's. Its sigmoid, tanh and sin scale their argument, so here they start with "neat_".
Activation = Literal[
    "neat_sigmoid", "neat_tanh", "neat_sin", "gauss", "relu", "elu", "lelu", "selu", "softplus", "identity",
    "clamped", "inv", "log", "exp", "abs", "hat", "square", "cube", "sigmoid", "tanh", "sin",
]  # fmt: skip
Aggregation = Literal["sum", "product", "max", "min", "maxabs", "median", "mean"]

ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
AGGREGATIONS: tuple[Aggregation, ...] = get_args(Aggregation)

UNIT_RANGE: tuple[Activation, ...] = ("neat_sigmoid", "sigmoid", "gauss", "hat")
"""Activations whose values lie in 0..1. All others are mapped onto an output's range from -1..1."""
