"""From RUN, CHAMPION or GAME to a champion, and to the arena that it plays in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evolve.arenas.arena import Arena
from evolve.backends.local.context import ExecutionContext
from evolve.config.presets import pretrained
from evolve.config.tables import Table, flatten
from evolve.config.validation_errors import refuse
from evolve.errors import InputError, log, suggest
from evolve.files import Place
from evolve.storage.champion import Champion
from evolve.storage.folder import HOME
from evolve.storage.run import Run
from evolve.targets.names import is_own_game
from evolve.targets.target import Target, built_in_names, resolve_target
from evolve.targets.trust_gate import stored_layer


def find_run(source: Place | None) -> Run | None:
    """The run that `source` names, or None if it names a champion file or a game."""
    if source is not None and not Run(source).exists():
        name = os.fspath(source)
        if Path(name).is_file() or name in built_in_names() or not (HOME / name).is_dir():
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
    run = find_run(source)
    if run is None:
        if generation is not None:
            raise InputError("--generation needs a run. A champion has no history.")
        return Champion.load(_champion_file(os.fspath(source or "")))
    champion = run.champion(generation)
    if generation not in (None, champion.info.generation):
        log.warning("Generation %d was not kept. Using the nearest, %d.", generation, champion.info.generation)
    return champion


def _champion_file(name: str) -> Path:
    if is_own_game(name):
        raise InputError(f"{name} is a game with no champion. Name a run, or make one with: evolve train {name}")
    if Path(name).is_file():
        return Path(name)
    if name not in built_in_names():
        if Path(name).is_dir():
            Run.find(name)  # It says what the folder lacks.
        raise InputError(f"{name!r} is not a run, a champion file or a game. {suggest(name, built_in_names())}")
    if not pretrained(name).exists():
        raise InputError(f"{name} ships with no champion. Make one with: evolve train {name}")
    return pretrained(name)


def open_game(target: str, settings: Mapping[str, Any] | None = None, context: ExecutionContext | None = None) -> Arena:
    """A game, preset or config, to play rather than to train on. `settings` may change only its options."""
    return resolve_target(target).plan(_only_options(settings), context).arena


def arena_for(
    champion: Champion,
    settings: Mapping[str, Any] | None = None,
    context: ExecutionContext | None = None,
    game: str | None = None,
) -> Arena:
    """The game that a champion was made for, or else `game`, with its options changed by `settings`."""
    info = champion.info
    if info.game is None and game is None:
        raise InputError("This champion names no game. Give one with --game.")
    target = Target(()) if game is None else resolve_target(game)
    if game is None or is_own_game(game):  # A file that has moved keeps its options. Any other game brings its own.
        stored = {"game": info.game, "options": info.options}
        target = target.with_layer(stored_layer(stored, None, game, overridden=settings))
    arena = target.plan(_only_options(settings), context, outputs=champion.network.outputs).arena
    arena.check_shape(champion.network)
    if arena.version != info.rules:
        log.warning("This champion learned version %d of the rules, and plays version %d.", info.rules, arena.version)
    return arena


def open_run_game(run: Run, game: str | None = None) -> Arena:
    """The game of a run that may have no champion yet."""
    return Target((stored_layer(run.config(), run.config_file, game),)).plan().arena


def _only_options(settings: Mapping[str, Any] | None) -> Table:
    flat = flatten(settings or {})
    others = [key for key in flat if not key.startswith("options.")]
    refuse([f"{key}: only a game's options apply here, as in options.{key}." for key in others])
    return flat
