"""What the algorithms with a fixed topology share: a genome is a row of weights and biases."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.base import DISTANCE_PAIRS, Algorithm
from evolve.compiled.jit import kernel
from evolve.compiled.random import normal_from, substream
from evolve.errors import DamagedError
from evolve.network.dense import dense, dense_edges, parameter_scales
from evolve.network.form import Networks
from evolve.settings import MAX_EDGES, MAX_NODES, MAX_POPULATION_GENES

Parameters = NDArray[np.float32]

GENES_PER_THREAD = 200_000
SHAPES = {"network.hidden": [[], [4], [16], [32], [16, 16]], "network.activation": ["tanh", "relu"]}


@kernel
def fill_normal(key: int, noise: Parameters, begin: int, end: int) -> None:
    """Standard normal numbers, each fixed by `key` and its own index."""
    part = noise[begin:end]
    for index in range(len(part)):
        part[index] = normal_from(substream(key, begin + index))


@kernel
def _mean_difference(rows: Parameters) -> float:
    """The mean absolute difference of a parameter, between rows spread over the population."""
    total, count = 0.0, len(rows)
    for pair in range(DISTANCE_PAIRS):
        first = pair * count // DISTANCE_PAIRS
        second = (first + count // 3 + 1) % count
        for gene in range(rows.shape[1]):
            total += abs(rows[first, gene] - rows[second, gene])
    return float(total / (DISTANCE_PAIRS * rows.shape[1]))


class FixedTopology(Algorithm):
    """Subclasses keep the current generation in `rows`, shaped [genome, parameter]."""

    rows: Parameters

    @cached_property
    def template(self) -> Networks:
        problem, network = self.problem, self.problem.network
        activations = network.activation, problem.output_activation(network.output_activation)
        return dense(problem.inputs, network.hidden, problem.scaling, activations, network.recurrent)

    @cached_property
    def scales(self) -> Parameters:
        return parameter_scales(self.template)

    @cached_property
    def genes(self) -> int:
        problem, network = self.problem, self.problem.network
        edges = dense_edges(problem.inputs, network.hidden, problem.outputs, network.recurrent)
        return edges + sum(network.hidden) + problem.outputs

    def validate(self, start: Networks | None) -> list[str]:
        nodes = sum(self.problem.network.hidden) + self.problem.outputs
        if nodes > MAX_NODES or self.genes - nodes > MAX_EDGES:
            return [
                f"network.hidden: this network has {nodes:,} nodes and {self.genes - nodes:,} edges. "
                f"The limits are {MAX_NODES:,} and {MAX_EDGES:,}."
            ]
        if self.genes * self.problem.population > MAX_POPULATION_GENES:
            return [
                f"population: {self.problem.population:,} networks of {self.genes:,} parameters are more than "
                f"the limit of {MAX_POPULATION_GENES:,} parameters in all."
            ]
        if start is not None and not self._fits(start):
            return [
                f"--from: that network ({len(start.nodes)} nodes, {len(start.sources)} edges) does not have the shape "
                f"and activations that [network] describes ({nodes} nodes, {self.genes - nodes} edges). "
                "Change [network] to match it, or use --algorithm neat, which takes any shape."
            ]
        return []

    def _fits(self, start: Networks) -> bool:
        return start.size == 1 and start.same_as(self.template._replace(parameters=start.parameters))

    def ask(self) -> Networks:
        return self.template.with_parameters(self.rows)

    def diversity(self) -> float:
        return _mean_difference(self.rows)

    def noise(self, rows: int, purpose: str) -> Parameters:
        """Standard normal numbers, shaped [rows, parameter]."""
        key, noise = self.key(purpose), np.empty(rows * self.genes, np.float32)
        self.problem.threads.split(lambda begin, end: fill_normal(key, noise, begin, end), len(noise), GENES_PER_THREAD)
        return noise.reshape(rows, self.genes)

    def saved(self, array: NDArray[np.generic]) -> Parameters:
        """Parameters from a snapshot, once they are known to fit this topology."""
        if array.shape[-1:] != (self.genes,) or not array.size:
            raise DamagedError("its networks do not have the shape that its settings describe")
        return np.ascontiguousarray(array, np.float32)
