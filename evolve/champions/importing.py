"""Networks from neat-python's files, as a champion or as the start of a run."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evolve.arenas.arena import Arena
from evolve.arenas.matches import Seeds
from evolve.arenas.statistics import generation_stats
from evolve.champions.loading import load
from evolve.config.neat_config import read_neat_config
from evolve.config.plan import RunPlan
from evolve.errors import InputError
from evolve.files import MAX_CHAMPION_BYTES, Place, read_text
from evolve.interop.importing import Shape, read_networks
from evolve.interop.ini_settings import NeatConfig
from evolve.interop.versions import parse_version
from evolve.network.networks import Networks, join
from evolve.seeds import training_seeds
from evolve.storage.champion import Champion, ChampionInfo
from evolve.targets.target import resolve_target

FINALISTS = 8
FINAL_EPISODES = 32

PlanFor = Callable[[int | None], RunPlan]
"""Opens the game for networks with this many outputs, or with None as it is."""


def import_champion(
    source: Place,
    neat_config: Place | None = None,
    game: str | None = None,
    settings: Mapping[str, Any] | None = None,
    neat_version: str | None = None,
) -> Champion:
    """Make a champion from a neat-python file. Nothing in a pickle is ever run.

    Args:
        source: A JSON network, or a pickled network, genome or checkpoint.
        neat_config: A neat-python config, which gives a bare genome its shape.
        game: The game that it plays, so that it can be watched and scored. A checkpoint whose genomes lack a fitness
            is ranked by playing it.
        settings: Changes to that game's settings, as for `train`.
        neat_version: The release that made the file, such as "1.0". It is needed only if the file does not tell and
            the result depends on it.

    Raises:
        InputError: The file cannot be imported.

    Example:
        >>> evolve.import_champion("winner.pkl", "config.txt", game="flappy").save("winner.json")
    """
    if not Path(source).is_file():
        raise InputError(f"There is no file {source}.")
    their_config = read_neat_config(neat_config, neat_version, to_train=False) if neat_config else None
    if game is None:
        return Champion(read_start(source, None, their_config, neat_version).single(0), ChampionInfo())
    target = resolve_target(game)

    def plan_for(outputs: int | None) -> RunPlan:
        return target.plan(settings, outputs=outputs)

    network = read_start(source, plan_for, their_config, neat_version).single(0)
    config, arena = plan_for(network.outputs)
    arena.check_shape(network)
    info = ChampionInfo(game=config.game, rules=arena.version, options=config.options, names=arena.port_names)
    return Champion(clamped_for(network, arena) if is_neat_file(source) else network, info)


def is_neat_file(source: Place) -> bool:
    """Whether `source` is a file other than one of our champions."""
    path = Path(source)
    if not path.is_file():
        return False
    if path.stat().st_size > MAX_CHAMPION_BYTES:
        return True
    text = read_text(path, MAX_CHAMPION_BYTES)
    return not text.lstrip().startswith("{") or '"network_type"' in text


def read_start(
    source: Place, plan_for: PlanFor | None, config: NeatConfig | None, neat_version: str | None = None
) -> Networks:
    """What `--from` names: our champion, or every network in a neat-python file, the fittest first."""
    version = parse_version(neat_version)
    if not is_neat_file(source):
        return load(source).network
    rank = partial(_ranked_by_play, plan_for) if plan_for else None
    if config is not None:
        return join(read_networks(Path(source), config.shape, version, config.criterion, rank))
    shape = None
    if plan_for is not None:
        arena = plan_for(None).arena
        shape = Shape(len(arena.inputs), len(arena.outputs), None)
    return join(read_networks(Path(source), shape, version, rank=rank))


def _ranked_by_play(plan_for: PlanFor, networks: list[Networks]) -> list[Networks]:
    """The networks, the best first. The leaders play again on more seeds, so that luck does not choose the first."""
    config, arena = plan_for(networks[0].outputs)

    def ranked(players: list[Networks], seeds: Seeds) -> list[Networks]:
        fitness = generation_stats(arena.play(clamped_for(join(players), arena), seeds)).fitness
        return [players[index] for index in np.argsort(-fitness, kind="stable")]

    with arena:
        networks = ranked(networks, training_seeds(0, 0, config.episodes))
        if not arena.fixed_start:
            networks[:FINALISTS] = ranked(networks[:FINALISTS], training_seeds(0, 1, FINAL_EPISODES))
    return networks


def clamped_for(networks: Networks, arena: Arena) -> Networks:
    """neat-python's networks get no mapping onto a game's ranges. Their outputs are only clamped to them."""
    arena.check_shape(networks)
    return networks._replace(scaling=arena.scaling(None))
