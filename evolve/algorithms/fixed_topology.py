"""What the algorithms with a fixed topology share: a genome is a row of weights and biases."""

from abc import abstractmethod
from functools import cached_property, partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.base import DISTANCE_PAIRS, Algorithm
from evolve.algorithms.state import Array
from evolve.compiled.jit import kernel
from evolve.compiled.random import normal_from, substream
from evolve.network.dense import dense, dense_edges, parameter_scales
from evolve.network.networks import Networks
from evolve.settings import MAX_EDGES, MAX_NODES, MAX_POPULATION_GENES

Parameters = NDArray[np.float32]
Genome = Annotated[Parameters, Array(np.float32, "genes")]
"""The type of a state's field that holds one number for each weight and bias."""

GENES_PER_THREAD = 200_000
SHAPES = {"network.hidden": [[], [4], [16], [32], [16, 16]], "network.activation": ["tanh", "relu"]}
"""The part of a search space that varies the network."""


@kernel
def fill_normal(key: int, noise: Parameters, begin: int, end: int) -> None:
    """Fill `noise[begin:end]` with standard normal numbers, each fixed by `key` and its own index."""
    part = noise[begin:end]
    for index in range(len(part)):
        part[index] = normal_from(substream(key, begin + index))


@kernel
def _mean_difference(rows: Parameters) -> float:
    """Return the mean absolute difference of a parameter, between rows spread over the population."""
    total = 0.0
    count = len(rows)
    for pair in range(DISTANCE_PAIRS):
        first = pair * count // DISTANCE_PAIRS
        second = (first + count // 3 + 1) % count
        for gene in range(rows.shape[1]):
            total += abs(rows[first, gene] - rows[second, gene])
    return float(total / (DISTANCE_PAIRS * rows.shape[1]))


class FixedTopology(Algorithm):
    """An algorithm whose genomes all have the layers that `[network]` describes.

    A subclass writes `initialise`, `breed` and `sample`.
    """

    rows: Parameters
    """The current generation as `sample` gave it, shaped [genome, gene]."""

    @abstractmethod
    def sample(self) -> Parameters:
        """Return the genomes that `search` stands for, shaped [genome, gene], without changing `search`."""

    @cached_property
    def template(self) -> Networks:
        """A single network of the right shape, whose parameters are zero."""
        problem = self.problem
        network = self.problem.network
        activations = network.activation, problem.output_activation(network.output_activation)
        return dense(problem.inputs, network.hidden, problem.scaling, activations, network.recurrent)

    @cached_property
    def scales(self) -> Parameters:
        """For each gene, the size of a random value that keeps its node's sum near 1."""
        return parameter_scales(self.template)

    @cached_property
    def genes(self) -> int:
        """How many weights and biases a genome has."""
        problem = self.problem
        network = self.problem.network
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
        return start.size == 1 and start.same_as(self.network_of(start.parameters))

    def axis_lengths(self) -> dict[str, int]:
        return {"genes": self.genes}

    def build_networks(self) -> Networks:
        self.rows = np.ascontiguousarray(self.sample(), np.float32)
        if self.rows.shape[1:] != (self.genes,):  # Compiled code would read beyond the array.
            raise ValueError(f"sample must return rows of {self.genes} genes, not an array of shape {self.rows.shape}.")
        return self.template.with_parameters(self.rows)

    def network_of(self, genome: NDArray[np.floating]) -> Networks:
        """Return a single network that holds a copy of `genome`."""
        return self.template._replace(parameters=genome.astype(np.float32))

    def diversity(self) -> float:
        return _mean_difference(self.rows)

    def noise(self, rows: int, purpose: str) -> Parameters:
        """Return standard normal numbers, shaped [rows, gene], that are fixed by `key(purpose)`."""
        noise = np.empty(rows * self.genes, np.float32)
        self.problem.threads.split(partial(fill_normal, self.key(purpose), noise), len(noise), GENES_PER_THREAD)
        return noise.reshape(rows, self.genes)
