"""Compiled games a tick at a time, for watching and playing. It uses the same rules and the same pass as training."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.compiled_game import (
    FINISH,
    OBSERVE,
    STEP,
    Bytes,
    CompiledGame,
    episode_at,
    load_state,
    make_block,
    run,
    save_state,
    start_states,
)
from evolve.arenas.compiled.faults import Supervisor
from evolve.arenas.replay import Query, Replay
from evolve.compiled.jit import kernel, rule
from evolve.compiled.pointers import address_of, spill
from evolve.compiled.vectors import LANES
from evolve.game import Game, Options
from evolve.game.state import state_dtype
from evolve.network.networks import Networks, Records
from evolve.network.policy_interface import LanePolicy, copy_values, forward, make_policies, recall, remember
from evolve.network.single_policy import pack_lanes

TRACED_QUERIES = 256
"""The most queries of one tick that are recorded."""

TRACE_HEADER = np.dtype([("tick", "i8"), ("queries", "i8")], align=True)
"""The tick that a trace is of, and how many of its queries are recorded."""


class Trace(NamedTuple):
    """Lane 0's queries in its latest tick. Each array but the header has an entry for each query."""

    header: Records
    states: Bytes
    ports: NDArray[np.float32]
    values: NDArray[np.float32]


def _make_trace(game: CompiledGame, networks: Networks) -> Trace:
    """An empty trace. Only a single network's has any room."""
    room = TRACED_QUERIES if networks.size == 1 else 0
    return Trace(
        header=np.zeros(1, TRACE_HEADER),
        states=np.zeros(room * game.state_size, np.uint8),
        ports=np.zeros((room, game.inputs + game.outputs), np.float32),
        values=np.zeros((room, game.inputs + networks.spans[0]["nodes"]), np.float32),
    )


@rule
def _trace_query(game: CompiledGame, policy: LanePolicy, block: Bytes, trace: Trace, tick: int) -> None:
    """Record the query that lane 0 has just answered, if there is room."""
    header = trace.header[0]
    index = header.queries if header.tick == tick else 0
    if index < len(trace.ports):
        header.tick = tick
        header.queries = index + 1
        save_state(game, block, 0, trace.states, index)
        for port in range(len(policy.ports)):
            trace.ports[index, port] = policy.ports[port, 0]
        copy_values(policy, 0, trace.values[index])


@kernel
def _advance(
    game: CompiledGame,
    policy: LanePolicy,
    block: Bytes,
    records: Bytes,
    until: int,
    answers: NDArray[np.float32],
    trace: Trace,
) -> None:
    """Play each of the episodes in `records` until it is over, or has had `until` ticks.

    `answers` has a row of outputs for each seat, which is NaN unless a person sits there.
    """
    count = len(records) // game.state_size
    ports = policy.ports
    for lane in range(count):
        load_state(game, block, lane, records, lane)
    while True:
        asking = 0  # It has a bit for each lane that has a query.
        for lane in range(count):
            state = episode_at(address_of(block), lane)
            if not state.done and state.tick < until:
                asking |= 1 << lane
                run(game, game.rules, OBSERVE, block, ports, lane, lane + 1)
                recall(policy, lane, state.seat)
        if not asking:
            break
        forward(policy, spill(policy), count)
        for lane in range(count):
            if not asking & (1 << lane):
                continue
            state = episode_at(address_of(block), lane)
            remember(policy, lane, state.seat)
            if game.baseline:
                run(game, game.baseline, STEP, block, ports, lane, lane + 1)
            if not np.isnan(answers[state.seat, 0]):
                for output in range(game.outputs):
                    ports[game.inputs + output, lane] = answers[state.seat, output]
            if lane == 0:
                _trace_query(game, policy, block, trace, state.tick)
            ended = run(game, game.rules, STEP, block, ports, lane, lane + 1)
            if ended:
                run(game, game.rules, FINISH, block, ports, lane, lane + 1)
    for lane in range(count):
        save_state(game, block, lane, records, lane)


class CompiledReplay(Replay):
    """The episodes of one seed, in which every network keeps one lane of one policy throughout.

    Args:
        game: The game, for its state and its look.
        options: The options that it was compiled with.
        compiled: Its compiled rules.
        networks: The player of each episode. Queries are recorded only if there is just one.
        seed: The seed of all the episodes.
        supervise: Makes the supervisor of the rules, from `compiled` and a block of states.
    """

    def __init__(
        self,
        game: Game[Any, Any],
        options: Options,
        compiled: CompiledGame,
        networks: Networks,
        seed: int,
        supervise: Callable[..., Supervisor] = Supervisor,
    ) -> None:
        self.look = game.look
        self.options = options
        self._compiled = compiled
        self._block = make_block(compiled)
        self._supervisor = supervise(compiled, self._block)
        start = start_states(compiled, self._block, np.array([seed], np.int64), self._supervisor)
        self._records = np.tile(start, networks.size)
        self.states = self._records.view(state_dtype(game.state)).view(np.recarray)
        self.recast(networks)

    @staticmethod
    def prepare(compiled: CompiledGame, networks: Networks) -> None:
        """Compile or load the code that a replay of such networks needs, without running a rule."""
        (policy,) = make_policies(networks, compiled.seats, [None])
        no_bytes = np.zeros(0, np.uint8)
        no_answers = np.zeros((0, 0), np.float32)
        pack_lanes.prepare(policy, networks, np.arange(0))
        _advance.prepare(compiled, policy, no_bytes, no_bytes, 0, no_answers, _make_trace(compiled, networks))

    def recast(self, networks: Networks) -> None:
        """Let other networks, one for each episode, take over where the episodes stand."""
        groups = [np.arange(first, min(first + LANES, networks.size)) for first in range(0, networks.size, LANES)]
        self._policies = make_policies(networks, self._compiled.seats, [None] * len(groups))
        for policy, group in zip(self._policies, groups, strict=True):
            pack_lanes(policy, networks, group)
        self._trace = _make_trace(self._compiled, networks)

    def advance(self, tick: int, answers: Mapping[int, Sequence[float]] | None = None) -> None:
        compiled = self._compiled
        given = np.full((compiled.seats, compiled.outputs), np.nan, np.float32)
        for seat, outputs in (answers or {}).items():
            given[seat] = outputs
        group_bytes = LANES * compiled.state_size
        for index, policy in enumerate(self._policies):
            records = self._records[index * group_bytes : (index + 1) * group_bytes]
            self._supervisor.call(_advance, compiled, policy, self._block, records, tick, given, self._trace)
        self.queries = self._traced_queries()

    def _traced_queries(self) -> list[Query]:
        """Copies of what the trace holds, which later ticks do not change."""
        trace = self._trace
        count = trace.header[0]["queries"]
        states = trace.states[: count * self._compiled.state_size].copy().view(self.states.dtype).view(np.recarray)
        inputs = trace.ports[:count, : self._compiled.inputs].copy()
        outputs = trace.ports[:count, self._compiled.inputs :].copy()
        values = trace.values[:count].copy()
        return [Query(states[index], inputs[index], outputs[index], values[index]) for index in range(count)]
