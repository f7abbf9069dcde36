"""The list of presets and installed games, for `evolve games` and the menu."""

from typing import TypedDict

from evolve.config.presets import preset_summary, pretrained
from evolve.targets.installed import installed_games
from evolve.targets.target import built_in_names, resolve_target


class CatalogueEntry(TypedDict):
    name: str
    game: str
    """The game that it plays, which for a preset may have another name."""
    summary: str
    pretrained: bool
    inputs: int
    outputs: int
    baselines: list[str]
    seats: int
    version: int


def catalogue() -> list[CatalogueEntry]:
    """A description of every preset and installed game, in the order of their names."""
    return [_describe(name) for name in sorted(built_in_names())]


def _describe(name: str) -> CatalogueEntry:
    arena = resolve_target(name).plan().arena
    return CatalogueEntry(
        name=name,
        game=arena.name,
        summary=arena.summary if name in installed_games() else preset_summary(name),
        pretrained=pretrained(name).exists(),
        inputs=len(arena.inputs),
        outputs=len(arena.outputs),
        baselines=list(arena.baselines),
        seats=arena.seats,
        version=arena.version,
    )
