"""The games that installed packages offer, through the `evolve.games` entry-point group."""

import pkgutil
from functools import cache
from importlib.metadata import EntryPoint, entry_points

GROUP = "evolve.games"


@cache
def installed_games() -> dict[str, EntryPoint]:
    """Each game by name, not yet imported.

    An entry names one game, as `module:GAME`, or a package in which every public module holds a `GAME`.
    """
    games = {}
    for entry in entry_points(group=GROUP):
        if entry.attr:
            games[entry.name] = entry
            continue
        for module in pkgutil.iter_modules(entry.load().__path__):
            if not module.name.startswith("_"):
                name = module.name.replace("_", "-")
                games[name] = EntryPoint(name, f"{entry.module}.{module.name}:GAME", GROUP)
    return dict(sorted(games.items()))
