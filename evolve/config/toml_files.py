"""Reading TOML as plain data. Nothing here is slow to import, so `status` can use it."""

import re
import tomllib
from pathlib import Path

from evolve.config.tables import Table
from evolve.errors import InputError
from evolve.files import MAX_NESTING, is_too_deep, read_text, refuse_newer

KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
DEEP_KEY = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}", re.MULTILINE)
"""A dotted key with too many parts. tomllib would take time and memory that grow with the square of their number."""
CURLY_QUOTES = "\u201c\u201d\u2018\u2019"


def parse_toml(text: str) -> Table:
    """The tables in a text. Raises ValueError with the bare cause."""
    too_deep = ValueError(f"it is nested more than the limit of {MAX_NESTING} levels deep")
    if DEEP_KEY.search(text):
        raise too_deep
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    if is_too_deep(table):
        raise too_deep
    return table


def read_config(path: Path) -> Table:
    """The tables of a config file, not yet validated. Raises InputError."""
    text = read_text(path)
    try:
        table = parse_toml(text)
    except ValueError as error:
        cause = str(error).partition(";")[0]  # The rest is advice for programmers.
        hint = " Use straight quotes." if any(mark in text for mark in CURLY_QUOTES) else ""
        raise InputError(f"{path} is not valid TOML: {cause}.{hint}") from None
    refuse_newer(path, table.get("format"))
    return table
