"""Write settings.md from the models. A test fails when that page is out of date."""

import ast
import inspect
import json
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

from evolve import settings as limits
from evolve.algorithms import ALGORITHMS
from evolve.algorithms.base import NetworkSettings
from evolve.algorithms.neat.settings import NeatSettings, Number
from evolve.arenas.environment.arena import EnvOptions
from evolve.config.schema import Config, Stop
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.search.space import SweepSettings
from evolve.targets.games import find_game
from evolve.targets.installed import installed_games

PAGE = Path(__file__).with_name("settings.md")
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def meanings(model):
    found = {}
    for kind in reversed([kind for kind in model.__mro__ if issubclass(kind, limits.Settings)]):
        for field, after in pairwise(ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def table(model):
    rows = ["| key | default | allowed | meaning |", "|---|---|---|---|"]
    described = meanings(model)
    for name, field in model.model_fields.items():
        if not (meaning := described.get(name, field.description)):
            continue
        default = field.default if isinstance(field.default, int | float | str | tuple) and name != "seed" else None
        allowed = [
            f"{sign} {getattr(rule, key):g}"
            for rule in field.metadata
            for key, sign in BOUNDS.items()
            if hasattr(rule, key)
        ]
        if get_origin(field.annotation) is Literal and len(get_args(field.annotation)) < 10:
            allowed = [f"`{word}`" for word in get_args(field.annotation)]
        shown = "" if default is None else f"`{json.dumps(default)}`"
        rows.append(f"| `{name}` | {shown} | {', '.join(allowed)} | {meaning} |")
    return "\n".join(rows)


def page():
    numbers = {name: dict(getattr(NeatSettings(), name)) for name in ("weight", "bias", "response")}
    parts = [
        "# Settings\n\nWritten by `python docs/make_settings.py`. Presets change some of these defaults.",
        table(Config),
        f"## stop\n\nTraining ends when any rule holds. With none, it runs until stopped.\n\n{table(Stop)}",
        f"## sweep\n\nFor [a sweep](sweeps.md) alone. {SweepSettings.__doc__}\n\n{table(SweepSettings)}",
        f"## network\n\n{table(NetworkSettings)}",
        f"Activations: {', '.join(ACTIVATIONS)}. Aggregations: {', '.join(AGGREGATIONS)}.",
        *(f"## {name}\n\n{table(kind.settings_type)}" for name, kind in ALGORITHMS.items()),
        f"## neat.weight, neat.bias, neat.response\n\n{table(Number)}",
        *(
            f"`{name}` differs: "
            + ", ".join(f"`{key} = {value}`" for key, value in values.items() if value != getattr(Number(), key))
            + "."
            for name, values in numbers.items()
        ),
        *(f"## options of {name}\n\n{table(find_game(name).options)}" for name in installed_games()),
        f"## options of a Gymnasium environment\n\n{EnvOptions.__doc__}\n\n{table(EnvOptions)}",
        "## Limits\n\nBeyond these, a run is refused at once. A config may hold 16 MB, a picture in it 8 MB and "
        f"4,096 pixels a side, and a champion file 128 MB. A network may have {limits.MAX_INPUTS:,} inputs, "
        f"{limits.MAX_NODES:,} nodes and {limits.MAX_EDGES:,} edges. A generation may have "
        f"{limits.MAX_GENERATION_EPISODES:,} episodes, and start with {limits.MAX_POPULATION_GENES:,} genes in all.",
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
