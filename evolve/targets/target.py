"""From what a user typed to a plan, in one pass: name, layers of settings, one table, game, plan."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evolve.backends.local.context import ExecutionContext
from evolve.config.layers import compose
from evolve.config.plan import RunPlan, make_plan
from evolve.config.presets import preset_chain, preset_names
from evolve.config.tables import Table, merge
from evolve.errors import InputError, suggest
from evolve.files import Place, name_of
from evolve.targets.games import find_game
from evolve.targets.installed import installed_games
from evolve.targets.names import is_own_game, named_by_user
from evolve.targets.trust_gate import config_layer, is_stored


class Target(NamedTuple):
    """A game with the layers of settings that come with it, lowest first. The first layer names the game itself."""

    layers: tuple[Table, ...]

    @property
    def game(self) -> str:
        return str(self.layers[0]["game"])

    @property
    def written_settings(self) -> Table:
        """The settings in the user's own config. A stored config has none of the user's."""
        return {} if is_stored(self.layers[-1]) else self.layers[-1]

    def with_layer(self, layer: Table) -> "Target":
        """The same target, with `layer` on top."""
        return Target((*self.layers, layer))

    def plan(
        self,
        settings: Mapping[str, Any] | None = None,
        context: ExecutionContext | None = None,
        *,
        generations: int | None = None,
        time: str | float | None = None,
        outputs: int | None = None,
    ) -> RunPlan:
        """The plan for this target with `settings` and any limits on top. Raises InputError.

        `outputs` is how many the networks have, if they exist already. For networks with one, a game that offers it
        makes its two-way choice from that one.
        """
        table = compose(self.layers, settings or {}, generations, time)
        plan = plan_from_table(table, context)
        if outputs == 1 and len(plan.arena.outputs) == 2 and "one_output" in plan.config.options:
            return plan_from_table(merge(table, {"options.one_output": True}), context)
        return plan


def plan_from_table(table: Table, context: ExecutionContext | None = None) -> RunPlan:
    """The plan for a table that is complete already."""
    return make_plan(table, find_game(str(table["game"])), context or ExecutionContext())


def built_in_names() -> set[str]:
    """Every preset and installed game."""
    return {*preset_names(), *installed_games()}


def resolve_target(target: Place, game: str | None = None, remember: bool = False) -> Target:
    """What a TARGET stands for: a preset, an installed game, a config file, a Python file or a Gymnasium id.

    `game` takes the place of the one that a config names. With `remember`, runs may use that game's code from now on.
    """
    name = name_of(target)
    if name.lower().endswith(".toml"):
        own = config_layer(Path(name), game, remember)
    elif name in built_in_names() or is_own_game(name):
        own = {"game": named_by_user(game or name, remember=remember)}
    else:
        raise InputError(f"There is no game or preset called {name!r}. {_hint(name)}")
    below = preset_chain(own["game"]) or [{"game": own["game"], **find_game(own["game"]).defaults}]
    return Target((*below, own))


def _hint(name: str) -> str:
    if Path(name).is_dir():
        return f"To go on with a run, use: evolve resume {name}"
    for file in f"{name}.py", f"{name}.toml":
        if Path(file).is_file():
            return f"Did you mean {file!r}?"
    return suggest(name, built_in_names())
