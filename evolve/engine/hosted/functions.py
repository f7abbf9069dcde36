"""A user's neat-python fitness function as an arena. It is called with real neat-python genomes and a real config."""

import hashlib
import inspect
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evolve.engine.arena import Arena, Crew, Replay, Scores, Seeds
from evolve.engine.hosted.env_host import seed_globals
from evolve.engine.hosted.pool import Pool
from evolve.engine.hosted.worker import Host
from evolve.engine.scripts import read_script, run_script
from evolve.errors import EvolveError, InputError
from evolve.exchange.live import load_config, to_genome, to_network
from evolve.game import Options, Port
from evolve.network.form import Networks


class FunctionOptions(Options):
    neat_config: str = ""
    """The text of the config that the function is given. `--neat-config` fills this in."""


class FunctionRecipe(NamedTuple):
    path: Path
    source: bytes
    name: str
    whole: bool
    """Whether it scores a whole population, and not one genome."""


def scores_whole_population(function: Any) -> bool:
    """Told by the first parameter's name, as `genomes` or `genome`, or else by whether it sets a fitness."""
    parameters = list(inspect.signature(function).parameters)
    if len(parameters) < 2:
        raise InputError(f"{function.__name__} must take (genomes, config) or (genome, config).")
    first = parameters[0].lower()
    if first.endswith("s") or "pop" in first or "list" in first:
        return True
    return first not in ("genome", "g", "individual") and "fitness" in function.__code__.co_names


class FunctionHost(Host):
    """A job is one genome on one seed, or for a whole-population function every genome on one seed."""

    def __init__(self, recipe: FunctionRecipe, config: str) -> None:
        os.chdir(recipe.path.parent)
        seed_globals(0)
        self._function = getattr(run_script(recipe.path, recipe.source), recipe.name)
        self._config, self._recipe, self._keys = load_config(config), recipe, 0

    def load(self, networks: Networks, seeds: list[int]) -> None:
        self._networks, self._seeds = networks, seeds

    def _genome(self, index: int) -> Any:
        self._keys += 1
        return to_genome(self._networks.single(index), not self._config.genome_config.feed_forward, self._keys)

    def play(self, begin: int, end: int) -> list[list[float]]:
        return [self._score(*divmod(job, len(self._seeds))) for job in range(begin, end)]

    def _score(self, index: int, course: int) -> list[float]:
        genomes = [self._genome(n) for n in (range(self._networks.size) if self._recipe.whole else [index])]
        self.seed = self._seeds[course]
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


class FunctionArena(Arena):
    """It counts no ticks, and knows no success."""

    def __init__(self, recipe: FunctionRecipe, options: FunctionOptions, crew: Crew) -> None:
        if not options.neat_config:
            raise InputError(f"{recipe.name} is a neat-python fitness function, so it needs --neat-config FILE.")
        shape = load_config(options.neat_config).genome_config
        self.recipe, self.options, self.crew, self.name = recipe, options, crew, recipe.name
        self.inputs = tuple(Port(f"input {n}") for n in range(shape.num_inputs))
        self.outputs = tuple(Port(f"output {n}") for n in range(shape.num_outputs))
        self.divisible = not recipe.whole
        self.recurrent = not shape.feed_forward
        self._pool = Pool((FunctionHost, (recipe, options.neat_config)), crew)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.recipe.source).hexdigest()[:24]

    def warm_up(self, networks: Networks) -> None:
        self._pool.warm_up(1 if self.recipe.whole else self.crew.threads.count)

    def play(self, player: Networks | str, seeds: Seeds, metrics: bool = False) -> Scores:
        assert not isinstance(player, str)
        jobs = len(seeds) * (1 if self.recipe.whole else player.size)
        results = np.array(self._pool.play((player, seeds.tolist()), jobs), np.float64)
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

    def close(self) -> None:
        self._pool.close()
