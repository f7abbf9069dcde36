"""Making a new run's folder. Everything that can be refused is refused before it exists."""

import os
import time as clock
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from evolve.engine.arena import Crew
from evolve.errors import InputError, log
from evolve.network.form import Networks
from evolve.run import trust
from evolve.run.checking import first_trial
from evolve.run.config import Config
from evolve.run.files import PARTIAL, Place, name_of, write_text, writing
from evolve.run.folder import HOME, Folder
from evolve.run.games import SCRIPT, find_game
from evolve.run.hardware import OWN_CORES, Hardware
from evolve.run.run import Run
from evolve.run.setup import Setup, fitted_setup, note_idle, target_layers
from evolve.run.snapshot import pack_networks, write_archive
from evolve.run.study import Study


def prepare(
    target: Place,
    hardware: Hardware = OWN_CORES,
    *,
    algorithm: str | None = None,
    seed: int | None = None,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    neat_config: Place | None = None,
    neat_version: str | None = None,
    start: Place | None = None,
    game: str | None = None,
) -> tuple[Setup, Networks | None]:
    """The checked setup of a new run, and the networks that it starts from."""
    flags = {key: value for key, value in {"algorithm": algorithm, "seed": seed}.items() if value is not None}
    layers, changes = target_layers(name_of(target), game, remember=True), {**(settings or {}), **flags}
    own, shape, networks = layers[-1], None, None
    if neat_config is not None or start is not None:
        from evolve.run import bridge  # it imports neat-python

    if neat_config is not None:
        theirs = bridge.read_neat_config(neat_config, neat_version)
        for note in theirs.notes:
            log.warning("%s: %s", Path(neat_config).name, note)
        wanted = "neat_config" in find_game(layers[0]["game"]).options.model_fields
        layers, shape = (
            [*layers, theirs.settings | {"options": {"neat_config": theirs.text} if wanted else {}}],
            theirs.shape,
        )
    setup = fitted_setup(layers, changes, Crew(), generations, time, shape and shape.outputs)
    if shape and shape[:2] != (sizes := (len(setup.arena.inputs), len(setup.arena.outputs))):
        raise InputError(
            f"{neat_config} has num_inputs = {shape.inputs} and num_outputs = {shape.outputs}, but with these options "
            f"{setup.arena.name} has {sizes[0]} inputs and {sizes[1]} outputs."
        )
    if start is not None:
        setup_for = partial(fitted_setup, layers, changes, Crew(), generations, time)
        networks = bridge.read_start(start, setup_for, theirs if neat_config is not None else None, neat_version)
        below = [*layers, {"network": {"recurrent": True}}] if networks.recurrent else layers
        setup = fitted_setup(below, changes, Crew(), generations, time, networks.outputs)
        networks = bridge.clamped_for(networks, setup.arena) if bridge.is_foreign(start) else networks
        if networks.size > setup.config.population:
            log.warning(
                "The population is %d, so only the best of these %d are used.", setup.config.population, networks.size
            )
    note_idle(settings, setup, own)
    if "format" not in own or "assets" in changes:
        trust.allow_assets(setup.config.game, setup.config.assets)
    setup.check(networks)
    hardware.check(setup)
    first_trial(setup)
    return setup, networks


def create(target: Place, run: Place | None = None, hardware: Hardware = OWN_CORES, **choices: Any) -> Run:
    """Check every setting and make the run's folder, but train nothing. `choices` are those of `train`."""
    if run is not None:
        refuse_used(Run(run))
    setup, networks = prepare(target, hardware, **choices)
    with writing(Path(run or HOME)):
        return establish(Run(run if run is not None else new_folder(target)), setup.config, networks)


def establish(run: Run, config: Config, networks: Networks | None) -> Run:
    """Make a run's folder, from settings that have been checked."""
    run.path.mkdir(parents=True, exist_ok=True)
    with run.locked():
        refuse_used(run)
        write_start(run, networks)
        write_text(run.config_file, config.toml())
    return run


def write_start(run: Folder, networks: Networks | None) -> None:
    run.start_file.unlink(missing_ok=True)
    if networks is not None:
        write_archive(run.start_file, {}, pack_networks([networks.single(n) for n in range(networks.size)]))


def new_folder(target: Place) -> Path:
    """Make a folder under `checkpoints/`, named after the target and the time."""
    name = Path(script[1] if (script := SCRIPT.fullmatch(os.fspath(target))) else target).stem
    stem = "".join(letter if letter.isalnum() else "-" for letter in name) + clock.strftime("-%Y%m%d-%H%M%S")
    HOME.mkdir(exist_ok=True)
    for attempt in count(1):
        with suppress(FileExistsError):
            (folder := HOME / (stem if attempt == 1 else f"{stem}-{attempt}")).mkdir()
            break
    return folder


def refuse_used(run: Run) -> None:
    if run.exists() or Study(run).exists():
        raise InputError(f'{run.path} holds a run already. To go on with it: evolve resume "{run.path}"')
    leftovers = {run.lock_file, run.start_file}  # of a start that was killed before it wrote its config
    if run.path.is_file() or any(
        path not in leftovers and not path.name.endswith(PARTIAL) for path in run.path.glob("*")
    ):
        raise InputError(f"{run.path} is in use. A new run needs a new or empty folder.")
