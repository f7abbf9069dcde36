"""Config files: the user's own, and the presets that ship with their pretrained champions."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from evolve.errors import InputError
from evolve.run.files import read_text, refuse_newer

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
PRESETS = Path(str(files("evolve_configs")))


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def read_config(path: Path) -> dict[str, Any]:
    """The tables of a TOML file, not yet validated."""
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        curly = " Use straight quotes." if any(mark in text for mark in "\u201c\u201d\u2018\u2019") else ""
        raise InputError(f"{path} is not valid TOML: {error}.{curly}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a config.") from None
    refuse_newer(path, table.get("format"))
    if isinstance(options := table.get("options"), dict):
        table["options"] = {key: _beside(path, value) for key, value in options.items()}
    return table


def _beside(config: Path, value: Any) -> Any:
    """The path of a picture counts from the config that names it."""
    if isinstance(value, list):
        return [_beside(config, item) for item in value]
    picture = isinstance(value, str) and value.lower().endswith(PICTURE_ENDINGS)
    return str(config.absolute().parent / Path(value).expanduser()) if picture else value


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
