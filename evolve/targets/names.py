"""The names of users' own games: `FILE.py`, `FILE.py:Name`, `gym:ID` and `gym:MODULE:ID`."""

import re
from pathlib import Path
from typing import NamedTuple

from evolve.errors import InputError
from evolve.targets import trust


class ScriptName(NamedTuple):
    """A game in a Python file."""

    file: str
    member: str | None
    """The game, environment or function in it, if the name picks one."""

    def in_file(self, path: Path) -> str:
        """The name of the same game in the file at `path`."""
        return f"{path}:{self.member}" if self.member else str(path)


class GymName(NamedTuple):
    """A registered Gymnasium environment."""

    module: str | None
    """The module that must be imported first, to register it."""
    id: str


def gym_name(name: str) -> GymName | None:
    """The parts of `name`, if it has the form `gym:ID` or `gym:MODULE:ID`."""
    match = re.fullmatch(r"gym:(?:(.*):)?(.*)", name, re.DOTALL)
    return GymName(match[1], match[2]) if match else None


def script_name(name: str) -> ScriptName | None:
    """The parts of `name`, if it has the form `FILE.py` or `FILE.py:Name`."""
    match = re.fullmatch(r"(.+\.py)(?::(\w+))?", name, re.IGNORECASE | re.DOTALL)
    return ScriptName(match[1], match[2]) if match and not gym_name(name) else None


def is_own_game(name: str) -> bool:
    """Whether `name` is a user's own game, and not a preset or an installed one."""
    return bool(gym_name(name) or script_name(name))


def named_by_user(name: str, folder: Path = Path(), remember: bool = False) -> str:
    """A game that the user has asked for, with any path made absolute from `folder`. Its code may now run."""
    gym = gym_name(name)
    if gym and gym.module is not None:
        trust.allow(gym.module, remember)
    script = script_name(name)
    if script is None:
        return name
    path = (folder / Path(script.file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    trust.allow(str(path), remember)
    return script.in_file(path)
