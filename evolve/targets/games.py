"""From the name of a game to its source: the kind of arena that plays it, its options and its default settings."""

import inspect
import sys
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from evolve.arenas.compiled.arena import CompiledArena
from evolve.config.plan import GameSource
from evolve.config.tables import Table
from evolve.errors import InputError, suggest
from evolve.game import Game
from evolve.targets import trust
from evolve.targets.installed import installed_games
from evolve.targets.names import GymName, gym_name, script_name
from evolve.user_code.importing import Imported, import_module, import_script
from evolve.user_code.sources import is_own_module

if TYPE_CHECKING:
    from evolve.arenas.environment.factory import EnvFactory

USUAL_FUNCTIONS = ("eval_genomes", "eval_genome")

COMPILED_DEFAULTS: Table = {"stop": {"solved": True, "time": "1m"}}
ENVIRONMENT_DEFAULTS: Table = {
    "population": 128,
    "episodes": 3,
    "validation_episodes": 50,
    "neat": {"species": 3, "crossover": 0.75, "weight": {"power": 0.5, "replace_rate": 0.01}},  # Steps are dear here.
    "stop": {"solved": True, "time": "10m"},
}
GENOME_FUNCTION_DEFAULTS: Table = {"episodes": 1, "validation_episodes": 5}
POPULATION_FUNCTION_DEFAULTS: Table = {"episodes": 1, "validation_episodes": 1}  # A call costs a whole generation.


def find_game(name: str) -> GameSource:
    """The game that a config's `game` key names. This is the only place that runs a game's code to find it."""
    gym = gym_name(name)
    if gym:
        if gym.module is not None:
            trust.require(gym.module, name)
        return _registered(gym)
    script = script_name(name)
    if script:
        trust.require(script.file, name)
        return _from_script(Path(script.file), script.member)
    if name not in installed_games():
        raise InputError(f"There is no game called {name!r}. {suggest(name, installed_games())}")
    return _compiled(installed_games()[name].load())


def _compiled(game: Game[Any, Any]) -> GameSource:
    return GameSource(game.options, partial(CompiledArena, game), COMPILED_DEFAULTS)


def _environment(factory: "EnvFactory", imported: Imported | None) -> GameSource:
    from evolve.arenas.environment.arena import EnvironmentArena, EnvOptions

    return GameSource(EnvOptions, partial(EnvironmentArena, factory, imported), ENVIRONMENT_DEFAULTS)


def _fitness_function(name: str, imported: Imported) -> GameSource:
    from evolve.arenas.script.arena import FunctionOptions, ScriptArena, scores_whole_population
    from evolve.arenas.script.host import FitnessFunction

    is_whole = scores_whole_population(getattr(imported.module, name))
    function = FitnessFunction(imported.script.path, imported.script.source, name, is_whole, imported.sources)
    defaults = POPULATION_FUNCTION_DEFAULTS if is_whole else GENOME_FUNCTION_DEFAULTS
    return GameSource(FunctionOptions, partial(ScriptArena, function), defaults)


def _registered(name: GymName) -> GameSource:
    import gymnasium

    from evolve.arenas.environment.factory import EnvFactory

    imported = None if name.module is None else import_module(name.module)
    try:
        spec = gymnasium.spec(name.id)
    except (gymnasium.error.Error, ValueError) as error:
        raise InputError(f"gym:{name.id} cannot be used: {error}") from None
    if imported is None and isinstance(spec.entry_point, str):
        home = spec.entry_point.partition(":")[0]
        imported = import_module(home) if is_own_module(home) else None
    return _environment(EnvFactory(name.id, spec), imported)


def _from_script(path: Path, name: str | None) -> GameSource:
    imported = import_script(path)
    module = imported.module
    name = name or _only_game(module, path)
    member = getattr(module, name, None)
    if isinstance(member, Game):
        return _compiled(member)
    if _is_environment(member):
        from evolve.arenas.environment.factory import EnvFactory

        return _environment(EnvFactory(name, None, imported.script), imported)
    if inspect.isfunction(member):
        return _fitness_function(name, imported)
    known = {key for key, value in vars(module).items() if callable(value) or isinstance(value, Game)}
    raise InputError(f"{path} has no game, environment or function called {name!r}. {suggest(name, known - {name})}")


def _is_environment(member: object) -> bool:
    gymnasium = sys.modules.get("gymnasium")  # A file that has not imported it holds no environment.
    return gymnasium is not None and inspect.isclass(member) and issubclass(member, gymnasium.Env)


def _only_game(module: ModuleType, path: Path) -> str:
    """The name of the one game in a file. A fitness function counts only if there is no game or environment."""
    members = vars(module)
    defined_here = [name for name, member in members.items() if getattr(member, "__module__", "") == module.__name__]
    names = [name for name, member in members.items() if isinstance(member, Game)]
    names += [name for name in defined_here if _is_environment(members[name])]
    if len(names) > 1:
        raise InputError(f"{path} holds several games: {', '.join(names)}. Pick one, as in {path}:{names[0]}")
    names += [name for name in USUAL_FUNCTIONS if name in defined_here]
    if not names:
        raise InputError(
            f"{path} holds no evolve.game.Game and no gymnasium.Env. Name a fitness function as {path}:NAME."
        )
    return names[0]
