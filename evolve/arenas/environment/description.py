"""What the trainer must know of an environment, learned by making one instance of it."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from evolve.arenas.environment.factory import Env, EnvFactory
from evolve.arenas.environment.instances import close_environment
from evolve.compiled.fingerprint import fingerprint
from evolve.errors import InputError
from evolve.user_code.importing import SCRIPT, Imported, own_traceback, running
from evolve.user_code.isolation import FileActivity, seed_globals
from evolve.user_code.sources import Sources, find_sources

USUAL_FRAME_RATE = 30


class Description(NamedTuple):
    observation_space: Any
    action_space: Any
    frame_rate: float
    sources: Sources
    fingerprint: str


class _CacheEntry(NamedTuple):
    """A description, with what it takes to tell whether it still holds."""

    description: Description
    factory: EnvFactory
    activity: FileActivity
    """What making the instance did with files."""
    class_modules: set[str]
    """The modules that define the environment, its wrappers and their base classes."""

    def is_current(self, factory: EnvFactory, imported: Imported | None) -> bool:
        if self.factory != factory:
            return False
        return self.description.sources == _find_sources(factory, imported, self.activity, self.class_modules)


_cache: dict[str, _CacheEntry] = {}


def describe(factory: EnvFactory, imported: Imported | None, arguments: dict[str, Any]) -> Description:
    """A description is kept until a file changes, so the viewer makes no instance once its own window is open."""
    path = factory.script.path if factory.script else None
    key = repr((factory.name, path, arguments))
    if key not in _cache or not _cache[key].is_current(factory, imported):
        _cache[key] = _describe_new_instance(factory, imported, arguments)
    return _cache[key].description


def _find_sources(
    factory: EnvFactory, imported: Imported | None, activity: FileActivity, class_modules: set[str]
) -> Sources:
    if imported is None:
        return find_sources(Path.cwd(), {}, activity, class_modules)
    scripts = {SCRIPT: factory.script} if factory.script else {}
    return find_sources(imported.sources.folder, scripts, imported.activity | activity, class_modules)


def _describe_new_instance(factory: EnvFactory, imported: Imported | None, arguments: dict[str, Any]) -> _CacheEntry:
    known = imported.sources if imported else _find_sources(factory, None, FileActivity(), set())
    try:
        with running(known, known.folder) as activity:
            seed_globals(0)
            env = factory.make(imported.module if imported else None, arguments, max_ticks=1)
            observation_space = env.observation_space
            action_space = env.action_space
            frame_rate = env.metadata.get("render_fps") or USUAL_FRAME_RATE
            classes = list(_classes(env))
            close_environment(env)
    except (Exception, SystemExit) as error:
        is_users_fault = known.modules or isinstance(error, SystemExit)
        cause = own_traceback(error) if is_users_fault else f"{type(error).__name__}: {error}"
        raise InputError(f"{factory.name} cannot be made with the options {arguments}:\n{cause}") from None
    class_modules = {kind.__module__ for kind in classes}
    packages = {module.partition(".")[0] for module in class_modules}
    sources = _find_sources(factory, imported, activity, class_modules)
    description = Description(
        observation_space=observation_space,
        action_space=action_space,
        frame_rate=frame_rate,
        sources=sources,
        fingerprint=sources.fingerprint(packages, _rules_outside_files(factory, classes)),
    )
    return _CacheEntry(description, factory, activity, class_modules)


def _classes(env: Env) -> Iterator[type]:
    """The classes of an environment and of those that it wraps, with all of their bases."""
    yield from type(env).__mro__
    if isinstance(env, gymnasium.Wrapper):
        yield from _classes(env.env)


def _rules_outside_files(factory: EnvFactory, classes: list[type]) -> str:
    """A digest of what was registered, and of the methods of a notebook's classes."""
    keywords = factory.spec.kwargs if factory.spec else {}
    members = [member for kind in classes if kind.__module__ == "__main__" for member in vars(kind).values()]
    code = [member.__code__ for member in members if inspect.isfunction(member)]
    return fingerprint(factory.name, keywords, code)
