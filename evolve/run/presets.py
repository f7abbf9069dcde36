"""Config files: the user's own, and the presets that ship with their pretrained champions."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from evolve.errors import InputError
from evolve.run.files import MAX_NESTING, is_too_deep, read_text, refuse_newer

KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
DEEP_KEY = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}", re.MULTILINE)
"""A dotted key with too many parts. tomllib would take time and memory that grow with the square of their number."""
PRESETS = Path(str(files("evolve_configs")))


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def parse_toml(text: str) -> dict[str, Any]:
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


def read_config(path: Path) -> dict[str, Any]:
    """The tables of a TOML file, not yet validated."""
    text = read_text(path)
    try:
        table = parse_toml(text)
    except ValueError as error:
        curly = " Use straight quotes." if any(mark in text for mark in "\u201c\u201d\u2018\u2019") else ""
        raise InputError(f"{path} is not valid TOML: {str(error).partition(';')[0]}.{curly}") from None
    refuse_newer(path, table.get("format"))
    return table


def preset_chain(name: str) -> list[dict[str, Any]]:
    """The preset `name`, after those that it builds on. Empty if there is no such preset."""
    if name not in preset_names():
        return []
    table = read_config(PRESETS / f"{name}.toml")
    return [*(preset_chain(table["game"]) if table["game"] != name else []), table]


def pretrained(name: str) -> Path:
    """Where the champion of a preset is, if it has one."""
    return PRESETS / "champions" / f"{name}.json"


def preset_summary(name: str) -> str:
    """The comment that opens a preset's file."""
    first = read_text(PRESETS / f"{name}.toml").partition("\n")[0]
    return first.removeprefix("# ") if first.startswith("#") else ""
