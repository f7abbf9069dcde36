"""From the name of a game to something that can be played."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from evolve.engine.arena import Arena, Crew
from evolve.engine.cpu import CompiledArena
from evolve.engine.scripts import Imported, import_module, import_script
from evolve.engine.sources import is_own_module
from evolve.errors import InputError, suggest
from evolve.game import Game, Options
from evolve.run import trust
from evolve.run.installed import installed_games
from evolve.run.tables import Table

SCRIPT = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE | re.DOTALL)
GYM = re.compile(r"gym:(?:(.*):)?(.*)", re.DOTALL)

USUAL_FUNCTIONS: tuple[str, ...] = ("eval_genomes", "eval_genome")
COMPILED_DEFAULTS: Table = {"stop": {"solved": True, "time": "1m"}}
ENV_DEFAULTS: Table = {
    "population": 128,
    "episodes": 3,
    "validation_episodes": 50,
    "neat": {"species": 3, "crossover": 0.75, "weight": {"power": 0.5, "replace_rate": 0.01}},  # steps are dear here
    "stop": {"solved": True, "time": "10m"},
}
FUNCTION_DEFAULTS: Table = {"episodes": 1, "validation_episodes": 5}
POPULATION_FUNCTION_DEFAULTS: Table = {"episodes": 1, "validation_episodes": 1}  # a call costs a whole generation


class GameSource(NamedTuple):
    """A game whose options are still to be chosen."""

    options: type[Options]
    open: Callable[[Any, Crew], Arena]
    defaults: Table
    """The settings for a game of its kind that has no preset."""


def is_own_game(name: str) -> bool:
    """Whether `name` has the form FILE.py, FILE.py:Name or gym:ID."""
    return bool(GYM.fullmatch(name) or SCRIPT.fullmatch(name))


def named_by_user(name: str, folder: Path = Path(), remember: bool = False) -> str:
    """A game that the user has asked for, with any path made absolute. Its code may now run."""
    if gym := GYM.fullmatch(name):
        if gym[1] is not None:
            trust.allow(gym[1], remember)
    elif script := SCRIPT.fullmatch(name):
        path = (folder / Path(script[1]).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        trust.allow(str(path), remember)
        return f"{path}:{script[2]}" if script[2] else str(path)
    return name


def find_game(name: str) -> GameSource:
    """The game that a config's `game` key names."""
    if gym := GYM.fullmatch(name):
        if gym[1] is not None:
            trust.require(gym[1], name)
        return _registered(gym[1], gym[2])
    if script := SCRIPT.fullmatch(name):
        trust.require(script[1], name)
        return _from_script(Path(script[1]), script[2])
    if name not in installed_games():
        raise InputError(f"There is no game called {name!r}. {suggest(name, installed_games())}")
    return _compiled(installed_games()[name].load())


def _compiled(game: Game[Any, Any]) -> GameSource:
    return GameSource(game.options, partial(CompiledArena, game), COMPILED_DEFAULTS)


def _environment(imported: Imported | None, *recipe: Any) -> GameSource:
    from evolve.engine.hosted.env_arena import EnvArena, EnvOptions
    from evolve.engine.hosted.env_host import EnvRecipe

    return GameSource(EnvOptions, partial(EnvArena, EnvRecipe(*recipe), imported), ENV_DEFAULTS)


def _registered(module: str | None, name: str) -> GameSource:
    import gymnasium

    imported = None if module is None else import_module(module)
    try:
        spec = gymnasium.spec(name)
    except (gymnasium.error.Error, ValueError) as error:
        raise InputError(f"gym:{name} cannot be used: {error}") from None
    if imported is None and isinstance(spec.entry_point, str):
        home = spec.entry_point.partition(":")[0]
        imported = import_module(home) if is_own_module(home) else None
    return _environment(imported, name, spec)


def _is_environment(thing: object) -> bool:
    gymnasium = sys.modules.get("gymnasium")
    return gymnasium is not None and inspect.isclass(thing) and issubclass(thing, gymnasium.Env)


def _only_game(module: ModuleType, path: Path) -> str:
    own = {name: thing for name, thing in vars(module).items() if getattr(thing, "__module__", "") == module.__name__}
    names = [name for name, thing in vars(module).items() if isinstance(thing, Game)]
    names += [name for name, thing in own.items() if _is_environment(thing)]
    names = names or [name for name in USUAL_FUNCTIONS if name in own][:1]
    if not names:
        raise InputError(
            f"{path} holds no evolve.game.Game and no gymnasium.Env. Name a fitness function as {path}:NAME."
        )
    if len(names) > 1:
        raise InputError(f"{path} holds several games: {', '.join(names)}. Pick one, as in {path}:{names[0]}")
    return names[0]


def _from_script(path: Path, name: str | None) -> GameSource:
    imported = import_script(path)
    module = imported.module
    name = name or _only_game(module, path)
    thing = getattr(module, name, None)
    if isinstance(thing, Game):
        return _compiled(thing)
    if _is_environment(thing):
        return _environment(imported, name, None, imported.script)
    if not inspect.isfunction(thing):
        known = [key for key, value in vars(module).items() if callable(value) or isinstance(value, Game)]
        raise InputError(
            f"{path} has no game, environment or function called {name!r}. {suggest(name, set(known) - {name})}"
        )
    from evolve.engine.hosted.functions import FunctionArena, FunctionOptions, FunctionRecipe, scores_whole_population

    recipe = FunctionRecipe(*imported.script, name, scores_whole_population(thing), imported.sources)
    defaults = POPULATION_FUNCTION_DEFAULTS if recipe.whole else FUNCTION_DEFAULTS
    return GameSource(FunctionOptions, partial(FunctionArena, recipe), defaults)
