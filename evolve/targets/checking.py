"""`evolve check`: the faults that would make a game train wrongly or slowly, found before a night is spent on it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from evolve.config.tables import merge
from evolve.config.validation_errors import refuse
from evolve.files import Place, name_of, read_text
from evolve.targets.names import is_own_game
from evolve.targets.target import resolve_target


class CheckReport(TypedDict):
    """What `evolve check --json` prints. A neat-python config has no game and no rate."""

    game: NotRequired[str]
    inputs: int
    outputs: int
    population: int
    recurrent: bool | None
    notes: list[str]
    """Lesser matters, which do not stop training."""
    steps_per_second: NotRequired[float]


def check(target: Place, settings: Mapping[str, Any] | None = None) -> CheckReport:
    """Look for faults in a game or a config, before training on it.

    Args:
        target: Anything that `train` takes, or a neat-python config.
        settings: Config keys, dotted or nested, as for `train`.

    Returns:
        The game's sizes, its speed with random networks, and notes on lesser matters.

    Raises:
        InputError: The check found a fault, which the message describes.

    Example:
        >>> evolve.check("my_game.py", {"options.max_ticks": 500})["notes"]
        []
    """
    name = name_of(target)
    if _is_neat_config(name):
        return _check_neat_config(name)
    resolved = resolve_target(name)
    plan = resolved.plan(settings)
    plan.note_idle(merge(resolved.written_settings, settings or {}))
    plan.check()
    with plan.arena as arena:
        findings = arena.inspect()
        refuse(findings.faults, f"{arena.name} fails its check")
        return CheckReport(
            game=arena.name,
            inputs=len(arena.inputs),
            outputs=len(arena.outputs),
            population=plan.config.population,
            recurrent=plan.config.network.recurrent,
            notes=findings.notes,
            steps_per_second=arena.measure_rate(),
        )


def _is_neat_config(name: str) -> bool:
    path = Path(name)
    if not path.is_file() or is_own_game(name):
        return False
    return path.suffix.lower() != ".toml" or "[NEAT]" in read_text(path)


def _check_neat_config(name: str) -> CheckReport:
    from evolve.config.neat_config import read_neat_config  # It imports neat-python.

    config = read_neat_config(name)
    return CheckReport(
        inputs=config.shape.inputs,
        outputs=config.shape.outputs,
        population=config.settings["population"],
        recurrent=config.shape.recurrent,
        notes=config.notes,
    )
