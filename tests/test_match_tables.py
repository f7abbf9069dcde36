"""Python games play any table of matches, here or on a cluster, and give the results of a whole generation."""

from pathlib import Path

import numpy as np
import pytest
from support import neat_text, plan_of

from evolve.arenas.matches import Matches, solo_matches
from evolve.backends.cluster.client import connected
from evolve.backends.cluster.shares import make_share, split_rows
from evolve.backends.hardware import Hardware
from evolve.training.remote import shipment_for

NETWORKS = 7
SEEDS = np.array([11, 5, 8, 3])
SCRIPT = """
import random

def eval_genome(genome, config):
    return genome.key + genome.nodes[0].bias + random.random()

def eval_genomes(genomes, config):
    for key, genome in genomes:
        genome.fitness = key + genome.nodes[0].bias

def roster(genomes, config):
    first = genomes[0][0]
    for _, genome in genomes:
        genome.fitness = int("".join(str(key - first + 1) for key, _ in genomes))
"""


def table(*pairs):
    """A table from pairs of a network and a seed's index."""
    players, seed_index = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
    return Matches(players[:, np.newaxis], SEEDS, seed_index)


# It leaves out networks 0 and 4 and seed 1, and has one match twice.
RAGGED = table((6, 3), (2, 0), (5, 2), (1, 3), (6, 0), (2, 0), (3, 2), (6, 2), (1, 0))


def open_plan(target):
    Path("script.py").write_text(SCRIPT)
    options = {"neat_config": neat_text()} if target.startswith("script.py") else {}
    return plan_of(target, options=options)


def assert_plays_any_table(arena, play_matches):
    networks = arena.random_networks(NETWORKS)
    expected = arena.play(networks, SEEDS)
    assert len(np.unique(expected.fitness)) > len(SEEDS)
    for matches in RAGGED, table(), table((4, 1)), solo_matches(NETWORKS, 1, SEEDS):
        results = play_matches(networks, matches)
        cells = (matches.players[:, 0], matches.seed_index)
        assert np.array_equal(results.rewards, expected.fitness[cells][:, np.newaxis])
        assert np.array_equal(results.ticks, expected.ticks[cells])
        assert np.array_equal(results.success, expected.success[cells])


@pytest.mark.parametrize("target", ["gym:Pendulum-v1", "script.py:eval_genome", "script.py:eval_genomes"])
def test_a_shuffled_ragged_table_gives_the_results_of_play(target):
    with open_plan(target).arena as arena:
        assert_plays_any_table(arena, arena.play_matches)


def test_a_whole_population_function_gets_each_seeds_networks_once_and_in_order():
    with open_plan("script.py:roster").arena as arena:
        rewards = arena.play_matches(arena.random_networks(NETWORKS), RAGGED).rewards
    rosters = {0: 126, 2: 134, 3: 16}  # Each digit is a network's index, counted from the first in the call.
    assert rewards[:, 0].tolist() == [rosters[seed] for seed in RAGGED.seed_index]


def test_a_cluster_gives_the_same_results_and_genome_ids():
    with connected("local", workers=2) as client:
        for target in "script.py:eval_genome", "pendulum":
            plan = open_plan(target)
            with plan.arena as arena, Hardware(cluster=client).engaged(arena, shipment_for(plan)):
                assert_plays_any_table(arena, arena.backend.play_matches)


def test_a_share_holds_only_the_networks_and_seeds_that_it_uses():
    networks = open_plan("gym:Pendulum-v1").arena.random_networks(NETWORKS)
    parameters = networks.parameters.reshape(NETWORKS, -1)
    shares = [make_share(networks, RAGGED, rows) for rows in split_rows(RAGGED, 3)]
    for share, used in zip(shares, [[1, 2], [2, 3, 5], [6]], strict=True):
        assert np.array_equal(share.networks.parameters, parameters[used].ravel())
    assert shares[0].matches.seeds.tolist() == SEEDS[[0, 3]].tolist()
