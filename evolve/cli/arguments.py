"""The arguments that several commands share, and the parsing of `--set` and `--grid`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from click import IntRange, argument, option

from evolve.config.toml_files import parse_toml
from evolve.errors import InputError

RUN = argument("run", required=False, help="A run's folder. Left out, it is the newest run.")
PLAYER = argument(
    "source",
    required=False,
    metavar="[RUN|CHAMPION|GAME]",
    help="A run, a champion file, or a game for its pretrained champion.",
)
GENERATION = option(
    "--generation",
    type=IntRange(min=0),
    metavar="N",
    help="Take the run's past champion, or its kept best, of this generation.",
)
JSON = option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
SETS = option("--set", "sets", multiple=True, metavar="KEY=VALUE", help="Change a setting. May be repeated.")
WORKERS = option("--workers", type=IntRange(1, 1024), metavar="N", help="Cores to use. By default, all.")
GAME_CODE = option("--game", metavar="TARGET", help="Name the game's Python file, which allows it to run.")
NEAT_CONFIG = option("--neat-config", metavar="FILE", help="A neat-python config.")
NEAT_VERSION = option(
    "--neat-version", metavar="X.Y", help="The neat-python that made your files, if they do not tell."
)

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


def parse_sets(pairs: Sequence[str]) -> dict[str, Any]:
    """`--set` arguments as settings."""
    settings = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise InputError(f"--set takes KEY=VALUE, as in --set population=100, not {pair!r}.")
        settings[key] = parse_value(value)
    return settings


def parse_grid(pairs: Sequence[str]) -> dict[str, list[Any]]:
    """`--grid` arguments as each key's values."""
    grid = {}
    for pair in pairs:
        key, _, values = (part.strip() for part in pair.partition("="))
        if not (key and values.strip(",")) or key in grid:
            raise InputError(f"--grid takes each KEY=A,B once, as in --grid population=64,256, not {pair!r}.")
        grid[key] = [parse_value(value.strip()) for value in COMMA_OUTSIDE_BRACKETS.split(values) if value.strip()]
    return grid
