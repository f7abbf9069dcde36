"""neat-python's configs, networks and populations, joined to our games and runs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from evolve.engine.arena import Arena, Crew
from evolve.errors import InputError
from evolve.exchange.importing import Shape, read_networks
from evolve.exchange.ini_settings import NeatConfig, translate
from evolve.exchange.live import from_genome
from evolve.network.form import Networks, join
from evolve.run.champion import Champion, Pedigree
from evolve.run.config import FullConfig, refuse, validate
from evolve.run.files import MAX_CHAMPION_BYTES, Place, read_text
from evolve.run.players import load
from evolve.run.setup import fitted_setup, target_layers
from evolve.run.tables import merge
from evolve.run.tally import tally
from evolve.seeds import training_seeds


def read_neat_config(path: Place) -> NeatConfig:
    """A neat-python config whose values are all within our limits."""
    config, problems = translate(read_text(Path(path)), os.fspath(path)), list[str]()
    validate(FullConfig, merge({"game": ""}, config.settings), problems)
    faults = (problem.partition(": ") for problem in problems)
    refuse([f"{config.origins.get(key, key)}: {words}" for key, _, words in faults], f"Bad settings in {path}")
    return config


def is_foreign(source: Place) -> bool:
    """Whether `source` is a file other than one of our champions."""
    if not Path(source).is_file():
        return False
    if Path(source).stat().st_size > MAX_CHAMPION_BYTES:
        return True
    text = read_text(Path(source), MAX_CHAMPION_BYTES)
    return not text.lstrip().startswith("{") or '"network_type"' in text


def read_start(source: Place, arena: Arena | None, shape: Shape | None) -> Networks:
    """What `--from` names: our champion, or every network in a neat-python file, the fittest first."""
    if not is_foreign(source):
        return load(source).network
    if shape is None and arena is not None:
        shape = Shape(len(arena.inputs), len(arena.outputs), None)
    return join(read_networks(Path(source), shape))


def clamped_for(networks: Networks, arena: Arena) -> Networks:
    """Imported networks get no mapping onto a game's ranges, only the clamp."""
    arena.check_shape(networks)
    return networks._replace(scaling=arena.scaling(None))


def import_champion(
    source: Place, neat_config: Place | None = None, game: str | None = None, settings: Mapping[str, Any] | None = None
) -> Champion:
    """A champion from a neat-python network, genome or checkpoint. With `game`, it can be watched and scored."""
    if not Path(source).is_file():
        raise InputError(f"There is no file {source}.")
    shape = read_neat_config(neat_config).shape if neat_config else None
    if game is None:
        return Champion(read_start(source, None, shape).single(0), Pedigree())
    layers = target_layers(game)
    network = read_start(source, fitted_setup(layers, settings or {}, Crew()).arena, shape).single(0)
    config, arena = fitted_setup(layers, settings or {}, Crew(), outputs=network.outputs)
    arena.check_shape(network)
    names = tuple(port.name for port in (*arena.inputs, *arena.outputs))
    pedigree = Pedigree(game=config.game, rules=arena.version, options=config.options, names=names)
    return Champion(clamped_for(network, arena) if is_foreign(source) else network, pedigree)


class Evaluator:
    """A fitness function for `neat.Population.run` that plays one of our games on our engine.

    `target` and `settings` are as for `train`. `scores` holds every episode of the last generation.
    """

    def __init__(self, target: Place, settings: Mapping[str, Any] | None = None, seed: int = 0) -> None:
        self._layers, self._settings = target_layers(os.fspath(target)), settings or {}
        self._seed, self.generation = seed, 0
        self.config, self.arena = fitted_setup(self._layers, self._settings, Crew())

    def __call__(self, genomes: Iterable[tuple[int, Any]], config: Any) -> None:
        members, shape = [genome for _, genome in genomes], config.genome_config
        if self.generation == 0:
            self.config, self.arena = fitted_setup(self._layers, self._settings, Crew(), outputs=shape.num_outputs)
        networks = join(
            [from_genome(one, shape.num_inputs, shape.num_outputs, not shape.feed_forward, False) for one in members]
        )
        seeds = training_seeds(self._seed, self.generation, self.config.episodes)
        self.scores = self.arena.play(clamped_for(networks, self.arena), seeds)
        figures = tally(self.scores)
        for genome, fitness in zip(members, figures.fitness.tolist(), strict=True):
            genome.fitness = max(fitness, (figures.worst or 0.0) - 1)  # neat-python cannot rank minus infinity
        self.generation += 1
