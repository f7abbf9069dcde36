"""A user's neat-python fitness function as an arena. It is called with real neat-python genomes and a real config."""

import inspect
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evolve.arenas.arena import Arena, Findings
from evolve.arenas.environment.host import seed_globals
from evolve.arenas.matches import Scores, Seeds
from evolve.arenas.replay import Replay
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import Pool
from evolve.backends.local.worker import Host
from evolve.errors import EvolveError, InputError
from evolve.game import Options, Port
from evolve.interop.live import load_config, to_genome, to_network
from evolve.network.form import Networks
from evolve.seeds import derive
from evolve.settings import MAX_POPULATION
from evolve.user_code.importing import read_script, run_script
from evolve.user_code.sources import Sources


class FunctionOptions(Options):
    neat_config: str = ""
    """The text of the config that the function is given. `--neat-config` fills this in."""


class FunctionRecipe(NamedTuple):
    path: Path
    source: bytes
    name: str
    whole: bool
    """Whether it scores a whole population, and not one genome."""
    sources: Sources


def scores_whole_population(function: Any) -> bool:
    """Told by the first parameter's name, as `genomes` or `genome`, or else by whether it sets a fitness."""
    parameters = list(inspect.signature(function).parameters)
    if len(parameters) < 2:
        raise InputError(f"{function.__name__} must take (genomes, config) or (genome, config).")
    first = parameters[0].lower()
    if first.endswith("s") or "pop" in first or "list" in first:
        return True
    return first not in ("genome", "g", "individual") and "fitness" in function.__code__.co_names


def genome_id(seed: int, place: int) -> int:
    """Ids count up from a start that the seed picks. They fit an int32, so a function can use one as a seed."""
    return derive("genome id", seed) % (2**31 - MAX_POPULATION) + place + 1


class FunctionHost(Host):
    """A job is one genome on one seed, or for a whole-population function every genome on one seed."""

    def __init__(self, recipe: FunctionRecipe, config: str) -> None:
        os.chdir(recipe.path.parent)
        seed_globals(0)
        self._function = getattr(run_script(recipe.path, recipe.source), recipe.name)
        self._config = load_config(config)
        self._recipe = recipe

    def load(self, networks: Networks, seeds: list[int], first_place: int) -> None:
        self._networks = networks
        self._seeds = seeds
        self._first_place = first_place

    def _genome(self, index: int, seed: int) -> Any:
        recurrent = not self._config.genome_config.feed_forward
        return to_genome(self._networks.single(index), recurrent, genome_id(seed, self._first_place + index))

    def play(self, begin: int, end: int) -> list[list[float]]:
        return [self._score(*divmod(job, len(self._seeds))) for job in range(begin, end)]

    def _score(self, index: int, course: int) -> list[float]:
        self.seed = self._seeds[course]
        places = range(self._networks.size) if self._recipe.whole else [index]
        genomes = [self._genome(place, self.seed) for place in places]
        seed_globals(self.seed)
        if self._recipe.whole:
            self._function([(genome.key, genome) for genome in genomes], self._config)
        elif (returned := self._function(genomes[0], self._config)) is not None:
            genomes[0].fitness = returned
        if unset := sum(genome.fitness is None for genome in genomes):
            raise EvolveError(
                f"{self._recipe.name} left the fitness of {unset} of {len(genomes)} genomes unset. "
                "Once it sets them all, the run can be resumed."
            )
        return [float(genome.fitness) for genome in genomes]


class ScriptArena(Arena):
    """It counts no ticks, and knows no success."""

    has_own_window = True

    def __init__(self, recipe: FunctionRecipe, options: FunctionOptions, context: ExecutionContext) -> None:
        if not options.neat_config:
            raise InputError(f"{recipe.name} is a neat-python fitness function, so it needs --neat-config FILE.")
        shape = load_config(options.neat_config).genome_config
        self.recipe, self.options, self.context, self.name = recipe, options, context, recipe.name
        self.inputs = tuple(Port(f"input {n}") for n in range(shape.num_inputs))
        self.outputs = tuple(Port(f"output {n}") for n in range(shape.num_outputs))
        self.divisible = not recipe.whole
        self.recurrent = not shape.feed_forward
        self._pool = Pool((FunctionHost, (recipe, options.neat_config)), context, sources=recipe.sources)
        self.first_place = 0
        """The place in the population of the first network that `play` is given. A cluster gives it parts."""

    @property
    def fingerprint(self) -> str:
        return self.recipe.sources.fingerprint()

    def warm_up(self, networks: Networks) -> None:
        self._pool.warm_up(1 if self.recipe.whole else self.context.threads.count)

    def play(self, player: Networks | str, seeds: Seeds, metrics: bool = False) -> Scores:
        assert not isinstance(player, str)
        jobs = len(seeds) * (1 if self.recipe.whole else player.size)
        results = np.array(self._pool.play((player, seeds.tolist(), self.first_place), jobs), np.float64)
        fitness = np.ascontiguousarray(results.T if self.recipe.whole else results.reshape(player.size, len(seeds)))
        return Scores(fitness, np.zeros(fitness.shape, np.int32), np.zeros(fitness.shape, np.bool_), {})

    def replay(self, player: Networks | str, seed: int) -> Replay:
        raise InputError("A fitness function cannot be recorded. Without --record, watch calls its file's play(net).")

    def show(self, network: Networks) -> None:
        """Call the file's own `play(net)` in this process, where it can open its own window."""
        path = self.recipe.path
        os.chdir(path.parent)
        play = getattr(run_script(path, read_script(path)), "play", None)
        if not callable(play):
            raise InputError(
                f"To watch this run, define play(net) in {path}. It gets the champion as a neat-python network."
            )
        play(to_network(network, self.recurrent))

    def inspect(self) -> Findings:
        raise InputError("A fitness function cannot be checked. Check its config: evolve check FILE")

    def close(self) -> None:
        self._pool.close()
