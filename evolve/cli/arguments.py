"""The arguments that several commands share."""

import re
import tomllib
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from evolve.errors import InputError


class DeviceName(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


RunFolder = Annotated[str | None, Argument(metavar="[RUN]", help="A run's folder. Left out, it is the newest run.")]
Player = Annotated[
    str | None,
    Argument(metavar="[RUN|CHAMPION|GAME]", help="A run, a champion file, or a game for its pretrained champion."),
]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")]
Generations = Annotated[int | None, Option(metavar="TOTAL", help="Stop at this many generations. Replaces [stop].")]
Time = Annotated[str | None, Option(metavar="8h", help="Stop after this much training. Replaces [stop].")]
Workers = Annotated[int | None, Option(min=1, max=1024, metavar="N", help="Cores to use. By default, all.")]
GameCode = Annotated[str | None, Option(metavar="TARGET", help="Name the game's Python file, which allows it to run.")]
NeatConfig = Annotated[str | None, Option(metavar="FILE", help="A neat-python config.")]
NeatVersion = Annotated[
    str | None, Option(metavar="X.Y", help="The neat-python that made your files, if they do not tell.")
]
Device = Annotated[DeviceName, Option(help="Where episodes are played. cuda is an NVIDIA GPU, for compiled games.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Play on a Dask cluster. `local` starts one here.")]
Watch = Annotated[bool, Option("--watch", help="Open the viewer, in a process of its own.")]
Detach = Annotated[bool, Option("--detach", help="Train in the background, and log to the run's folder.")]


def parse_value(text: str) -> Any:
    """A TOML value, a list without its brackets, or else plain text."""
    for form in text, text.lower(), f"[{text}]", "0" + text:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {form}")["value"]
    words = [word.strip() for word in text.strip("[]").split(",")]
    return words if text.startswith("[") else text


def parse_sets(pairs: list[str] | None) -> dict[str, Any]:
    """`--set` arguments as settings."""
    settings = {}
    for pair in pairs or []:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise InputError(f"--set takes KEY=VALUE, as in --set population=100, not {pair!r}.")
        settings[key] = parse_value(value)
    return settings


def parse_grid(pairs: list[str] | None) -> dict[str, list[Any]]:
    """`--grid` arguments as each key's values."""
    grid = {}
    for pair in pairs or []:
        key, _, values = (part.strip() for part in pair.partition("="))
        if not (key and values.strip(",")) or key in grid:
            raise InputError(f"--grid takes each KEY=A,B once, as in --grid population=64,256, not {pair!r}.")
        grid[key] = [parse_value(value.strip()) for value in re.split(r",(?![^\[]*\])", values) if value.strip()]
    return grid
