"""From RUN, CHAMPION or GAME to a champion, and to the game that it plays."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evolve.engine.arena import Arena, Crew
from evolve.errors import InputError, suggest
from evolve.run.champion import Champion
from evolve.run.config import refuse
from evolve.run.files import log
from evolve.run.folder import HOME, Run
from evolve.run.games import installed_games
from evolve.run.presets import preset_names, preset_summary, pretrained
from evolve.run.setup import check_shape, compose, open_setup, target_layers
from evolve.run.tables import flatten


def find_run(source: str | os.PathLike[str] | None) -> Run | None:
    """The run that `source` names, or None if it names a champion file or a game."""
    if source is not None and not Run(source).exists():
        name = os.fspath(source)
        if Path(name).is_file() or name in (*preset_names(), *installed_games()) or not (HOME / name).is_dir():
            return None
    return Run.find(source)


def load(source: str | os.PathLike[str] | None = None) -> Champion:
    """The champion in a file, of a run (by default the newest), or that ships with a game."""
    if run := find_run(source):
        return run.champion()
    name = os.fspath(source or "")
    if Path(name).is_file():
        return Champion.load(Path(name))
    if name not in (known := {*preset_names(), *installed_games()}):
        raise InputError(f"{name!r} is not a run, a champion file or a game. {suggest(name, known)}")
    if not pretrained(name).exists():
        raise InputError(f"{name} ships with no champion. Make one with: evolve train {name}")
    return Champion.load(pretrained(name))


def open_game(target: str, settings: Mapping[str, Any] | None = None, crew: Crew | None = None) -> Arena:
    """A game, preset or config, to play rather than to train on."""
    return open_setup(compose(target_layers(target), _only_options(settings), None, None), crew or Crew()).arena


def arena_for(champion: Champion, settings: Mapping[str, Any] | None = None, crew: Crew | None = None) -> Arena:
    """The game that a champion was made for, with its options changed by `settings`."""
    pedigree = champion.pedigree
    if pedigree.game is None:
        raise InputError("This champion names no game. Give one with --game.")
    table = compose([{"game": pedigree.game, "options": pedigree.options}], _only_options(settings), None, None)
    arena = open_setup(table, crew or Crew()).arena
    check_shape(champion.network, arena)
    if arena.version != pedigree.rules:
        log.warning(
            "This champion learned version %d of the rules, and plays version %d.", pedigree.rules, arena.version
        )
    return arena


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
        summary = arena.summary if name == arena.name else preset_summary(name)
        entries.append(
            {"name": name, "game": arena.name, "summary": summary, "pretrained": pretrained(name).exists(), **sizes}
        )
    return entries
