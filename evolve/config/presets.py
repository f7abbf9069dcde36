"""The configs that ship with Evolve, and their pretrained champions."""

from importlib.resources import files
from pathlib import Path

from evolve.config.tables import Table
from evolve.config.toml_files import read_config
from evolve.files import read_text

PRESETS = Path(str(files("evolve_configs")))


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset_chain(name: str) -> list[Table]:
    """The preset `name`, after those that it builds on. The list is empty if there is no such preset."""
    if name not in preset_names():
        return []
    table = read_config(PRESETS / f"{name}.toml")
    if table["game"] == name:
        return [table]
    return [*preset_chain(table["game"]), table]


def pretrained(name: str) -> Path:
    """Where the champion of a preset is, if it has one."""
    return PRESETS / "champions" / f"{name}.json"


def preset_summary(name: str) -> str:
    """The comment that opens a preset's file."""
    first_line = read_text(PRESETS / f"{name}.toml").partition("\n")[0]
    return first_line.removeprefix("# ") if first_line.startswith("#") else ""
