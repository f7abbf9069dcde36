"""From what a user typed to a checked config, its arena and its algorithm. Nothing here does any work."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evolve.algorithms import ALGORITHMS, DEFAULT
from evolve.algorithms.base import Algorithm, Problem
from evolve.engine.arena import Arena, Crew
from evolve.errors import InputError, log, suggest
from evolve.network.form import Networks, Records
from evolve.run.config import Config, FullConfig, refuse, valid_keys, validate
from evolve.run.games import find_game, is_own_game, named_by_user
from evolve.run.gate import config_layer
from evolve.run.installed import installed_games
from evolve.run.presets import preset_chain, preset_names
from evolve.run.tables import Table, flatten, merge
from evolve.settings import MAX_GENERATION_EPISODES, MAX_INPUTS

LAYERED_ONLY = ("network.hidden", "network.activation", "network.output_activation")
SEEDED_ONLY = ("episodes", "validation_episodes")


class Setup(NamedTuple):
    """A config that is known to be valid, with the game that it describes."""

    config: Config
    arena: Arena

    def first_scaling(self) -> Records:
        """The scaling of a run that starts from nothing. This may play the game."""
        config = self.config
        natural = ALGORITHMS[config.algorithm].output_range(config.network, config.breeding)
        return self.arena.calibrated(self.arena.scaling(natural)) if natural else self.arena.scaling(None)

    def algorithm(self, scaling: Records | None = None) -> Algorithm:
        """A breeder that has not begun. With no `scaling`, it is only good for checks."""
        config, kind = self.config, ALGORITHMS[self.config.algorithm]
        scaling = self.arena.scaling(None) if scaling is None else scaling
        shape = config.population, len(self.arena.inputs), scaling
        return kind(Problem(config.seed, *shape, config.network, self.arena.crew.threads), config.breeding)

    def check(self, start: Networks | None = None) -> None:
        """Refuse what is too large, and a starting network that does not fit."""
        config, problems = self.config, []
        if config.population * config.episodes > MAX_GENERATION_EPISODES:
            problems.append(f"episodes: population x episodes may be at most {MAX_GENERATION_EPISODES:,}.")
        if not 1 <= len(self.arena.inputs) <= MAX_INPUTS or not self.arena.outputs:
            raise InputError(
                f"A game needs an output, and from 1 to {MAX_INPUTS:,} inputs, not {len(self.arena.inputs):,}."
            )
        if start is not None:
            self.arena.check_shape(start)
        refuse(problems + self.algorithm(None if start is None else start.scaling).objections(start))


def target_layers(target: str, game: str | None = None, remember: bool = False) -> list[Table]:
    """The tables that a target stands for, lowest first. The first one names the game itself.

    `game` takes the place of the one that a config names. With `remember`, runs may use that game's code from now on.
    """
    known = {*preset_names(), *installed_games()}
    if target.lower().endswith(".toml"):
        own = config_layer(Path(target), game, remember)
    elif target in known or is_own_game(target):
        own = {"game": named_by_user(game or target, remember=remember)}
    else:
        files = [name for name in (f"{target}.py", f"{target}.toml") if Path(name).is_file()]
        hint = f"Did you mean {files[0]!r}?" if files else suggest(target, known)
        hint = f"To go on with a run, use: evolve resume {target}" if Path(target).is_dir() else hint
        raise InputError(f"There is no game or preset called {target!r}. {hint}")
    below = preset_chain(own["game"]) or [{"game": own["game"], **find_game(own["game"]).defaults}]
    return [*below, own]


def compose(
    layers: list[Table], changes: Mapping[str, Any], generations: int | None, time: str | float | None
) -> Table:
    """Lay `layers`, the limits and `changes` over the defaults. A `[stop]` table or a limit replaces earlier rules."""
    limits = {key: value for key, value in {"generations": generations, "time": time}.items() if value is not None}
    changed = merge({}, changes)
    algorithm = next((layer["algorithm"] for layer in [changed, *layers[::-1]] if "algorithm" in layer), DEFAULT)
    table = FullConfig(game="", seed=secrets.randbelow(10**9)).model_dump(exclude_none=True)
    for layer in [*layers, {"stop": limits} if limits else {}]:
        for part in _variants(layer, algorithm):
            table = merge(table | {"stop": {}} if "stop" in part else table, part)
    return merge(table | {"game": layers[0].get("game", "")}, changed)


def _variants(layer: Table, algorithm: object) -> list[Table]:
    """A layer, then its `[when.ALGORITHM]` table. Only a search reads `[sweep]`."""
    when = layer.get("when", {})
    if not isinstance(when, dict) or not all(name in ALGORITHMS and isinstance(when[name], dict) for name in when):
        raise InputError(f"when: this holds one table for each algorithm, such as [when.{DEFAULT}].")
    return [{key: value for key, value in layer.items() if key not in ("when", "sweep")}, when.get(str(algorithm), {})]


def is_idle(key: str, algorithm: str) -> bool:
    """Whether `algorithm` ignores the setting with this dotted name."""
    return key.partition(".")[0] in set(ALGORITHMS) - {algorithm} or (algorithm == "neat" and key in LAYERED_ONLY)


def note_idle(changes: Mapping[str, Any] | None, setup: Setup, config: Table | None = None) -> None:
    """Say which of the user's settings have no effect. A stored `config` holds every setting, and so is passed over."""
    given = flatten({} if config is None or "format" in config else config) | flatten(changes or {})
    for key, value in given.items():
        if is_idle(key, setup.config.algorithm):
            log.warning("%s has no effect with the %s algorithm.", key, setup.config.algorithm)
        elif key in SEEDED_ONLY and setup.arena.fixed_start and value != 1:
            log.warning("%s has no effect: %s has one fixed start, so one episode tells all.", key, setup.arena.name)


def open_setup(table: Table, crew: Crew) -> Setup:
    """Validate every setting, and report all faults at once."""
    problems: list[str] = []
    source = find_game(str(table["game"]))
    config = validate(FullConfig, table, problems, others=tuple(valid_keys(source.options, "options.")))
    given = table.get("options", {})
    options = validate(source.options, given, problems, "options.") if isinstance(given, dict) else None
    refuse(problems)
    assert config is not None and options is not None
    arena = source.open(options, crew)
    settled: Table = {"options": arena.option_values}
    if arena.fixed_start:
        settled |= {"episodes": 1, "validation_episodes": 1}
    return Setup(config.model_copy(update=settled), arena)


def fitted_setup(
    layers: list[Table],
    changes: Mapping[str, Any],
    crew: Crew,
    generations: int | None = None,
    time: str | float | None = None,
    outputs: int | None = None,
) -> Setup:
    """Compose and open. For networks with one output, a game that offers it makes its two-way choice from that one."""
    table = compose(layers, changes, generations, time)
    setup = open_setup(table, crew)
    if (outputs, len(setup.arena.outputs)) == (1, 2) and "one_output" in setup.config.options:
        return open_setup(merge(table, {"options.one_output": True}), crew)
    return setup
