"""Breeders. Each hands out networks with `ask`, and hears their fitness with `tell`."""

from evolve.algorithms.base import Algorithm
from evolve.algorithms.cma import Cma
from evolve.algorithms.es import Es
from evolve.algorithms.mutation import Mutation
from evolve.algorithms.neat.breeder import Neat

ALGORITHMS: dict[str, type[Algorithm]] = {"neat": Neat, "mutation": Mutation, "es": Es, "cma": Cma}
