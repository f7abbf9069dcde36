"""One long episode of pendulum, alone in the engine and in three scalar loops. All have the same fast math."""

import time

import numba
import numpy as np
from common import heading, machine, row
from evolve_games import pendulum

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
INPUTS = 3
COLUMNS = "the engine", "a loop with the same score", "a loop with the game inlined", "and the shape too"

F = np.float32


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
            total = F(0)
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
    """One tick of the pendulum, written by hand. Return its new angle and spin, and the tick's cost."""
    cost = angle * angle + F(0.1) * spin * spin + F(0.001) * torque * torque
    spin = clamp(spin + (F(15) * sine + F(3) * torque) * F(0.05), -8, 8)
    return wrap(angle + spin * F(0.05)), spin, cost


@numba.njit(fastmath={"contract"}, error_model="numpy")
def scalar_pendulum(hidden, output, ticks):
    """The game and one hidden layer written out by hand, with no scaling and with fused arithmetic.

    Each row of `hidden`, like `output`, is a node's weights and then its bias.
    """
    angle = F(1)
    spin = F(0)
    total = 0.0
    for _ in range(ticks):
        cosine = cos(angle)
        sine = sin(angle)
        speed = spin * F(0.125)
        torque = output[-1]
        for node in range(len(hidden)):
            weighted = hidden[node, 0] * cosine + hidden[node, 1] * sine + hidden[node, 2] * speed + hidden[node, 3]
            torque += output[node] * tanh(weighted)
        angle, spin, cost = swing(angle, spin, F(2) * tanh(torque), sine)
        total -= cost
    return total


@numba.njit(fastmath={"contract"}, error_model="numpy")
def scalar_any_network(ends, sources, parameters, ticks):
    """The same hand-written game, with a network whose shape is learned at run time."""
    angle = F(1)
    spin = F(0)
    total = 0.0
    values = np.zeros(INPUTS + len(ends), np.float32)
    for _ in range(ticks):
        values[0] = cos(angle)
        values[1] = sin(angle)
        values[2] = spin * F(0.125)
        edge = 0
        for node in range(len(ends)):
            weighted = parameters[len(sources) + node]
            while edge < ends[node]:
                weighted += parameters[edge] * values[sources[edge]]
                edge += 1
            values[INPUTS + node] = tanh(weighted)
        angle, spin, cost = swing(angle, spin, F(2) * values[-1], values[1])
        total -= cost
    return total


def rates(hidden):
    """Steps a second for each of COLUMNS, with these hidden layers. The last is timed only with exactly one."""
    random = np.random.default_rng(0)
    seeds = np.zeros(1, np.int64)
    arena = open_game("pendulum", {"options.max_ticks": TICKS}, ExecutionContext(Threads(1)))
    options = options_record(arena.options)
    template = dense(INPUTS, hidden, arena.scaling((-1, 1)), ("tanh", "tanh"), recurrent=False)
    network = template.with_parameters(random.standard_normal((1, len(template.parameters)), np.float32))
    ends = network.nodes["end"].copy()

    def engine():
        return arena.play(network, seeds).fitness[0, 0]

    def same_score():
        return scalar_same_score(network, np.array([new_state(pendulum.Pendulum, 0)]), options)

    assert engine() == same_score()
    loops = [engine, same_score, lambda: scalar_any_network(ends, network.sources, network.parameters, TICKS)]
    if len(hidden) == 1:
        hidden_layer = random.standard_normal((hidden[0], INPUTS + 1), np.float32)
        output_layer = random.standard_normal(hidden[0] + 1, np.float32)
        loops.append(lambda: scalar_pendulum(hidden_layer, output_layer, TICKS))
    timings = [[seconds(loop) for loop in loops] for _ in range(TRIES)]
    return TICKS / np.min(timings, axis=0)


def seconds(loop):
    began = time.perf_counter()
    loop()
    return time.perf_counter() - began


print(machine(), "\n")
heading("hidden units", *COLUMNS)
for hidden in [], [2], [4], [8], [16], [64, 64]:
    cells = [amount(rate) for rate in rates(hidden)]
    blanks = [""] * (len(COLUMNS) - len(cells))
    row(" x ".join(map(str, hidden)) or 0, *cells, *blanks)
