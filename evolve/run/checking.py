"""`evolve check`: the faults that would make a game train wrongly or slowly, found before a night is spent on it."""

import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from evolve.compiled.cache import cache_folder
from evolve.compiled.fingerprint import fingerprint
from evolve.compiled.guards import Checks
from evolve.engine.arena import Arena, Crew
from evolve.engine.console import Console
from evolve.engine.cpu import CompiledArena
from evolve.engine.faults import RuleError
from evolve.engine.inspection import Findings, OutOfTime, drawing_fault, explore, play_by_hand, time_limit
from evolve.engine.replay import CompiledReplay
from evolve.errors import InputError, log
from evolve.network.dense import dense
from evolve.network.form import Networks
from evolve.run.config import refuse
from evolve.run.files import Place, name_of, read_text
from evolve.run.games import is_own_game
from evolve.run.setup import Setup, fitted_setup, note_idle, target_layers
from evolve.seeds import evaluation_seeds

QUICK_SECONDS, FULL_SECONDS, TIMED_SECONDS = 1.0, 3.0, 0.5
STAGE_SECONDS = 3.0  # Past its own time, a stage of the inspection is given up after this long.
PATIENCE_SECONDS = 10.0  # `check` fails a rule that takes this long to return.
TOO_SLOW = "The game is too slow, or its episodes are too long, for every check to be made."
COMPARED_TICKS = 1000
LARGE_INPUT, SMALL_INPUT = 50.0, 0.005


def check(target: Place, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Check a game, a config or a neat-python config. Raise InputError for faults; lesser matters become `notes`."""
    target = name_of(target)
    if Path(target).is_file() and not is_own_game(target) and not _is_our_config(Path(target)):
        from evolve.run.bridge import read_neat_config

        theirs = read_neat_config(target)
        return {**theirs.shape._asdict(), "population": theirs.settings["population"], "notes": theirs.notes}
    setup = fitted_setup(layers := target_layers(target), settings or {}, Crew())
    note_idle(settings, setup, layers[-1])
    setup.check()
    with setup.arena as arena:
        findings = _inspect_compiled(arena) if isinstance(arena, CompiledArena) else _inspect_hosted(arena)
        refuse(findings.faults, f"{arena.name} fails its check")
        return {
            "game": arena.name,
            "inputs": len(arena.inputs),
            "outputs": len(arena.outputs),
            "population": setup.config.population,
            "recurrent": setup.config.network.recurrent,
            "notes": findings.notes + _scale_notes(arena, findings),
            "steps_per_second": _rate(arena),
        }


def _is_our_config(path: Path) -> bool:
    return path.suffix.lower() == ".toml" and "[NEAT]" not in read_text(path)


def first_trial(setup: Setup) -> None:
    """Give a user's compiled game a quick trial, once for each version, for faults that training would not notice."""
    arena = setup.arena
    if not isinstance(arena, CompiledArena) or arena.checks is Checks.NONE:
        return
    passed = cache_folder() / "checked" / fingerprint(arena.fingerprint, arena.option_values)
    with suppress(OSError):
        if passed.exists():
            return
    log.info("Giving this version of %s a quick trial.", arena.name)
    trial = CompiledArena(arena.game, arena.options, Crew(arena.crew.threads, arena.crew.check))
    refuse(_inspect(trial, QUICK_SECONDS, thorough=False).faults, f"{arena.name} fails its check")
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


def random_networks(arena: Arena, count: int) -> Networks:
    template = dense(len(arena.inputs), [8], arena.scaling((-1, 1)), ("tanh", "tanh"), False)
    return template.with_parameters(
        np.random.default_rng(0).standard_normal((count, len(template.parameters)), np.float32)
    )


def _inspect_hosted(arena: Arena) -> Findings:
    from evolve.engine.hosted.env_arena import EnvArena
    from evolve.engine.hosted.env_inspection import inspect_environment

    if not isinstance(arena, EnvArena):
        raise InputError("A fitness function cannot be checked. Check its config: evolve check FILE")
    return Findings(*arena.pool.call(0, None, "run", inspect_environment))


def _inspect_compiled(arena: CompiledArena) -> Findings:
    strict = CompiledArena(arena.game, arena.options, arena.crew, Checks.OVERFLOW)
    arena.oversight.patience = PATIENCE_SECONDS
    strict.oversight = arena.oversight
    return _inspect(strict, FULL_SECONDS, thorough=True)


def _inspect(arena: CompiledArena, seconds: float, thorough: bool) -> Findings:
    """A thorough inspection also plays the baselines, draws the game, and trains on it for a moment."""
    players: list[str | None] = [None, *arena.baselines] if thorough else [None]
    for player in players:  # A typing error is the clearest report, so it comes first.
        arena.machine(player)
    network = random_networks(arena, 1)
    _compile_kernels(arena, network)
    findings = Findings([], [], np.zeros(0, np.float32))
    try:
        with time_limit(arena, seconds + STAGE_SECONDS):
            findings = play_by_hand(arena, players, seconds / 2)
        if not findings.faults:
            with time_limit(arena, STAGE_SECONDS):
                _compare_episodes(arena, findings)
        if thorough and not findings.faults:
            with suppress(OutOfTime), time_limit(arena, seconds / 2):
                explore(arena, network)
            with time_limit(arena, STAGE_SECONDS):
                findings.faults.extend(filter(None, [drawing_fault(arena, network)]))
    except RuleError as error:
        findings.faults.append(error.finding)
    except OutOfTime:
        findings.notes.append(TOO_SLOW)
    return findings


def _compile_kernels(arena: CompiledArena, network: Networks) -> None:
    """Compile the engine, with no rule run, so that no time limit is spent on it."""
    arena.warm_up(network)
    Console.prepare(arena.machine())
    CompiledReplay.prepare(arena.machine(), network)


def _compare_episodes(arena: CompiledArena, findings: Findings) -> None:
    networks, seeds = random_networks(arena, 8), evaluation_seeds(0, 4)
    first, again = arena.play(networks, seeds), arena.play(networks, seeds[::-1].copy())
    replays = arena.replay(networks, 0), arena.replay(networks, 0)
    for replay in replays:  # states show a difference that poor players' scores can hide
        replay.advance(COMPARED_TICKS)
    same_states = len({replay.states.tobytes() for replay in replays}) == 1
    if not (same_states and np.array_equal(first.fitness, again.fitness[:, ::-1], equal_nan=True)):
        findings.faults.append(
            "The same seed gives different episodes. Draw with random(state) and its kin, not np.random."
        )
    if not np.isfinite(first.fitness).all():
        findings.notes.append("Some episodes end with a fitness that is NaN or infinite. Such genomes rank last.")


def _scale_notes(arena: Arena, findings: Findings) -> list[str]:
    if not isinstance(arena, CompiledArena) or not len(findings.inputs):
        return []
    scaling = arena.scaling((-1, 1))[: len(arena.inputs)]
    sizes = np.abs(findings.inputs * scaling["gain"] + scaling["offset"]).max(axis=0)
    return [
        f"Input {port.name!r} reaches {size:.3g}. Scale it to about -1..1, or give its Port a range."
        for port, size in zip(arena.inputs, sizes.tolist(), strict=True)
        if size > LARGE_INPUT or 0 < size < SMALL_INPUT
    ]


def _rate(arena: Arena) -> float:
    """Steps a second with random networks, on all cores."""
    count, seconds, steps = 4, 0.0, 0
    arena.warm_up(random_networks(arena, 1))
    limit = time_limit(arena, STAGE_SECONDS) if isinstance(arena, CompiledArena) else nullcontext()
    with suppress(OutOfTime), limit:
        while seconds < TIMED_SECONDS and count <= 65536:
            networks = random_networks(arena, count)
            began = time.perf_counter()
            steps = int(arena.play(networks, evaluation_seeds(0, 2)).ticks.sum())
            seconds = time.perf_counter() - began
            count *= 2
    return steps / seconds if seconds else 0.0
