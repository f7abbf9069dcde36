"""neat-python's configs, networks and populations, joined to our games and runs."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evolve.engine.arena import Arena, Crew, Seeds
from evolve.errors import InputError
from evolve.exchange.importing import Shape, read_networks
from evolve.exchange.ini_settings import NeatConfig, translate
from evolve.exchange.live import from_genome
from evolve.exchange.versions import parse_version
from evolve.network.form import Networks, join
from evolve.run.champion import Champion, Pedigree
from evolve.run.config import FullConfig, refuse, validate
from evolve.run.files import MAX_CHAMPION_BYTES, Place, read_text
from evolve.run.players import load
from evolve.run.setup import Setup, fitted_setup, target_layers
from evolve.run.tables import merge
from evolve.run.tally import tally
from evolve.seeds import training_seeds

FINALISTS = 8
FINAL_EPISODES = 32

SetupFor = Callable[[int | None], Setup]
"""Opens the game for networks with this many outputs, or with None as it is."""


def read_neat_config(path: Place, neat_version: str | None = None, to_train: bool = True) -> NeatConfig:
    """A neat-python config whose values are all within our limits. If it is `to_train`, a run can follow them all."""
    config = translate(read_text(Path(path)), os.fspath(path), parse_version(neat_version))
    problems: list[str] = []
    validate(FullConfig, merge({"game": ""}, config.settings), problems)
    parts = (problem.partition(": ") for problem in problems)
    faults = [f"{config.origins.get(key, key)}: {words}" for key, _, words in parts]
    refuse(faults + config.unsupported if to_train else faults, f"Bad settings in {path}")
    return config


def is_foreign(source: Place) -> bool:
    """Whether `source` is a file other than one of our champions."""
    if not Path(source).is_file():
        return False
    if Path(source).stat().st_size > MAX_CHAMPION_BYTES:
        return True
    text = read_text(Path(source), MAX_CHAMPION_BYTES)
    return not text.lstrip().startswith("{") or '"network_type"' in text


def read_start(
    source: Place, setup_for: SetupFor | None, config: NeatConfig | None, neat_version: str | None = None
) -> Networks:
    """What `--from` names: our champion, or every network in a neat-python file, the fittest first."""
    version = parse_version(neat_version)
    if not is_foreign(source):
        return load(source).network
    rank = partial(_ranked_by_play, setup_for) if setup_for else None
    if config is not None:
        return join(read_networks(Path(source), config.shape, version, config.criterion, rank))
    shape = None
    if setup_for is not None:
        arena = setup_for(None).arena
        shape = Shape(len(arena.inputs), len(arena.outputs), None)
    return join(read_networks(Path(source), shape, version, rank=rank))


def _ranked_by_play(setup_for: SetupFor, networks: list[Networks]) -> list[Networks]:
    """The networks, the best first. The leaders play again on more seeds, so that luck does not choose the first."""
    config, arena = setup_for(networks[0].outputs)

    def ranked(players: list[Networks], seeds: Seeds) -> list[Networks]:
        fitness = tally(arena.play(clamped_for(join(players), arena), seeds)).fitness
        return [players[index] for index in np.argsort(-fitness, kind="stable")]

    with arena:
        networks = ranked(networks, training_seeds(0, 0, config.episodes))
        if not arena.fixed_start:
            networks[:FINALISTS] = ranked(networks[:FINALISTS], training_seeds(0, 1, FINAL_EPISODES))
    return networks


def clamped_for(networks: Networks, arena: Arena) -> Networks:
    """Imported networks get no mapping onto a game's ranges, only the clamp."""
    arena.check_shape(networks)
    return networks._replace(scaling=arena.scaling(None))


def import_champion(
    source: Place,
    neat_config: Place | None = None,
    game: str | None = None,
    settings: Mapping[str, Any] | None = None,
    neat_version: str | None = None,
) -> Champion:
    """Make a champion from a neat-python JSON network, or a pickled network, genome or checkpoint.

    `neat_config` gives a bare genome its shape. With `game`, which `settings` adjust as for `train`, the champion can
    be watched and scored, and a checkpoint whose genomes lack a fitness is ranked by playing. `neat_version`, such as
    "1.0", is the release that made the file. It is needed only if the file does not tell and the result depends on it.

    Raises InputError if the file cannot be imported.
    """
    if not Path(source).is_file():
        raise InputError(f"There is no file {source}.")
    theirs = read_neat_config(neat_config, neat_version, to_train=False) if neat_config else None
    if game is None:
        return Champion(read_start(source, None, theirs, neat_version).single(0), Pedigree())
    setup_for = partial(fitted_setup, target_layers(game), settings or {}, Crew(), None, None)
    network = read_start(source, setup_for, theirs, neat_version).single(0)
    config, arena = setup_for(network.outputs)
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
