"""From the name of a game to something that can be played."""

from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple

from evolve.engine.arena import Arena, Crew
from evolve.engine.cpu import CompiledArena
from evolve.errors import InputError, suggest
from evolve.game import Game, Options


class GameSource(NamedTuple):
    """A game whose options are still to be chosen."""

    options: type[Options]
    open: Callable[[Any, Crew], Arena]


@cache
def installed_games() -> dict[str, EntryPoint]:
    """The games of every installed package, by name."""
    return {entry.name: entry for entry in sorted(entry_points(group="evolve.games"), key=lambda entry: entry.name)}


def compiled_source(game: Game[Any, Any]) -> GameSource:
    return GameSource(game.options, partial(CompiledArena, game))


def find_game(name: str) -> GameSource:
    """The game that a config's `game` key names."""
    if name not in installed_games():
        raise InputError(f"There is no game called {name!r}. {suggest(name, installed_games())}")
    return compiled_source(installed_games()[name].load())
