"""Composing one table of settings from layers: the defaults, presets, a config, and what the user adds."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from evolve.algorithms import ALGORITHMS, DEFAULT
from evolve.config.schema import FullConfig
from evolve.config.tables import Table, merge
from evolve.errors import InputError

RANDOM_SEEDS = 10**9
LAYERED_ONLY = ("network.hidden", "network.activation", "network.output_activation")


def compose(
    layers: Sequence[Table], settings: Mapping[str, Any], generations: int | None, time: str | float | None
) -> Table:
    """Lay `layers`, then the limits, and then `settings` over the defaults. The first layer names the game.

    A layer's `[stop]` table, or a limit, replaces all earlier stop rules.
    """
    changes = merge({}, settings)
    algorithm = _chosen_algorithm([*layers, changes])
    parts = [part for layer in layers for part in _parts(layer, algorithm)]
    limits = {key: value for key, value in (("generations", generations), ("time", time)) if value is not None}
    if limits:
        parts.append({"stop": limits})
    table = FullConfig(game="", seed=secrets.randbelow(RANDOM_SEEDS)).model_dump(exclude_none=True)
    for part in parts:
        if "stop" in part:
            table["stop"] = {}
        table = merge(table, part)
    table["game"] = layers[0].get("game", "")
    return merge(table, changes)


def _chosen_algorithm(layers: Sequence[Table]) -> str:
    named = [layer["algorithm"] for layer in layers if "algorithm" in layer]
    return str(named[-1]) if named else DEFAULT


def _parts(layer: Table, algorithm: str) -> list[Table]:
    """A layer's own settings, and then its `[when.ALGORITHM]` table. Only a search reads `[sweep]`."""
    when = layer.get("when", {})
    if not isinstance(when, dict) or not all(name in ALGORITHMS and isinstance(when[name], dict) for name in when):
        raise InputError(f"when: this holds one table for each algorithm, such as [when.{DEFAULT}].")
    own = {key: value for key, value in layer.items() if key not in ("when", "sweep")}
    return [own, when.get(algorithm, {})]


def is_idle(key: str, algorithm: str) -> bool:
    """Whether `algorithm` ignores the setting with this dotted name."""
    table = key.partition(".")[0]
    if table in ALGORITHMS:
        return table != algorithm
    return algorithm == "neat" and key in LAYERED_ONLY
