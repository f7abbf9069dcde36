"""A compiled game plays any table of solo matches, and refuses any other table."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import ODD, plan_of
from test_engine import SEEDS, WILD, evolved

from evolve.arenas import arena as base
from evolve.arenas.compiled import inspection
from evolve.arenas.matches import Matches
from evolve.errors import InputError


def ragged_table(random, networks, seats, seeds, size):
    """Solo matches in no order. Some networks play often, some never, and some matches are repeated."""
    chosen = random.choice(networks, size, p=random.dirichlet(np.full(networks, 0.5))).astype(np.int32)
    players = np.repeat(chosen[:, None], seats, axis=1)
    return Matches(players, seeds, random.integers(len(seeds), size=size, dtype=np.int32))


@cache
def played(target):
    """An arena with three threads, networks of many shapes, and their scores on every seed."""
    _, networks = evolved(target, neat=WILD, network={"recurrent": True})
    arena = plan_of(target, workers=3).arena
    return arena, networks, arena.play(networks, SEEDS, metrics=True)


@pytest.mark.parametrize("target", ["cartpole", "flappy", ODD])
@given(seed=st.integers(0, 2**32), size=st.integers(0, 400))
@example(seed=0, size=0)
@example(seed=0, size=1)
def test_a_shuffled_ragged_table_gives_the_results_of_play(target, seed, size):
    arena, networks, scores = played(target)
    random = np.random.default_rng(seed)
    columns = random.integers(len(SEEDS), size=7)
    table = ragged_table(random, networks.size, arena.seats, SEEDS[columns], size)
    results = arena.play_matches(networks, table, metrics=True)
    cells = table.players[:, 0], columns[table.seed_index]
    assert np.array_equal(results.rewards, np.repeat(scores.fitness[cells][:, None], arena.seats, axis=1))
    assert np.array_equal(results.ticks, scores.ticks[cells])
    assert np.array_equal(results.success, scores.success[cells])
    assert list(results.metrics) == list(arena.game.metrics)
    for name, values in results.metrics.items():
        assert np.array_equal(values, scores.metrics[name][cells])


def test_a_baseline_plays_a_table_as_network_zero():
    arena, _, _ = played("flappy")
    baseline = arena.baselines[0]
    table = ragged_table(np.random.default_rng(0), 1, arena.seats, SEEDS, 40)
    expected = arena.play(baseline, SEEDS).fitness[0, table.seed_index]
    assert np.array_equal(arena.play_matches(baseline, table).rewards[:, 0], expected)


@pytest.mark.parametrize(
    ("players", "seed_index", "words"),
    [
        ([[0, 0], [1, 2]], [0, 0], r"Match 1 seats the networks \[1, 2\].*same network in every seat"),
        ([[0, 0], [70, 70]], [0, 0], "Match 1 seats network 70"),
        ([[-1, -1]], [0], "Match 0 seats network -1"),
        ([[0, 0]], [5], "seed index 5"),
        ([[0, 0]], [-1], "seed index -1"),
        ([[0]], [0], r"shape \(1, 2\), not \(1, 1\)"),
        ([[0, 0]], [0, 0], r"shape \(2, 2\), not \(1, 2\)"),
    ],
)
def test_a_table_that_cannot_be_played_is_refused(players, seed_index, words):
    arena, networks, scores = played(ODD)
    table = Matches(np.array(players, np.int32), SEEDS, np.array(seed_index, np.int32))
    with pytest.raises(InputError, match=words):
        arena.play_matches(networks, table)
    assert np.array_equal(arena.play(networks, SEEDS).fitness, scores.fitness)


def test_a_rate_is_given_though_a_later_batch_runs_out_of_time(monkeypatch):
    arena = plan_of("cartpole", workers=1).arena
    batches = []
    play = arena.play

    def play_three_batches(networks, seeds):
        batches.append(networks.size)
        if networks.size > 16:
            raise inspection.OutOfTime
        return play(networks, seeds)

    monkeypatch.setattr(base, "TIMED_SECONDS", 1000)
    monkeypatch.setattr(arena, "play", play_three_batches)
    assert arena.measure_rate() > 0
    assert batches[-1] == 32
