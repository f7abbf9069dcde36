"""Checking a compiled game: thoroughly for `evolve check`, and quickly before it is first trained on."""

import time
from contextlib import suppress

import numpy as np

from evolve.arenas.arena import Arena
from evolve.arenas.compiled.arena import CompiledArena
from evolve.arenas.compiled.faults import RuleError
from evolve.arenas.compiled.inspection import Findings, OutOfTime, drawing_fault, explore, play_by_hand, time_limit
from evolve.arenas.compiled.replay import CompiledReplay
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.backends.local.context import ExecutionContext
from evolve.compiled.cache import cache_folder
from evolve.compiled.fingerprint import fingerprint
from evolve.compiled.guards import Checks
from evolve.errors import InputError, log
from evolve.network.form import Networks
from evolve.seeds import evaluation_seeds

QUICK_SECONDS, FULL_SECONDS, TIMED_SECONDS = 1.0, 3.0, 0.5
STAGE_SECONDS = 3.0  # Past its own time, a stage of the inspection is given up after this long.
PATIENCE_SECONDS = 10.0  # `check` fails a rule that takes this long to return.
TOO_SLOW = "The game is too slow, or its episodes are too long, for every check to be made."
COMPARED_TICKS = 1000
LARGE_INPUT, SMALL_INPUT = 50.0, 0.005


def try_out(arena: CompiledArena) -> None:
    """Give a user's compiled game a quick trial, once for each version, for faults that training would not notice."""
    if arena.checks is Checks.NONE:
        return
    passed = cache_folder() / "checked" / fingerprint(arena.fingerprint, arena.option_values)
    with suppress(OSError):
        if passed.exists():
            return
    log.info("Giving this version of %s a quick trial.", arena.name)
    trial = CompiledArena(arena.game, arena.options, ExecutionContext(arena.context.threads, arena.context.check))
    faults = _inspect(trial, QUICK_SECONDS, thorough=False).faults
    if faults:
        raise InputError("\n  ".join([f"{arena.name} fails its check:", *faults]))
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


def inspect(arena: CompiledArena) -> Findings:
    strict = CompiledArena(arena.game, arena.options, arena.context, Checks.OVERFLOW)
    arena.oversight.patience = PATIENCE_SECONDS
    strict.oversight = arena.oversight
    findings = _inspect(strict, FULL_SECONDS, thorough=True)
    findings.notes.extend(_scale_notes(arena, findings))
    return findings


def _inspect(arena: CompiledArena, seconds: float, thorough: bool) -> Findings:
    """A thorough inspection also plays the baselines, draws the game, and trains on it for a moment."""
    players: list[str | None] = [None, *arena.baselines] if thorough else [None]
    for player in players:  # A typing error is the clearest report, so it comes first.
        arena.compiled(player)
    network = arena.random_networks(1)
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
    EpisodeStepper.prepare(arena.compiled())
    CompiledReplay.prepare(arena.compiled(), network)


def _compare_episodes(arena: CompiledArena, findings: Findings) -> None:
    networks, seeds = arena.random_networks(8), evaluation_seeds(0, 4)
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
    if not len(findings.inputs):
        return []
    scaling = arena.scaling((-1, 1))[: len(arena.inputs)]
    sizes = np.abs(findings.inputs * scaling["gain"] + scaling["offset"]).max(axis=0)
    return [
        f"Input {port.name!r} reaches {size:.3g}. Scale it to about -1..1, or give its Port a range."
        for port, size in zip(arena.inputs, sizes.tolist(), strict=True)
        if size > LARGE_INPUT or 0 < size < SMALL_INPUT
    ]


def measure_rate(arena: CompiledArena) -> float:
    """Steps a second with random networks, on all cores."""
    count, seconds, steps = 4, 0.0, 0
    arena.warm_up(arena.random_networks(1))
    limit = time_limit(arena, STAGE_SECONDS)
    with suppress(OutOfTime), limit:
        while seconds < TIMED_SECONDS and count <= 65536:
            networks = arena.random_networks(count)
            began = time.perf_counter()
            steps = int(arena.play(networks, evaluation_seeds(0, 2)).ticks.sum())
            seconds = time.perf_counter() - began
            count *= 2
    return steps / seconds if seconds else 0.0
