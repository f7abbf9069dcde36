"""One long episode of pendulum, alone in the engine and in three scalar loops. All have the same fast math."""

import time

import numba
import numpy as np
from common import heading, machine, row
from evolve_games import pendulum
from numpy import float32 as f32

from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.champions.loading import open_game
from evolve.compiled.fastmath import clamp, cos, sin, tanh, wrap
from evolve.compiled.formula import fma
from evolve.game import new_state
from evolve.game.state import options_record
from evolve.network.dense import dense
from evolve.wording import amount

TICKS = 500_000
TRIES = 5


@numba.njit(error_model="numpy")
def scalar_same_score(network, states, settings):
    """The game's own rules and the network form, for tanh nodes. It plays the very episode that the engine does."""
    state = states[0]
    options = settings[0]
    scaling = network.scaling
    inputs = network.inputs
    nodes = network.nodes
    sources = network.sources
    parameters = network.parameters
    ports = np.zeros(len(scaling), np.float32)
    outputs = ports[inputs:]
    values = np.zeros(inputs + len(nodes), np.float32)
    pendulum.reset(state, options)
    for _ in range(options.max_ticks):
        pendulum.observe(state, options, ports)
        for port in range(inputs):
            scale = scaling[port]
            values[port] = clamp(fma(ports[port], scale.gain, scale.offset), scale.low, scale.high)
        edge = 0
        for node in range(len(nodes)):
            total = np.float32(0)
            while edge < nodes[node].end:
                total = fma(parameters[edge], values[sources[edge]], total)
                edge += 1
            values[inputs + node] = tanh(fma(total, nodes[node].response, parameters[len(sources) + node]))
        scale = scaling[inputs]
        outputs[0] = clamp(fma(values[-1], scale.gain, scale.offset), scale.low, scale.high)
        state.fitness += pendulum.step(state, options, outputs)
    return state.fitness


@numba.njit(fastmath={"contract"}, error_model="numpy", inline="always")
def swing(angle, spin, torque, sine):
    cost = angle * angle + f32(0.1) * spin * spin + f32(0.001) * torque * torque
    spin = clamp(spin + (f32(15) * sine + f32(3) * torque) * f32(0.05), -8, 8)
    return wrap(angle + spin * f32(0.05)), spin, cost


@numba.njit(fastmath={"contract"}, error_model="numpy")
def scalar_pendulum(first, second, ticks):
    """The game and one hidden layer written out by hand, with no scaling and with fused arithmetic."""
    angle = f32(1)
    spin = f32(0)
    total = 0.0
    for _ in range(ticks):
        x = cos(angle)
        y = sin(angle)
        z = spin * f32(0.125)
        torque = second[-1]
        for node in range(len(first)):
            torque += second[node] * tanh(first[node, 0] * x + first[node, 1] * y + first[node, 2] * z + first[node, 3])
        angle, spin, cost = swing(angle, spin, f32(2) * tanh(torque), y)
        total -= cost
    return total


@numba.njit(fastmath={"contract"}, error_model="numpy")
def scalar_any_network(ends, sources, parameters, ticks):
    """The same hand-written game, with a network whose shape is learned at run time."""
    angle = f32(1)
    spin = f32(0)
    total = 0.0
    values = np.zeros(3 + len(ends), np.float32)
    for _ in range(ticks):
        values[0] = cos(angle)
        values[1] = sin(angle)
        values[2] = spin * f32(0.125)
        edge = 0
        for node in range(len(ends)):
            weighted = parameters[len(sources) + node]
            while edge < ends[node]:
                weighted += parameters[edge] * values[sources[edge]]
                edge += 1
            values[3 + node] = tanh(weighted)
        angle, spin, cost = swing(angle, spin, f32(2) * values[-1], values[1])
        total -= cost
    return total


def rates(hidden):
    random = np.random.default_rng(0)
    seeds = np.zeros(1, np.int64)
    arena = open_game("pendulum", {"options.max_ticks": TICKS}, ExecutionContext(Threads(1)))
    template = dense(3, hidden, arena.scaling((-1, 1)), ("tanh", "tanh"), False)
    network = template.with_parameters(random.standard_normal((1, len(template.parameters)), np.float32))
    edges = network.nodes["end"].copy(), network.sources, network.parameters
    options = options_record(arena.options)
    loops = [
        lambda: arena.play(network, seeds).fitness[0, 0],
        lambda: scalar_same_score(network, np.array([new_state(pendulum.Pendulum, 0)]), options),
        lambda: scalar_any_network(*edges, TICKS),
    ]
    if len(hidden) == 1:
        weights = random.standard_normal((hidden[0], 4), np.float32), random.standard_normal(hidden[0] + 1, np.float32)
        loops.append(lambda: scalar_pendulum(*weights, TICKS))
    assert loops[0]() == loops[1]()
    return TICKS / np.min([[seconds(loop) for loop in loops] for _ in range(TRIES)], axis=0)


def seconds(loop):
    began = time.perf_counter()
    loop()
    return time.perf_counter() - began


print(machine(), "\n")
heading("hidden units", "the engine", "a loop with the same score", "a loop with the game inlined", "and the shape too")
for hidden in [], [2], [4], [8], [16], [64, 64]:
    row(" x ".join(map(str, hidden)) or 0, *[*map(amount, rates(hidden)), ""][:4])
