"""A game compiled to one function over a block of lanes.

The engine calls games through this one address, so it is compiled once for all of them, and a new game only has
to compile its own rules.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import Native, bound, kernel, rule
from evolve.compiled.pointers import address_of, call_address, copy_bytes
from evolve.compiled.random import substream
from evolve.compiled.vectors import LANES
from evolve.compiled.views import Layout, column, viewer
from evolve.engine.explain import explain
from evolve.errors import InputError
from evolve.game import Episode, Game, Options
from evolve.game.state import option_choices, options_record, state_dtype
from evolve.network.forward import compiled_forward
from evolve.network.tile import Rows, aligned

Bytes = NDArray[np.uint8]

RESET, OBSERVE, STEP, FINISH = range(4)

episode_at = viewer(Layout("Episode", state_dtype(Episode), LANES))

# The templates below are compiled with each of these names bound to the game's own.
state_at: Any = None
options_at: Any = None
reset: Any = None
observe: Any = None
step: Any = None
answer: Any = None
finish: Any = None
baseline: Any = None
ONE_QUERY = True


class Machine(NamedTuple):
    """What compiled code needs to run one game with one set of options."""

    forward: int
    rules: int
    baseline: int
    """The address of the scripted player that answers in a network's place, or 0."""
    options: Bytes
    fields: NDArray[np.int64]
    """The offset and size of each field of the state."""
    state_size: int
    inputs: int
    outputs: int
    seats: int


def _rules(task: int, block: int, settings: int, ports: int, inputs: int, outputs: int, begin: int, end: int) -> int:
    """Do `task` in lanes `begin` to `end`. After STEP, return how many of their episodes are over."""
    options, answers, ended = options_at(settings, 0), ports + inputs * LANES * 4, 0
    if task == OBSERVE:
        for lane in range(begin, end):
            observe(state_at(block, lane), options, column(ports, lane, inputs))
    elif task == STEP and ONE_QUERY:
        for lane in range(begin, end):
            state = state_at(block, lane)
            state.reward = step(state, options, column(answers, lane, outputs))
        for lane in range(begin, end):  # apart, because float64 would halve the width of the loop above
            ended += _end_tick(state_at(block, lane), options)
    elif task == STEP:
        for lane in range(begin, end):
            state = state_at(block, lane)
            answer(state, options, column(answers, lane, outputs))
            state.query += 1
            while state.query >= state.queries and not state.done:
                state.query = 0
                state.reward = step(state, options, column(answers, lane, outputs))
                ended += _end_tick(state, options)
    elif task == RESET:
        reset(state_at(block, begin), options)
    else:
        finish(state_at(block, begin), options)
    return ended


def _script(task: int, block: int, settings: int, ports: int, inputs: int, outputs: int, begin: int, end: int) -> int:
    for lane in range(begin, end):
        baseline(state_at(block, lane), options_at(settings, 0), column(ports + inputs * LANES * 4, lane, outputs))
    return 0


@rule
def _end_tick(state: Episode, options: Options) -> bool:
    state.fitness += state.reward
    state.tick += 1
    state.done |= state.tick >= options.max_ticks
    return state.done


@rule
def _no_answer(state: Episode, options: Options, outputs: Rows) -> None:
    """Stands in for a game's missing `answer`."""


@rule
def _no_finish(state: Episode, options: Options) -> None:
    """Stands in for a game's missing `finish`."""


def _bindings(game: Game[Any, Any]) -> dict[str, object]:
    rules = {"reset": game.reset, "observe": game.observe, "step": game.step}
    rules |= {"answer": game.answer or _no_answer, "finish": game.finish or _no_finish}
    return {**rules, "ONE_QUERY": game.answer is None}


def interpreted(
    game: Game[Any, Any], state: Any, options: Options, inputs: Rows, outputs: Rows
) -> Callable[[int], int]:
    """A function that does one task on one record, with the same rules run by Python."""
    views = {
        "state_at": lambda block, lane: state,
        "options_at": lambda settings, lane: options,
        "column": lambda address, lane, length: outputs if address else inputs,
    }
    rules = bound(_rules, **_bindings(game), **views)
    return lambda task: int(rules(task, 0, 0, 0, len(inputs), len(outputs), 0, 1))


def layouts(game: Game[Any, Any], options: Options, width: int) -> tuple[Layout, Layout]:
    """Those of a block of `width` states, and of the options."""
    constants = Layout("options", options_record(options).dtype, 1, option_choices(options), constant=True)
    return Layout("state", state_dtype(game.state), width), constants


def ticking_rules(game: Game[Any, Any], state: Layout, options: Layout) -> Any:
    """The function that the CPU compiles, less RESET, for another device to compile."""
    return bound(_rules, **_bindings(game) | {"reset": _no_finish}, state_at=viewer(state), options_at=viewer(options))


@cache
def _compile(template: Any, state: Layout, options: Layout, bindings: tuple[tuple[str, object], ...]) -> Native:
    return Native(template, state_at=viewer(state), options_at=viewer(options), **dict(bindings))


def build_machine(game: Game[Any, Any], options: Options, inputs: int, outputs: int, player: str | None) -> Machine:
    """Compile `game`, or load it from the cache. `player` names the baseline that plays it, if any."""
    dtype, record, views = state_dtype(game.state), options_record(options), layouts(game, options, LANES)
    try:
        rules = _compile(_rules, *views, tuple(_bindings(game).items())).address
        script = _compile(_script, *views, (("baseline", game.baselines[player]),)).address if player else 0
    except Exception as error:
        raise InputError(f"{game.name} does not compile:\n  {explain(error, game)}") from None
    fields = np.array([(field[1], field[0].itemsize) for field in (dtype.fields or {}).values()], np.int64)
    sizes = dtype.itemsize, inputs, outputs, len(game.seats)
    return Machine(compiled_forward().address, rules, script, record.view(np.uint8), fields, *sizes)


def make_block(machine: Machine) -> Bytes:
    """Room for the states of one tile."""
    return aligned(machine.state_size * LANES, np.uint8).view(np.uint8)


@rule
def run(machine: Machine, address: int, task: int, block: Bytes, ports: Rows, begin: int, end: int) -> int:
    """Call the game's rules or its baseline."""
    buffers = address_of(block), address_of(machine.options), address_of(ports)
    return int(call_address(address, (task, *buffers, machine.inputs, machine.outputs, begin, end)))


@rule
def _copy(machine: Machine, target: tuple[int, int, int], source: tuple[int, int, int]) -> None:
    """Copy a state between two places, each given as (address of a block, its width, a lane)."""
    for field in range(len(machine.fields)):
        offset, size = machine.fields[field, 0], machine.fields[field, 1]
        to, start = target[0] + offset * target[1] + size * target[2], source[0] + offset * source[1] + size * source[2]
        if size == 4:  # a constant size compiles to one move
            copy_bytes(to, start, 4)
        elif size == 8:
            copy_bytes(to, start, 8)
        elif size == 1:
            copy_bytes(to, start, 1)
        else:
            copy_bytes(to, start, size)


@rule
def load_state(machine: Machine, block: Bytes, lane: int, records: Bytes, index: int) -> None:
    """Copy a record into a lane."""
    _copy(machine, (address_of(block), LANES, lane), (address_of(records) + index * machine.state_size, 1, 0))


@rule
def save_state(machine: Machine, block: Bytes, lane: int, records: Bytes, index: int) -> None:
    """Copy a lane out to a record."""
    _copy(machine, (address_of(records) + index * machine.state_size, 1, 0), (address_of(block), LANES, lane))


@rule
def move_state(machine: Machine, block: Bytes, source: int, target: int) -> None:
    """Copy one lane to another."""
    _copy(machine, (address_of(block), LANES, target), (address_of(block), LANES, source))


@kernel
def _reset(machine: Machine, block: Bytes, ports: Rows, seeds: NDArray[np.int64], records: Bytes) -> None:
    for index in range(len(seeds)):
        load_state(machine, block, 0, records, index)
        state = episode_at(address_of(block), 0)
        state.seed, state.rng, state.queries = seeds[index], substream(seeds[index], 0), 1
        run(machine, machine.rules, RESET, block, ports, 0, 1)
        save_state(machine, block, 0, records, index)


NO_PORTS = np.zeros((0, LANES), np.float32)


def start_states(machine: Machine, block: Bytes, seeds: NDArray[np.int64]) -> Bytes:
    """The record that each seed starts from. `block` is scratch space."""
    records = np.zeros(len(seeds) * machine.state_size, np.uint8)
    _reset(machine, block, NO_PORTS, seeds, records)
    return records
