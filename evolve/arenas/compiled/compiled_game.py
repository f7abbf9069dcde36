"""A game compiled to one function over a block of lanes.

The engine calls games through this one address, so it is compiled once for all of them, and a new game only has
to compile its own rules.
"""

from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.compile_errors import explain
from evolve.arenas.compiled.faults import STATUS_BYTES, BadField, Supervisor, functions_at
from evolve.compiled.fingerprint import survey
from evolve.compiled.guards import LIBRARY_FOLDERS, Checks
from evolve.compiled.jit import Native, bound, kernel, rule, warn_if_slow_processor
from evolve.compiled.pointers import address_of, call_address, copy_bytes
from evolve.compiled.random import substream
from evolve.compiled.vectors import LANES
from evolve.compiled.views import Layout, column, viewer
from evolve.errors import InputError
from evolve.game import Episode, Game, Options
from evolve.game.state import option_choices, options_record, state_dtype
from evolve.network.forward import compiled_forward
from evolve.network.tile import Rows, aligned

Bytes = NDArray[np.uint8]

RESET, OBSERVE, STEP, FINISH = range(4)
MAX_QUERIES = 1_000_000
QUERIES_DEMAND = f"it must be from 0 to {MAX_QUERIES:,}"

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
CHECKED = False
WRITES_TURN = False
INPUTS = OUTPUTS = SEATS = 0  # Checked code has these as constants, so that most checks are settled as it compiles.


class CompiledGame(NamedTuple):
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
    if CHECKED:
        inputs = INPUTS
        outputs = OUTPUTS
    options = options_at(settings, 0)
    answers = ports + inputs * LANES * 4
    ended = 0
    if task == OBSERVE:
        for lane in range(begin, end):
            observe(state_at(block, lane), options, column(ports, lane, inputs))
        if CHECKED and WRITES_TURN:
            for lane in range(begin, end):
                _check_turn(state_at(block, lane), SEATS, ONE_QUERY)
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
                if CHECKED:
                    _check_queries(state, ONE_QUERY)
    elif task == RESET:
        reset(state_at(block, begin), options)
    else:
        finish(state_at(block, begin), options)
    return ended


def _script(task: int, block: int, settings: int, ports: int, inputs: int, outputs: int, begin: int, end: int) -> int:
    for lane in range(begin, end):
        baseline(state_at(block, lane), options_at(settings, 0), column(ports + inputs * LANES * 4, lane, outputs))
        if CHECKED:
            _check_turn(state_at(block, lane), SEATS, ONE_QUERY)
    return 0


@rule
def _check_turn(state: Episode, seats: int, one_query: bool) -> None:
    """The engine finds a seat's memory by `state.seat`, with no check of its own."""
    if not 0 <= state.seat < seats:
        raise BadField("seat", "it must be the index of one of the game's seats")
    _check_queries(state, one_query)


@rule
def _check_queries(state: Episode, one_query: bool) -> None:
    if one_query and state.queries != 1:
        raise BadField("queries", "it must stay 1 in a game that has no `answer`")
    if not 0 <= state.queries <= MAX_QUERIES:
        raise BadField("queries", QUERIES_DEMAND)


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


class Build(NamedTuple):
    """All that a game's compiled form depends on."""

    game: Game[Any, Any]
    options: Options
    inputs: int
    outputs: int
    checks: Checks


def _rules_of(game: Game[Any, Any]) -> dict[str, object]:
    rules = {"reset": game.reset, "observe": game.observe, "step": game.step}
    return rules | {"answer": game.answer or _no_answer, "finish": game.finish or _no_finish}


def _own_functions(*rules: object) -> tuple[CodeType, ...]:
    return tuple(code for code in survey(*rules).functions if not code.co_filename.startswith(LIBRARY_FOLDERS))


def _constants(build: Build) -> dict[str, object]:
    game = build.game
    constants: dict[str, object] = {"ONE_QUERY": game.answer is None}
    if build.checks is Checks.NONE:
        return constants
    names = {name for code in _own_functions(_rules_of(game)) for name in code.co_names}
    constants["WRITES_TURN"] = bool(names & {"seat", "queries", "setattr"})
    return constants | {"CHECKED": True, "INPUTS": build.inputs, "OUTPUTS": build.outputs, "SEATS": len(game.seats)}


def interpreted(build: Build, state: Any, inputs: Rows, outputs: Rows) -> Callable[[int], int]:
    """A function that does one task on one record, with the same rules run by Python."""
    views = {
        "state_at": lambda block, lane: state,
        "options_at": lambda settings, lane: build.options,
        "column": lambda address, lane, length: outputs if address else inputs,
    }
    constants = {"ONE_QUERY": build.game.answer is None, "SEATS": len(build.game.seats), "WRITES_TURN": True}
    sizes = {"INPUTS": len(inputs), "OUTPUTS": len(outputs)}
    rules = bound(_rules, **_rules_of(build.game), **constants, **sizes, **views, CHECKED=True)
    return lambda task: int(rules(task, 0, 0, 0, len(inputs), len(outputs), 0, 1))


def layouts(game: Game[Any, Any], options: Options, width: int) -> tuple[Layout, Layout]:
    """Those of a block of `width` states, and of the options."""
    constants = Layout("options", options_record(options).dtype, 1, option_choices(options), constant=True)
    return Layout("state", state_dtype(game.state), width), constants


def ticking_rules(build: Build) -> Any:
    """The function that the CPU compiles, less RESET, for another device to compile. It takes plain records."""
    state, options = layouts(build.game, build.options, 1)
    rules = _rules_of(build.game) | {"reset": _no_finish}
    return bound(_rules, **rules, **_constants(build), state_at=viewer(state), options_at=viewer(options))


@cache
def _compile(
    template: Any, checks: Checks, state: Layout, options: Layout, bindings: tuple[tuple[str, object], ...]
) -> Native:
    native = Native(template, checks, state_at=viewer(state), options_at=viewer(options), **dict(bindings))
    if checks is not Checks.NONE:
        functions_at[native.address] = _own_functions(bindings)
    return native


def compile_game(build: Build, player: str | None) -> CompiledGame:
    """Compile a game, or load it from the cache. `player` names the baseline that plays it, if any."""
    warn_if_slow_processor()
    game = build.game
    dtype = state_dtype(game.state)
    record = options_record(build.options)
    views = layouts(game, build.options, LANES)

    def address(template: Any, rules: dict[str, object]) -> int:
        return _compile(template, build.checks, *views, tuple((rules | _constants(build)).items())).address

    try:
        rules = address(_rules, _rules_of(game))
        script = address(_script, {"baseline": game.baselines[player]}) if player else 0
    except Exception as error:
        raise InputError(f"{game.name} does not compile:\n  {explain(error, game)}") from None
    fields = np.array([(field[1], field[0].itemsize) for field in (dtype.fields or {}).values()], np.int64)
    sizes = dtype.itemsize, build.inputs, build.outputs, len(game.seats)
    return CompiledGame(compiled_forward().address, rules, script, record.view(np.uint8), fields, *sizes)


def make_block(compiled: CompiledGame) -> Bytes:
    """Room for the states of one tile, and for the status of each."""
    return aligned(compiled.state_size * LANES + STATUS_BYTES, np.uint8).view(np.uint8)


@rule
def run(compiled: CompiledGame, address: int, task: int, block: Bytes, ports: Rows, begin: int, end: int) -> int:
    """Call the game's rules or its baseline."""
    buffers = address_of(block), address_of(compiled.options), address_of(ports)
    return int(call_address(address, (task, *buffers, compiled.inputs, compiled.outputs, begin, end)))


@rule
def _copy(compiled: CompiledGame, target: tuple[int, int, int], source: tuple[int, int, int]) -> None:
    """Copy a state between two places, each given as (address of a block, its width, a lane)."""
    for field in range(len(compiled.fields)):
        offset, size = compiled.fields[field, 0], compiled.fields[field, 1]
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
def load_state(compiled: CompiledGame, block: Bytes, lane: int, records: Bytes, index: int) -> None:
    """Copy a record into a lane."""
    _copy(compiled, (address_of(block), LANES, lane), (address_of(records) + index * compiled.state_size, 1, 0))


@rule
def save_state(compiled: CompiledGame, block: Bytes, lane: int, records: Bytes, index: int) -> None:
    """Copy a lane out to a record."""
    _copy(compiled, (address_of(records) + index * compiled.state_size, 1, 0), (address_of(block), LANES, lane))


@rule
def move_state(compiled: CompiledGame, block: Bytes, source: int, target: int) -> None:
    """Copy one lane to another."""
    _copy(compiled, (address_of(block), LANES, target), (address_of(block), LANES, source))


@kernel
def _reset(compiled: CompiledGame, block: Bytes, ports: Rows, seeds: NDArray[np.int64], records: Bytes) -> None:
    for index in range(len(seeds)):
        load_state(compiled, block, 0, records, index)
        state = episode_at(address_of(block), 0)
        state.seed, state.rng, state.queries = seeds[index], substream(seeds[index], 0), 1
        run(compiled, compiled.rules, RESET, block, ports, 0, 1)
        save_state(compiled, block, 0, records, index)


NO_PORTS = np.zeros((0, LANES), np.float32)


def start_states(
    compiled: CompiledGame, block: Bytes, seeds: NDArray[np.int64], supervisor: Supervisor | None = None
) -> Bytes:
    """The record that each seed starts from. `block` is scratch space, and is the one that `supervisor` watches."""
    records = np.zeros(len(seeds) * compiled.state_size, np.uint8)
    (supervisor or Supervisor(compiled, block)).call(_reset, compiled, block, NO_PORTS, seeds, records)
    return records
