"""The arguments that several commands share, and the parsing of `--set` and `--grid`."""

import re
from collections.abc import Sequence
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
Generation = Annotated[
    int | None, Option(min=0, metavar="N", help="Take the run's past champion, or its kept best, of this generation.")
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


NUMBER = re.compile(r"[+-]?(?:(?:\d+\.\d*|\.\d+|\d+)(?:[eE][+-]?\d+)?|inf)")
WHOLE_NUMBER = re.compile(r"[+-]?(?:0|[1-9](?:_?\d){0,99})")
BOOLEANS = {"true": True, "false": False}
COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


def parse_value(text: str) -> Any:
    """A number, true or false, a TOML string, list or table, or a list of numbers without its brackets.

    Anything else is text, and stays exactly as it was typed.
    """
    if text.lower() in BOOLEANS:
        return BOOLEANS[text.lower()]
    if WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if NUMBER.fullmatch(text) and not text.isdecimal():  # Digits with a leading zero stay text.
        return float(text)
    if text.startswith(("[", "{", '"', "'")):
        from evolve.config.toml_files import parse_toml

        for form in text, f"[{text}]":
            with suppress(ValueError):
                (value,) = parse_toml(f"value = {form}").values()
                return value
    if text.startswith("[") and text.endswith("]"):
        return [word.strip() for word in text.strip("[]").split(",")]
    parts = [part.strip() for part in text.removesuffix(",").split(",")]
    if "," in text and all(NUMBER.fullmatch(part) or part.lower() in BOOLEANS for part in parts):
        items = [parse_value(part) for part in parts]
        return text if any(isinstance(item, str) for item in items) else items
    return text


def parse_sets(pairs: Sequence[str] | None) -> dict[str, Any]:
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
        grid[key] = [parse_value(value.strip()) for value in COMMA_OUTSIDE_BRACKETS.split(values) if value.strip()]
    return grid
