"""The lock-step and replay kernels run a policy that is not a tile, through the interface alone."""

from typing import NamedTuple

import numpy as np
from support import ODD, plan_of

from evolve.arenas.compiled import replay, scheduler
from evolve.compiled.jit import kernel, rule
from evolve.compiled.vectors import LANES
from evolve.network import policy_interface
from evolve.network.dense import dense
from evolve.network.policy_interface import Implementation

INPUTS = 2
SEEDS = np.arange(4)


class Adder(NamedTuple):
    """Its one output is its last one plus the network's bias. It never looks at the inputs."""

    ports: np.ndarray
    bias: np.ndarray
    total: np.ndarray
    memory: np.ndarray
    swaps: np.ndarray
    """How many were refused, and how many were made."""


def make_adders(networks, seats, previous):
    def rows(*count):
        return np.zeros((*count, LANES), np.float32)

    return [Adder(rows(INPUTS + 1), rows(), rows(), rows(seats), np.zeros(2, np.int64)) for _ in previous]


@rule
def bias_of(networks, index):
    span = networks.spans[index]
    return networks.parameters[span.parameter + span.edges]


def load_lanes(adder, networks, indices, count):
    for lane in range(count):
        adder.bias[lane] = bias_of(networks, indices[lane])


def swap_network(adder, networks, index, lane):
    fits = index % 5 != 0
    adder.bias[lane] = bias_of(networks, index) if fits else np.nan
    adder.swaps[1 if fits else 0] += 1
    return fits


def move_lane(adder, source, target):
    adder.bias[target] = adder.bias[source]
    adder.total[target] = adder.total[source]
    for seat in range(len(adder.memory)):
        adder.memory[seat, target] = adder.memory[seat, source]


def clear_memory(adder, lane):
    adder.total[lane] = 0
    for seat in range(len(adder.memory)):
        adder.memory[seat, lane] = 0


def recall(adder, lane, seat):
    adder.total[lane] = adder.memory[seat, lane]


def remember(adder, lane, seat):
    adder.memory[seat, lane] = adder.total[lane]


def forward(adder, spilled, count):
    for lane in range(count):
        adder.total[lane] += adder.bias[lane]
        adder.ports[INPUTS, lane] = adder.total[lane]


def copy_values(adder, lane, values):
    for port in range(INPUTS):
        values[port] = adder.ports[port, lane]
    values[INPUTS] = adder.total[lane]


ADDER = Implementation(load_lanes, swap_network, move_lane, clear_memory, recall, remember, forward, copy_values)


def adding_networks(arena, count):
    """Networks that a tile runs to the same effect: one node, which reads only its own last value."""
    template = dense(INPUTS, [], arena.scaling(None), ("identity", "identity"), recurrent=True)
    parameters = np.array([[0, 0, 1, bias] for bias in np.linspace(-1, 1, count)], np.float32)
    return template.with_parameters(parameters)


def outcomes(arena, networks):
    watched = arena.replay(networks.single(3), seed=1)
    watched.advance(2)
    values = [query.values.tolist() for query in watched.queries]
    together = arena.replay(networks, seed=1)
    together.advance(arena.options.max_ticks)
    return arena.play(networks, SEEDS).fitness.tolist(), together.states.fitness.tolist(), values


def test_a_second_policy_plays_and_replays_as_a_tile_does(monkeypatch):
    arena = plan_of(ODD, workers=1).arena
    networks = adding_networks(arena, 50)
    with_tiles = outcomes(arena, networks)
    assert len(np.unique(with_tiles[0])) > 50
    assert with_tiles[2]

    adders = []

    def make_and_keep(networks, seats, previous):
        adders.extend(make_adders(networks, seats, previous))
        return adders[-len(previous) :]

    monkeypatch.setitem(policy_interface.IMPLEMENTATIONS, Adder, ADDER)
    for module in scheduler, replay:
        monkeypatch.setattr(module, "make_policies", make_and_keep)
    # A kernel's name in the cache is fixed at its first use, so only new copies of them take the adder into account.
    for module, name in (scheduler, "play"), (replay, "_advance"), (replay, "pack_lanes"):
        monkeypatch.setattr(module, name, kernel(getattr(module, name).__wrapped__))

    assert outcomes(arena, networks) == with_tiles
    assert sum(adder.swaps for adder in adders).all()
