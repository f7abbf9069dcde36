"""Our games as a fitness function for neat-python's own training loop."""

from collections.abc import Iterable, Mapping
from typing import Any

from evolve.arenas.statistics import generation_stats
from evolve.champions.importing import clamped_for
from evolve.files import Place
from evolve.interop.objects import from_genome
from evolve.network.networks import join
from evolve.seeds import training_seeds
from evolve.targets.target import resolve_target


class Evaluator:
    """A fitness function for `neat.Population.run` that plays one of our games at our speed.

    Args:
        target: Any game that `train` takes.
        settings: Config keys, dotted or nested, such as `{"episodes": 8}`.
        seed: Picks the episodes that each generation plays.

    Attributes:
        scores: Every episode of the last generation.

    Raises:
        InputError: A setting is bad, or the genomes do not fit the game.

    Example:
        >>> winner = neat.Population(config).run(evolve.Evaluator("racing"), 100)
    """

    def __init__(self, target: Place, settings: Mapping[str, Any] | None = None, seed: int = 0) -> None:
        self._target = resolve_target(target)
        self._settings = settings
        self._seed = seed
        self.generation = 0
        self.config, self.arena = self._target.plan(settings)

    def __call__(self, genomes: Iterable[tuple[int, Any]], config: Any) -> None:
        """Set the fitness of every genome."""
        members = [genome for _, genome in genomes]
        shape = config.genome_config
        if self.generation == 0:  # Only now is the genomes' number of outputs known.
            self.config, self.arena = self._target.plan(self._settings, outputs=shape.num_outputs)
        recurrent = not shape.feed_forward
        networks = join([from_genome(one, shape.num_inputs, shape.num_outputs, recurrent, False) for one in members])
        seeds = training_seeds(self._seed, self.generation, self.config.episodes)
        self.scores = self.arena.play(clamped_for(networks, self.arena), seeds)
        stats = generation_stats(self.scores)
        last_place = (stats.worst or 0.0) - 1  # neat-python cannot rank minus infinity.
        for genome, fitness in zip(members, stats.fitness.tolist(), strict=True):
            genome.fitness = max(fitness, last_place)
        self.generation += 1
