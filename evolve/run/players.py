"""From RUN, CHAMPION or GAME to a champion, and to the game that it plays."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evolve.engine.arena import Arena, Crew
from evolve.errors import InputError, log, suggest
from evolve.run.champion import Champion
from evolve.run.config import refuse
from evolve.run.files import Place
from evolve.run.folder import HOME
from evolve.run.games import is_own_game
from evolve.run.gate import stored_layer
from evolve.run.installed import installed_games
from evolve.run.presets import preset_names, preset_summary, pretrained
from evolve.run.run import Run
from evolve.run.setup import fitted_setup, target_layers
from evolve.run.tables import flatten


def find_run(source: Place | None) -> Run | None:
    """The run that `source` names, or None if it names a champion file or a game."""
    if source is not None and not Run(source).exists():
        name = os.fspath(source)
        if Path(name).is_file() or name in (*preset_names(), *installed_games()) or not (HOME / name).is_dir():
            return None
    return Run.find(source)


def load(source: Place | None = None, generation: int | None = None) -> Champion:
    """Load a champion, which can then play without its game.

    Args:
        source: A run, a champion file, or a game for its pretrained champion. By default, the newest run.
        generation: Take this past champion of the run, or the best of the nearest kept generation.

    Raises:
        InputError: `source` has no champion, or no such generation.

    Example:
        >>> evolve.load("xor").activate([0, 1])[0] > 0.5
        True
    """
    if run := find_run(source):
        champion = run.champion(generation)
        if generation not in (None, champion.pedigree.generation):
            log.warning("Generation %d was not kept. Using the nearest, %d.", generation, champion.pedigree.generation)
        return champion
    if generation is not None:
        raise InputError("--generation needs a run. A champion has no history.")
    name = os.fspath(source or "")
    if is_own_game(name):
        raise InputError(f"{name} is a game with no champion. Name a run, or make one with: evolve train {name}")
    if Path(name).is_file():
        return Champion.load(Path(name))
    if name not in (known := {*preset_names(), *installed_games()}):
        if Path(name).is_dir():
            Run.find(name)  # it says what the folder lacks
        raise InputError(f"{name!r} is not a run, a champion file or a game. {suggest(name, known)}")
    if not pretrained(name).exists():
        raise InputError(f"{name} ships with no champion. Make one with: evolve train {name}")
    return Champion.load(pretrained(name))


def open_game(target: str, settings: Mapping[str, Any] | None = None, crew: Crew | None = None) -> Arena:
    """A game, preset or config, to play rather than to train on."""
    return fitted_setup(target_layers(target), _only_options(settings), crew or Crew()).arena


def arena_for(
    champion: Champion, settings: Mapping[str, Any] | None = None, crew: Crew | None = None, game: str | None = None
) -> Arena:
    """The game that a champion was made for, or else `game`, with its options changed by `settings`."""
    pedigree = champion.pedigree
    if pedigree.game is None and game is None:
        raise InputError("This champion names no game. Give one with --game.")
    layers = [] if game is None else target_layers(game)
    if game is None or is_own_game(game):  # a file that has moved keeps its options, and any other game brings its own
        stored = {"game": pedigree.game, "options": pedigree.options}
        layers.append(stored_layer(stored, None, game, overridden=settings))
    arena = fitted_setup(layers, _only_options(settings), crew or Crew(), outputs=champion.network.outputs).arena
    arena.check_shape(champion.network)
    if arena.version != pedigree.rules:
        log.warning(
            "This champion learned version %d of the rules, and plays version %d.", pedigree.rules, arena.version
        )
    return arena


def open_run_game(run: Run, game: str | None = None) -> Arena:
    """The game of a run that may have no champion yet."""
    return fitted_setup([stored_layer(run.config(), run.config_file, game)], {}, Crew()).arena


def _only_options(settings: Mapping[str, Any] | None) -> dict[str, Any]:
    flat = flatten(settings or {})
    refuse(
        [
            f"{key}: only a game's options apply here, as in options.{key}."
            for key in flat
            if not key.startswith("options.")
        ]
    )
    return flat


def catalogue() -> list[dict[str, Any]]:
    """A description of every preset and installed game."""
    entries = []
    for name in sorted({*preset_names(), *installed_games()}):
        arena = open_game(name)
        sizes = {"inputs": len(arena.inputs), "outputs": len(arena.outputs), "baselines": list(arena.baselines)}
        sizes |= {"seats": arena.seats, "version": arena.version}
        summary = arena.summary if name in installed_games() else preset_summary(name)
        entries.append(
            {"name": name, "game": arena.name, "summary": summary, "pretrained": pretrained(name).exists(), **sizes}
        )
    return entries
