"""The one gate through which settings from a file reach a game.

A config that a user wrote and names speaks for that user. The settings in a run, a study or a champion may be a
stranger's, so they can neither run code nor read files that the user has not named.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from evolve.config.presets import preset_chain
from evolve.config.tables import Table, merge
from evolve.config.toml_files import read_config
from evolve.errors import InputError
from evolve.files import FORMAT
from evolve.game.pictures import locating_pictures
from evolve.storage.run import Run
from evolve.storage.study import Study
from evolve.targets import trust
from evolve.targets.games import find_game
from evolve.targets.names import named_by_user


def config_layer(path: Path, game: str | None = None, remember: bool = False) -> Table:
    """The settings in a config file. `game` takes the place of the one that it names.

    With `remember`, runs may use what the user has named here from now on.
    """
    table = merge({}, read_config(path))
    folder = path.absolute().parent
    if "format" in table or Run(folder).exists() or Study(folder).exists():
        return stored_layer(table, path, game, remember)
    if game:
        table["game"] = named_by_user(game, remember=remember)
    else:
        table["game"] = named_by_user(_game(table, path), folder, remember)
    return _with_pictures(table, lambda key, name: folder / Path(name).expanduser())


def is_stored(layer: Table) -> bool:
    """Whether a layer came through `stored_layer`, and so does not speak for the user."""
    return "format" in layer


def stored_layer(
    table: Table,
    path: Path | None,
    game: str | None = None,
    remember: bool = False,
    overridden: Mapping[str, Any] | None = None,
) -> Table:
    """Settings that were stored in the file at `path`, or with None in a champion.

    Options that the user has `overridden` are left out. The result has a `format`, which marks it as stored.
    Raises InputError if it names what it may not.
    """
    table = merge({"format": FORMAT}, table)
    table["game"] = named_by_user(game, remember=remember) if game else _game(table, path)
    replaced = merge({}, overridden or {}).get("options")
    if isinstance(replaced, dict) and isinstance(table.get("options"), dict):
        kept = {key: value for key, value in table["options"].items() if key not in replaced or isinstance(value, dict)}
        table["options"] = kept
    return _with_pictures(table, partial(_permitted_picture, path))


def allow_pictures(table: Table) -> Table:
    """The user has named the pictures in these options, so a study may store their paths. Those become absolute."""

    def allow(key: str, name: str) -> Path:
        path = Path(name).expanduser().resolve()
        trust.allow(str(path), remember=True)
        return path

    return _with_pictures(table, allow)


def _game(table: Table, path: Path | None) -> str:
    if not isinstance(table.get("game"), str):
        raise InputError(f'{path} must name its game, as in: game = "survive-line"')
    return str(table["game"])


def _permitted_picture(config: Path | None, key: str, name: str) -> Path:
    """Evolve stores a picture itself, so a path is an edit. It may lead into that folder, or to what the user named."""
    if Path(name).is_absolute() and trust.is_allowed(name):
        return Path(name)
    if config is not None:
        folder = config.absolute().parent.resolve()
        beside = (folder / name).resolve()
        if beside.is_relative_to(folder) and (Run(folder).exists() or Study(folder).exists()):
            return beside
    raise InputError(
        f"options.{key} in {config or 'these stored settings'} would read {name!r:.200}, which lies outside its run. "
        f"If that is your picture, name it yourself: --set options.{key}=FILE"
    )


def _variant_with_pictures(table: Table, variant: object, locate: Callable[[str, str], Path]) -> object:
    if not isinstance(variant, dict) or "options" not in variant:
        return variant
    located = _with_pictures({"game": table["game"], "options": variant["options"]}, locate)
    return variant | {"options": located["options"]}


def _with_pictures(table: Table, locate: Callable[[str, str], Path]) -> Table:
    """`table`, with the path of each picture in its options as `locate(option, path)` gives it.

    Only the game knows which of its options are pictures, so they are found by validating them. Other text stays text.
    """
    if isinstance(table.get("when"), dict):
        variants = {name: _variant_with_pictures(table, part, locate) for name, part in table["when"].items()}
        table = table | {"when": variants}
    if not isinstance(table.get("options"), dict):
        return table
    source = find_game((preset_chain(table["game"]) or [table])[0]["game"])
    names: set[str] = set()

    def note(name: str) -> Path:
        names.add(name)
        raise ValueError("it is not read yet")

    with locating_pictures(note), suppress(ValueError):
        source.options.model_validate(table["options"])

    def relocated(key: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [relocated(key, item) for item in value]
        return str(locate(key, value)) if isinstance(value, str) and value in names else value

    return table | {"options": {key: relocated(key, value) for key, value in table["options"].items()}}
