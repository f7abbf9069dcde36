"""A user's compiled rules are checked: a failure names its file, line and seed, and an endless loop can be stopped."""

import dataclasses
import runpy
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES

import evolve
from evolve.arenas.compiled import faults, inspection, scheduler
from evolve.arenas.compiled.arena import CompiledArena
from evolve.arenas.compiled.compiled_game import STEP
from evolve.arenas.compiled.faults import RuleError
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.champions.loading import open_game
from evolve.cli.authoring import new
from evolve.compiled import polling
from evolve.compiled.guards import Checks
from evolve.targets.installed import installed_games

SOURCE = FIXTURES / "faulty_game.py"
FAULTY = runpy.run_path(str(SOURCE))
BAD_SEED = FAULTY["BAD_SEED"]
SEEDS = np.arange(40)


def arena_with(fault, workers=1, checks=None, check=lambda: None, **options):
    game = FAULTY["GAME"]
    return CompiledArena(game, game.options(fault=fault, **options), ExecutionContext(Threads(workers), check), checks)


def place_of(fault):
    """The line of the fixture that is marked with the fault's name."""
    lines = SOURCE.read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"# {fault}")]
    return f'File "{SOURCE}", line {number}\n'


def assert_names(message, fault, words):
    assert words in message
    assert f"seed {BAD_SEED} " in message
    assert place_of(fault) in message


def play(arena):
    return arena.play(arena.random_networks(3), SEEDS)


def edit(path, old, replacement):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, replacement))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        *[(fault, "out of bounds") for fault in ("write", "negative", "column", "global", "option", "output", "flat")],
        *[(fault, "out of bounds") for fault in ("largest", "choose", "slide", "njit", "reset", "finish")],
        ("tuple", "out of range"),
        ("shapes", "different shapes"),
        ("ufunc", "different shapes"),
        ("slice", "cannot assign slice"),
        ("fancy", "out of bounds"),
        *[(fault, "ZeroDivisionError") for fault in ("floor", "modulo", "float", "helper", "before-index")],
        ("raise", "ValueError('no')"),
        ("seat", "state.seat is 2"),
        ("queries", "state.queries is -1"),
    ],
)
def test_a_fault_names_its_file_line_and_seed(fault, words):
    arena = arena_with(fault, workers=2)
    with pytest.raises(RuleError) as caught:
        play(arena)
    assert_names(str(caught.value), fault, words)
    good_seeds = SEEDS[SEEDS != BAD_SEED]
    assert (arena.play(arena.random_networks(3), good_seeds).ticks == arena.options.max_ticks).all()


def test_baselines_replays_and_consoles_are_checked_too():
    arena = arena_with("baseline")
    with pytest.raises(RuleError) as caught:
        arena.play("script", SEEDS)
    assert_names(str(caught.value), "baseline", "out of bounds")
    arena = arena_with("write")
    with pytest.raises(RuleError) as caught:
        arena.replay(arena.random_networks(2), BAD_SEED).advance(5)
    assert_names(str(caught.value), "write", "out of bounds")
    with pytest.raises(RuleError) as caught:
        EpisodeStepper(arena.compiled(), arena.game, BAD_SEED).do(STEP)
    assert_names(str(caught.value), "write", "out of bounds")


@pytest.mark.parametrize("fault", ["field", "item", "fraction", "product", "power"])
def test_overflow_is_a_fault_only_where_it_is_looked_for(fault):
    assert np.isfinite(play(arena_with(fault)).fitness).all()
    with pytest.raises(RuleError) as caught:
        play(arena_with(fault, checks=Checks.OVERFLOW))
    assert_names(str(caught.value), fault, "OverflowError")


def test_check_finds_an_overflow_that_only_a_good_player_reaches(monkeypatch):
    monkeypatch.setattr(inspection, "FULL_SECONDS", 60)  # It returns at the first fault.
    new("g")
    edit("g.py", "    caught: i32", "    caught: i32\n    streak: i32")
    edit("g.py", "    state.caught += 1\n", "    state.caught += 1\n    state.streak = 2 * state.streak + 1\n")
    with pytest.raises(evolve.InputError, match=r"(?s)does not fit in int32.*g\.py.*state\.streak = "):
        evolve.check("g.py")


class Stop(Exception):
    pass


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("fault", ["while", "range", "nested"])
def test_an_endless_loop_is_stopped_by_the_crew_and_named(fault, workers, monkeypatch, caplog):
    monkeypatch.setattr(faults, "STALLED_SECONDS", 0)
    monkeypatch.setattr(faults, "WARNING_SECONDS", 0.2)

    def check():
        if "has been in a loop" in caplog.text:
            raise Stop

    with pytest.raises(Stop):
        play(arena_with(fault, workers, check=check))
    assert_names(caplog.text, fault, "stopped in a loop")


def test_a_signal_handler_runs_inside_an_endless_loop():
    arena = arena_with("while")
    replay = arena.replay(arena.random_networks(1), BAD_SEED)
    replay.advance(0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            replay.advance(5)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_loop_fails_by_its_turns_and_not_by_the_clock(monkeypatch):
    monkeypatch.setattr(polling, "POLL_SECONDS", 0.001)
    monkeypatch.setattr(polling.shared, "max_turns", 2**24)
    slow = arena_with("slow", turns=2**24 - 100)
    assert np.array_equal(play(slow).fitness, play(arena_with("slow", checks=Checks.NONE, turns=2**24 - 100)).fitness)
    with pytest.raises(RuleError) as caught:
        play(arena_with("while"))
    assert_names(str(caught.value), "while", "endless after 16,777,216 turns")


def test_check_does_not_wait_for_an_endless_loop(monkeypatch):
    monkeypatch.setattr(inspection, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(evolve.InputError) as caught:
        evolve.check(str(SOURCE), {"options.fault": "nested"})
    assert_names(str(caught.value), "nested", "has not returned")


def test_only_our_own_games_go_unchecked():
    ours = open_game("xor")
    assert all(open_game(name).checks is Checks.NONE for name in installed_games())
    assert CompiledArena(dataclasses.replace(ours.game), ours.options).checks is Checks.SAFETY


@pytest.mark.parametrize("name", installed_games())
def test_checks_change_no_score(name):
    plain = open_game(name)
    checked = CompiledArena(plain.game, plain.options, checks=Checks.OVERFLOW)
    networks = plain.random_networks(20)
    assert np.array_equal(checked.play(networks, SEEDS[:2]).fitness, plain.play(networks, SEEDS[:2]).fitness)


def test_the_share_done_rises_while_a_population_plays(monkeypatch):
    monkeypatch.setattr(scheduler, "SLICE_SECONDS", 0)
    shares = []
    arena = arena_with("none", check=lambda: shares.append(arena.context.share_done))
    arena.play(arena.random_networks(10), SEEDS)
    assert shares == sorted(shares)
    assert (shares[0], arena.context.share_done) == (0, 1)
    assert len(set(shares)) > 5
