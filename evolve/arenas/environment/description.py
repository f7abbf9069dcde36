"""What the trainer must know of an environment, learned by making one instance of it."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from evolve.arenas.environment.host import EnvRecipe, seed_globals
from evolve.arenas.environment.instances import close_environment
from evolve.compiled.fingerprint import fingerprint
from evolve.errors import InputError
from evolve.user_code.importing import SCRIPT, Imported, own_traceback, running
from evolve.user_code.shelter import Activity
from evolve.user_code.sources import Sources, find_sources

USUAL_FRAME_RATE = 30


class Description(NamedTuple):
    observation_space: Any
    action_space: Any
    frame_rate: float
    sources: Sources
    fingerprint: str


class _Sample(NamedTuple):
    """A description, with what it takes to tell whether it still holds."""

    description: Description
    recipe: EnvRecipe
    activity: Activity
    homes: set[str]
    """The modules that define the environment, its wrappers and their base classes."""


_samples: dict[str, _Sample] = {}


def describe(recipe: EnvRecipe, imported: Imported | None, arguments: dict[str, Any]) -> Description:
    """A description is kept until a file changes, so the viewer makes no instance once its own window is open."""
    key = repr((recipe.name, recipe.script and recipe.script.path, arguments))
    last = _samples.get(key)
    is_same = last is not None and last.recipe == recipe
    if last and is_same and last.description.sources == _sources(recipe, imported, last.activity, last.homes):
        return last.description
    _samples[key] = _sample(recipe, imported, arguments)
    return _samples[key].description


def _sources(recipe: EnvRecipe, imported: Imported | None, activity: Activity, homes: set[str]) -> Sources:
    if imported is None:
        return find_sources(Path.cwd(), {}, activity, homes)
    first = {SCRIPT: recipe.script} if recipe.script else {}
    return find_sources(imported.sources.folder, first, imported.activity | activity, homes)


def _sample(recipe: EnvRecipe, imported: Imported | None, arguments: dict[str, Any]) -> _Sample:
    known = imported.sources if imported else _sources(recipe, None, Activity(), set())
    try:
        with running(known, known.folder) as activity:
            seed_globals(0)
            env = recipe.make(imported and imported.module, arguments, 1)
            spaces = env.observation_space, env.action_space
            frame_rate = env.metadata.get("render_fps") or USUAL_FRAME_RATE
            classes = list(_classes(env))
            close_environment(env)
    except (Exception, SystemExit) as error:
        is_own = known.modules or isinstance(error, SystemExit)
        cause = own_traceback(error) if is_own else f"{type(error).__name__}: {error}"
        raise InputError(f"{recipe.name} cannot be made with the options {arguments}:\n{cause}") from None
    homes = {kind.__module__ for kind in classes}
    sources = _sources(recipe, imported, activity, homes)
    packages = {home.partition(".")[0] for home in homes}
    digest = sources.fingerprint(packages, _registration(recipe, classes))
    return _Sample(Description(*spaces, frame_rate, sources, digest), recipe, activity, homes)


def _classes(env: gymnasium.Env[Any, Any]) -> Iterator[type]:
    yield from type(env).__mro__
    if isinstance(env, gymnasium.Wrapper):
        yield from _classes(env.env)


def _registration(recipe: EnvRecipe, classes: list[type]) -> str:
    """The part of the rules that is in no file: what was registered, and the methods of a notebook's classes."""
    keywords = recipe.spec.kwargs if recipe.spec else {}
    members = [member for kind in classes if kind.__module__ == "__main__" for member in vars(kind).values()]
    code = [member.__code__ for member in members if inspect.isfunction(member)]
    return fingerprint(recipe.name, keywords, code)
