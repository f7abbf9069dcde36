"""Planning a new run and making its folder. Everything that can be refused is refused before that exists."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evolve.backends.hardware import OWN_CORES, Hardware
from evolve.config.plan import RunPlan
from evolve.config.schema import Config
from evolve.config.tables import Table, merge
from evolve.errors import InputError, log
from evolve.files import PARTIAL, Place, write_text, writing
from evolve.network.networks import Networks
from evolve.storage.folder import HOME, Folder
from evolve.storage.run import Run
from evolve.storage.snapshot import pack_networks, write_archive
from evolve.storage.study import Study
from evolve.targets import trust
from evolve.targets.games import find_game
from evolve.targets.names import script_name
from evolve.targets.target import Target, resolve_target
from evolve.training.remote import check_hardware

if TYPE_CHECKING:
    from evolve.interop.ini_settings import NeatConfig


class RunRequest(NamedTuple):
    """All that a user asks of a new run. `evolve.train` describes each field."""

    target: Place
    algorithm: str | None = None
    seed: int | None = None
    generations: int | None = None
    time: str | float | None = None
    settings: Mapping[str, Any] | None = None
    neat_config: Place | None = None
    neat_version: str | None = None
    start: Place | None = None
    game: str | None = None

    def all_settings(self) -> Table:
        """`settings`, with the algorithm and the seed if they are given."""
        flags = {"algorithm": self.algorithm, "seed": self.seed}
        return merge(merge({}, self.settings or {}), {key: value for key, value in flags.items() if value is not None})


class NewRun(NamedTuple):
    """A run that has passed every check, and has no folder yet."""

    plan: RunPlan
    start: Networks | None
    """The networks that generation 0 holds, if it does not start from nothing."""


def create(request: RunRequest, run: Place | None = None, hardware: Hardware = OWN_CORES) -> Run:
    """Check every setting and make the run's folder, but train nothing."""
    if run is not None:
        refuse_used(Run(run))
    plan, start = plan_run(request, hardware)
    with writing(Path(run or HOME)):
        return establish(Run(new_folder(request.target) if run is None else run), plan.config, start)


def plan_run(request: RunRequest, hardware: Hardware = OWN_CORES) -> NewRun:
    """Turn a request into a plan, and check it. Raises InputError."""
    target = resolve_target(request.target, request.game, remember=True)
    given = merge(target.written_settings, request.all_settings())
    their_config = _read_neat_config(request)
    if their_config:
        target = target.with_layer(_neat_layer(their_config, target))
    if request.start is None:
        start = None
        plan = _plan(request, target, their_config.shape.outputs if their_config else None)
    else:
        plan, start = _plan_from_networks(request, target, their_config)
    if their_config:
        _check_neat_sizes(request, their_config, plan)
    plan.note_idle(given)
    if "assets" in given:
        trust.allow_assets(plan.config.game, plan.config.assets)
    plan.check(start)
    check_hardware(hardware, plan)
    plan.arena.try_out()
    return NewRun(plan, start)


def _plan(request: RunRequest, target: Target, outputs: int | None) -> RunPlan:
    return target.plan(request.all_settings(), generations=request.generations, time=request.time, outputs=outputs)


def _read_neat_config(request: RunRequest) -> "NeatConfig | None":
    if request.neat_config is None:
        return None
    from evolve.config.neat_config import read_neat_config  # It imports neat-python.

    config = read_neat_config(request.neat_config, request.neat_version)
    for note in config.notes:
        log.warning("%s: %s", Path(request.neat_config).name, note)
    return config


def _neat_layer(config: "NeatConfig", target: Target) -> Table:
    """A fitness function is also given the config's text, as an option."""
    wants_text = "neat_config" in find_game(target.game).options.model_fields
    return config.settings | {"options": {"neat_config": config.text} if wants_text else {}}


def _check_neat_sizes(request: RunRequest, config: "NeatConfig", plan: RunPlan) -> None:
    shape = config.shape
    arena = plan.arena
    if (shape.inputs, shape.outputs) != (len(arena.inputs), len(arena.outputs)):
        raise InputError(
            f"{request.neat_config} has num_inputs = {shape.inputs} and num_outputs = {shape.outputs}, but with these "
            f"options {arena.name} has {len(arena.inputs)} inputs and {len(arena.outputs)} outputs."
        )


def _plan_from_networks(request: RunRequest, target: Target, their_config: "NeatConfig | None") -> NewRun:
    from evolve.champions.importing import clamped_for, is_neat_file, read_start  # It imports neat-python.

    assert request.start is not None
    start = read_start(
        request.start, lambda outputs: _plan(request, target, outputs), their_config, request.neat_version
    )
    plan = _plan(request, target.with_layer({"network": {"recurrent": True}} if start.recurrent else {}), start.outputs)
    population = plan.config.population
    if start.size > population:
        log.warning("The population is %d, so only the best of these %d are used.", population, start.size)
    return NewRun(plan, clamped_for(start, plan.arena) if is_neat_file(request.start) else start)


def establish(run: Run, config: Config, start: Networks | None) -> Run:
    """Make a run's folder, from settings that have been checked."""
    run.path.mkdir(parents=True, exist_ok=True)
    with run.locked():
        refuse_used(run)
        write_start(run, start)
        write_text(run.config_file, config.toml())
    return run


def write_start(folder: Folder, start: Networks | None) -> None:
    """Store the networks that a run or a search starts from, if there are any."""
    folder.start_file.unlink(missing_ok=True)
    if start is not None:
        write_archive(folder.start_file, {}, pack_networks([start.single(index) for index in range(start.size)]))


def new_folder(target: Place) -> Path:
    """Make a folder under `checkpoints/`, named after the target and the time."""
    script = script_name(os.fspath(target))
    name = Path(script.file if script else target).stem
    stem = "".join(letter if letter.isalnum() else "-" for letter in name) + time.strftime("-%Y%m%d-%H%M%S")
    HOME.mkdir(exist_ok=True)
    for attempt in count(1):
        folder = HOME / (stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def refuse_used(run: Run) -> None:
    """Refuse a folder that holds anything but the leftovers of a start that was killed before it wrote its config."""
    if run.exists() or Study(run).exists():
        raise InputError(f'{run.path} holds a run already. To go on with it: evolve resume "{run.path}"')
    entries = set(run.path.glob("*")) - {run.lock_file, run.start_file}
    if run.path.is_file() or any(not entry.name.endswith(PARTIAL) for entry in entries):
        raise InputError(f"{run.path} is in use. A new run needs a new or empty folder.")
