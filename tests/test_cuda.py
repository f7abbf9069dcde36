"""The GPU backend. `on_a_device` runs in numba's simulator, which needs a process of its own, and on a real GPU."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, ODD, cli, outcome
from test_checked_rules import BAD_SEED, arena_with, assert_names
from test_engine import SEEDS, WILD, evolved
from test_matches import ragged_table

import evolve
from evolve.arenas.matches import solo_matches, solo_scores
from evolve.backends.cuda import presence
from evolve.champions.loading import arena_for
from evolve.cli.authoring import new
from evolve.targets.installed import installed_games

pytest.importorskip("numba_cuda")
from numba import cuda

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
on_a_device = pytest.mark.skipif(not cuda.is_available(), reason="needs a GPU, or the simulator")
with_no_device = pytest.mark.skipif(cuda.is_available(), reason="there is a device")


def backend_of(arena):
    from evolve.backends.cuda.backend import CudaBackend

    return CudaBackend(arena)


def scores_on(gpu, networks, seeds):
    results = gpu.play_matches(networks, solo_matches(networks.size, gpu.arena.seats, seeds))
    return solo_scores(results, networks.size, len(seeds))


def assert_alike(scores, expected):
    """Every episode must agree. They are short, so that a difference in rounding has no time to grow."""
    assert np.array_equal(scores.ticks, expected.ticks)
    assert np.array_equal(scores.success, expected.success)
    np.testing.assert_allclose(scores.fitness, expected.fitness, rtol=1e-4, atol=1e-4)


@on_a_device
@pytest.mark.parametrize("game", installed_games())
def test_every_game_plays_as_on_the_cpu(game):
    arena, networks = evolved(
        game,
        0,
        algorithm="mutation",
        network={"hidden": [2]},
        options={"max_ticks": 4 if game in ("battleship", "xor") else 12},
    )
    networks = networks.part(0, 2 if SIMULATED else 70)
    assert_alike(scores_on(backend_of(arena), networks, SEEDS[:2]), arena.play(networks, SEEDS[:2]))


@on_a_device
@pytest.mark.parametrize("breeding", [{"neat": WILD}, {"algorithm": "es", "network.hidden": [3]}])
def test_chunks_launches_and_global_memory_change_nothing(breeding, monkeypatch):
    from evolve.backends.cuda import backend, memory

    arena, networks = evolved(ODD, 8, **breeding | {"network.recurrent": True})
    networks, seeds, gpu = networks.part(20, 34), SEEDS[:3], backend_of(arena)
    whole = scores_on(gpu, networks, seeds)
    assert len(np.unique(whole.fitness)) > 5
    assert_alike(whole, arena.play(networks, seeds))
    monkeypatch.setattr(memory, "SHARED_BYTES", 0)
    monkeypatch.setattr(backend, "LAUNCH_SECONDS", 0)
    monkeypatch.setattr(backend, "LEAST_BUDGET", 3)
    gpu.room = int(1.4 * memory.block_layout(arena.compiled(), networks, np.array([3])).global_bytes)
    gpu.budget = 3
    chunks = []
    monkeypatch.setattr(gpu, "_arguments", lambda *chunk, real=gpu._arguments: chunks.append(chunk) or real(*chunk))
    assert np.array_equal(scores_on(gpu, networks, seeds).fitness, whole.fitness)
    assert len(chunks) > 2
    assert arena.context.share_done == 1


@on_a_device
@pytest.mark.parametrize("blocks_of_room", [100, 2])
def test_a_ragged_table_plays_as_on_the_cpu(blocks_of_room):
    from evolve.backends.cuda.memory import block_layout

    arena, networks = evolved(ODD, 8, neat=WILD, network={"recurrent": True})
    networks = networks.part(10, 40)
    table = ragged_table(np.random.default_rng(0), networks.size, arena.seats, SEEDS, 45)
    gpu = backend_of(arena)
    gpu.room = int(blocks_of_room * block_layout(arena.compiled(), networks, np.array([1])).global_bytes)
    results = gpu.play_matches(networks, table)
    expected = arena.play_matches(networks, table)
    assert np.array_equal(results.ticks, expected.ticks)
    np.testing.assert_allclose(results.rewards, expected.rewards, rtol=1e-4, atol=1e-4)


@on_a_device
def test_an_empty_table_is_played_and_a_mixed_match_is_refused():
    arena, networks = evolved(ODD, 0)
    gpu = backend_of(arena)
    assert gpu.play_matches(networks, solo_matches(networks.size, 2, SEEDS[:0])).rewards.shape == (0, 2)
    table = ragged_table(np.random.default_rng(0), networks.size, 2, SEEDS, 3)
    table.players[1] = 4, 5
    with pytest.raises(evolve.InputError, match="same network in every seat"):
        gpu.play_matches(networks, table)


@on_a_device
@pytest.mark.parametrize(
    ("game", "algorithm"), [("pendulum", "neat"), ("pendulum", "mutation"), ("pendulum", "es"), ("xor", "cma")]
)
def test_a_run_repeats_moves_between_devices_and_records_the_cpus_scores(game, algorithm):
    settings = {"population": 6, "episodes": 2, "options.max_ticks": 4, "network.hidden": [2]}
    for name in "ab":
        run = evolve.train(game, name, algorithm=algorithm, seed=1, generations=2, settings=settings, device="cuda")
    assert outcome("a") == outcome("b")
    champion = run.champion()
    replayed = arena_for(champion).play(champion.network, np.array(champion.info.seeds))
    assert replayed.fitness[0].tolist() == list(champion.info.scores)
    evolve.resume(run, generations=3)
    assert evolve.resume(run, generations=4, device="cuda").summary()["generations"] == 4


@on_a_device
@pytest.mark.parametrize("fault", ["raise", "write", "largest", "floor", "seat"])
def test_a_rule_that_fails_on_the_device_is_traced_to_its_line(fault, monkeypatch):
    from evolve.backends.cuda import backend as backend

    monkeypatch.setattr(backend, "LAUNCH_SECONDS", 0)
    monkeypatch.setattr(backend, "LEAST_BUDGET", 2)  # Other episodes of the block go on for more launches.
    arena = arena_with(fault)
    gpu = backend_of(arena)
    gpu.budget = 2
    with pytest.raises(evolve.EvolveError) as caught:
        scores_on(gpu, arena.random_networks(2), np.array([1, BAD_SEED]))
    assert_names(str(caught.value), fault, "")


@with_no_device
def test_the_tests_above_pass_in_the_simulator():
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", __file__]
    done = subprocess.run(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
    assert f"{len(installed_games()) + 14} passed" in done.stdout


@with_no_device
def test_kernels_compile_to_a_gpus_machine_code():
    """A store that is always out of bounds is left out of a user's kernel, whose thread ends at the check."""
    new("g")
    source = Path("g.py").read_text()
    for name, index in ("inside", 1), ("outside", 2):
        store = f"    inputs[{index}] = 1234.5\n"
        Path(f"{name}.py").write_text(source.replace("state.ball_y) / SIZE\n", f"state.ball_y) / SIZE\n{store}", 1))
    command = [sys.executable, FIXTURES / "compile_for_gpu.py", "survive-line", "inside.py", "outside.py"]
    assert int(subprocess.run(command, capture_output=True, check=True).stdout.split()[1]) > 10_000
    marker = np.float32(1234.5).view(np.uint32)
    for number, is_stored in (1, True), (2, False):
        assert bool(re.search(f"{marker}|{marker:X}", Path(f"kernel-{number}.ptx").read_text())) == is_stored


@with_no_device
def test_what_is_missing_is_named_in_one_line_before_a_run_is_made(monkeypatch):
    (line,) = cli("train", "xor", "--device", "cuda", "--run", "a", status=1).stderr.splitlines()
    assert "nvidia-smi" in line
    with pytest.raises(evolve.InputError, match="Only compiled games"):
        evolve.train("gym:CartPole-v1", "a", device="cuda")
    monkeypatch.delattr(np, "row_stack")
    with pytest.raises(evolve.EvolveError, match=r"numpy<2\.5"):
        evolve.train("xor", "a", device="cuda")
    monkeypatch.setattr(presence, "find_spec", lambda name: None)
    with pytest.raises(evolve.EvolveError, match=r"\.\[cuda\]"):
        evolve.train("xor", "a", device="cuda")
    assert not Path("a").exists()
