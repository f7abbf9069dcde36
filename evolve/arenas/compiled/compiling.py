"""Compiling a game's rules to one function over a block of lanes.

The kernels call every game through the address of that function. So they are compiled once for all games, and a new
game only has to compile its own rules.
"""

from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from evolve.arenas.compiled.compile_errors import explain
from evolve.arenas.compiled.compiled_game import FIELD, OBSERVE, RESET, STEP, CompiledGame
from evolve.arenas.compiled.faults import BadField, functions_at
from evolve.compiled.fingerprint import survey
from evolve.compiled.guards import LIBRARY_FOLDERS, Checks
from evolve.compiled.jit import Native, bound, rule, warn_if_slow_processor
from evolve.compiled.vectors import LANES
from evolve.compiled.views import Layout, column, viewer
from evolve.errors import InputError
from evolve.game import Episode, Game, Options
from evolve.game.state import option_choices, options_record, state_dtype
from evolve.network.tile import Rows

PORT_BYTES = 4 * LANES
"""The size of one port's row, which has a float32 for each lane."""
MAX_QUERIES = 1_000_000
QUERIES_DEMAND = f"it must be from 0 to {MAX_QUERIES:,}"

# The two templates below are compiled with each of these names bound to the game's own.
state_at: Any = None
options_at: Any = None
reset: Any = None
observe: Any = None
step: Any = None
answer: Any = None
finish: Any = None
baseline: Any = None
ONE_QUERY = True
"""Whether the game asks one query a tick, and so has no `answer`."""
CHECKED = False
WRITES_TURN = False
"""Whether the rules may assign `state.seat` or `state.queries`."""
# Checked code has these sizes as constants, so that most checks are settled as it compiles.
INPUTS = 0
OUTPUTS = 0
SEATS = 0


def _rules(task: int, block: int, settings: int, ports: int, inputs: int, outputs: int, begin: int, end: int) -> int:
    """Do `task` in lanes `begin` to `end`. After STEP, return how many of their episodes are over.

    `block`, `settings` and `ports` are the addresses of the states, the options and the ports. `inputs` and `outputs`
    are the numbers of ports. RESET and FINISH are done in lane `begin` only.
    """
    if CHECKED:
        inputs = INPUTS
        outputs = OUTPUTS
    options = options_at(settings, 0)
    answers = ports + inputs * PORT_BYTES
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
        for lane in range(begin, end):  # This is apart, because its float64 would halve the vectors of the loop above.
            ended += _end_tick(state_at(block, lane), options)
    elif task == STEP:
        for lane in range(begin, end):
            state = state_at(block, lane)
            answer(state, options, column(answers, lane, outputs))
            state.query += 1
            while state.query >= state.queries and not state.done:  # A tick may have no queries.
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


def _baseline(task: int, block: int, settings: int, ports: int, inputs: int, outputs: int, begin: int, end: int) -> int:
    """Let the baseline write the outputs of lanes `begin` to `end`. It is called like `_rules`, with any task."""
    answers = ports + inputs * PORT_BYTES
    for lane in range(begin, end):
        baseline(state_at(block, lane), options_at(settings, 0), column(answers, lane, outputs))
        if CHECKED:
            _check_turn(state_at(block, lane), SEATS, ONE_QUERY)
    return 0


@rule
def _check_turn(state: Episode, seats: int, one_query: bool) -> None:
    """A policy finds a seat's memory by `state.seat`, with no check of its own."""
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
    """Add up the tick's reward, and return whether the episode is over."""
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
    return {
        "reset": game.reset,
        "observe": game.observe,
        "step": game.step,
        "answer": game.answer or _no_answer,
        "finish": game.finish or _no_finish,
    }


def _own_functions(*rules: object) -> tuple[CodeType, ...]:
    """The functions that these rules reach, apart from Evolve's and numba's."""
    return tuple(code for code in survey(*rules).functions if not code.co_filename.startswith(LIBRARY_FOLDERS))


def _constants(build: Build) -> dict[str, object]:
    """The values of the templates' upper-case names."""
    game = build.game
    if build.checks is Checks.NONE:
        return {"ONE_QUERY": game.answer is None}
    names_used = {name for code in _own_functions(_rules_of(game)) for name in code.co_names}
    return _checked_constants(build, writes_turn=bool(names_used & {"seat", "queries", "setattr"}))


def _checked_constants(build: Build, writes_turn: bool) -> dict[str, object]:
    return {
        "ONE_QUERY": build.game.answer is None,
        "WRITES_TURN": writes_turn,
        "CHECKED": True,
        "INPUTS": build.inputs,
        "OUTPUTS": build.outputs,
        "SEATS": len(build.game.seats),
    }


def _layouts(build: Build, width: int) -> tuple[Layout, Layout]:
    """The layout of a block of `width` states, and that of the options."""
    state = Layout("state", state_dtype(build.game.state), width)
    options = Layout("options", options_record(build.options).dtype, 1, option_choices(build.options), constant=True)
    return state, options


@cache
def _compile(
    template: Any, checks: Checks, state: Layout, options: Layout, bindings: tuple[tuple[str, object], ...]
) -> Native:
    native = Native(template, checks, state_at=viewer(state), options_at=viewer(options), **dict(bindings))
    if checks is not Checks.NONE:
        functions_at[native.address] = _own_functions(bindings)
    return native


def compile_game(build: Build, baseline_name: str | None) -> CompiledGame:
    """Compile a game for the CPU, or load it from the cache. With a baseline's name, that baseline plays it.

    Raises:
        InputError: The rules do not compile. The message names the line and the cause.
    """
    warn_if_slow_processor()
    game = build.game
    state_layout, options_layout = _layouts(build, LANES)

    def compile_template(template: Any, functions: dict[str, object]) -> int:
        bindings = tuple((functions | _constants(build)).items())
        return _compile(template, build.checks, state_layout, options_layout, bindings).address

    try:
        rules_address = compile_template(_rules, _rules_of(game))
        baseline_address = 0
        if baseline_name:
            baseline_address = compile_template(_baseline, {"baseline": game.baselines[baseline_name]})
    except Exception as error:
        raise InputError(f"{game.name} does not compile:\n  {explain(error, game)}") from None

    state = state_dtype(game.state)
    fields = [(offset, kind.itemsize) for kind, offset, *_ in (state.fields or {}).values()]
    return CompiledGame(
        rules=rules_address,
        baseline=baseline_address,
        options=options_record(build.options).view(np.uint8),
        fields=np.array(fields, FIELD),
        state_size=state.itemsize,
        inputs=build.inputs,
        outputs=build.outputs,
        seats=len(game.seats),
    )


def device_rules(build: Build) -> Any:
    """The function that the CPU compiles, less RESET, for another device to compile. It takes plain records."""
    state, options = _layouts(build, 1)
    rules = _rules_of(build.game) | {"reset": _no_finish}
    return bound(_rules, **rules, **_constants(build), state_at=viewer(state), options_at=viewer(options))


def interpreted_rules(build: Build, state: Any, inputs: Rows, outputs: Rows) -> Callable[[int], int]:
    """A function that does one task on one record, with the same rules run by Python."""
    views = {
        "state_at": lambda block, lane: state,
        "options_at": lambda settings, lane: build.options,
        "column": lambda address, lane, length: outputs if address else inputs,  # The inputs are at address 0.
    }
    rules = bound(_rules, **_rules_of(build.game), **_checked_constants(build, writes_turn=True), **views)

    def do(task: int) -> int:
        return int(rules(task, block=0, settings=0, ports=0, inputs=len(inputs), outputs=len(outputs), begin=0, end=1))

    return do
