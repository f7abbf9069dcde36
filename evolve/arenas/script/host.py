"""A user's fitness function inside a worker. It is called with real neat-python genomes and a real config."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from evolve.backends.local.worker import Host
from evolve.errors import EvolveError
from evolve.interop.objects import load_config, to_genome
from evolve.network.networks import Networks
from evolve.seeds import derive
from evolve.settings import MAX_POPULATION
from evolve.user_code.importing import run_script
from evolve.user_code.isolation import seed_globals
from evolve.user_code.sources import Sources


class FitnessFunction(NamedTuple):
    """The function `name` in the script at `path`, whose text is `source`."""

    path: Path
    source: bytes
    name: str
    whole: bool
    """Whether it scores a whole population, and not one genome."""
    sources: Sources


FitnessCall = tuple[int, list[int]]
"""The seed of one call of the function, and the indices of the networks that it scores."""


@lru_cache(maxsize=1024)
def _first_genome_id(seed: int) -> int:
    """Ids count up from a start that the seed picks. They fit an int32, so a function can use one as a seed."""
    return derive("genome id", seed) % (2**31 - MAX_POPULATION) + 1


class ScriptHost(Host):
    """Runs the script once, and then calls its function on request."""

    def __init__(self, function: FitnessFunction, config_text: str) -> None:
        os.chdir(function.path.parent)
        seed_globals(0)
        self._function = function
        self._evaluate = getattr(run_script(function.path, function.source), function.name)
        self._config = load_config(config_text)

    def load_calls(self, networks: Networks, calls: list[FitnessCall]) -> None:
        """Keep a list of calls for `make_call`."""
        self._networks = networks
        self._calls = calls

    def make_call(self, index: int) -> list[float]:
        """Make one of the loaded calls, and return the fitness of each of its players."""
        seed, players = self._calls[index]
        self.seed = seed
        genomes = [self._genome(player, seed) for player in players]
        seed_globals(seed)
        if self._function.whole:
            self._evaluate([(genome.key, genome) for genome in genomes], self._config)
        else:
            (genome,) = genomes
            returned = self._evaluate(genome, self._config)
            if returned is not None:
                genome.fitness = returned
        unset = sum(genome.fitness is None for genome in genomes)
        if unset:
            raise EvolveError(
                f"{self._function.name} left the fitness of {unset} of {len(genomes)} genomes unset. "
                "Once it sets them all, the run can be resumed."
            )
        return [float(genome.fitness) for genome in genomes]

    def _genome(self, index: int, seed: int) -> Any:
        recurrent = not self._config.genome_config.feed_forward
        return to_genome(self._networks.single(index), recurrent, _first_genome_id(seed) + index)
