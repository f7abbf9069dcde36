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
from evolve.network.form import Networks
from evolve.network.forward import forward
from evolve.network.policy import own_rows, pack_lanes
from evolve.network.tile import Rows, Tile, make_tile, recall, remember

TRACED_QUERIES = 256


class Trace(NamedTuple):
    """Lane 0's queries in its latest tick."""

    asked: NDArray[np.int64]
    """The tick, and how many of its queries are recorded."""
    states: Bytes
    ports: Rows
    values: Rows


@rule
def _note(compiled: CompiledGame, tile: Tile, block: Bytes, trace: Trace, tick: int) -> None:
    index = trace.asked[1] if trace.asked[0] == tick else 0
    if index < len(trace.ports):
        trace.asked[0], trace.asked[1] = tick, index + 1
        save_state(compiled, block, 0, trace.states, index)
        for row in range(len(tile.ports)):
            trace.ports[index, row] = tile.ports[row, 0]
        for row in range(len(tile.values)):
            trace.values[index, row] = tile.values[row, 0]


@kernel
def _advance(
    compiled: CompiledGame, tile: Tile, block: Bytes, records: Bytes, until: int, answers: Rows, trace: Trace
) -> None:
    """`answers` has a row of outputs for each seat, which is NaN unless a person sits there."""
    count, waiting = len(records) // compiled.state_size, True
    for lane in range(count):
        load_state(compiled, block, lane, records, lane)
    while waiting:
        asking = 0
        for lane in range(count):
            state = episode_at(address_of(block), lane)
            if not state.done and state.tick < until:
                asking |= 1 << lane
                run(compiled, compiled.rules, OBSERVE, block, tile.ports, lane, lane + 1)
                recall(tile, lane, state.seat)
        waiting = asking != 0
        forward(compiled.forward, spill(tile), count if waiting else 0)
        for lane in range(count):
            if asking >> lane & 1:
                state = episode_at(address_of(block), lane)
                remember(tile, lane, state.seat)
                if compiled.baseline:
                    run(compiled, compiled.baseline, STEP, block, tile.ports, lane, lane + 1)
                for output in range(0 if np.isnan(answers[state.seat, 0]) else compiled.outputs):
                    tile.ports[compiled.inputs + output, lane] = answers[state.seat, output]
                if lane == 0:
                    _note(compiled, tile, block, trace, state.tick)
                if run(compiled, compiled.rules, STEP, block, tile.ports, lane, lane + 1):
                    run(compiled, compiled.rules, FINISH, block, tile.ports, lane, lane + 1)
    for lane in range(count):
        save_state(compiled, block, lane, records, lane)


class CompiledReplay(Replay):
    """Every network keeps one lane of one tile for the whole episode."""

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
        """Compile or load the code that every replay needs, without running a rule."""
        tile = make_tile(networks)
        no_bytes = np.zeros(0, np.uint8)
        trace = Trace(np.array([-1, 0]), no_bytes, tile.ports, tile.ports)
        pack_lanes.prepare(tile, networks, np.arange(0))
        _advance.prepare(compiled, tile, no_bytes, no_bytes, 0, tile.ports, trace)

    def recast(self, networks: Networks) -> None:
        """Let as many other networks take over the episodes where they stand."""
        self._tiles = []
        for first in range(0, networks.size, LANES):
            self._tiles.append(make_tile(networks, self._compiled.seats))
            pack_lanes(self._tiles[-1], networks, np.arange(first, min(first + LANES, networks.size)))
        self._own_rows = own_rows(self._tiles[0], networks, 0)
        self._trace = self._make_trace(TRACED_QUERIES if networks.size == 1 else 0)

    def _make_trace(self, room: int) -> Trace:
        rows = (np.zeros((room, len(rows)), np.float32) for rows in (self._tiles[0].ports, self._tiles[0].values))
        return Trace(np.array([-1, 0]), np.zeros(room * self._compiled.state_size, np.uint8), *rows)

    def advance(self, tick: int, answers: Mapping[int, Sequence[float]] | None = None) -> None:
        compiled, trace = self._compiled, self._trace
        given = np.full((compiled.seats, compiled.outputs), np.nan, np.float32)
        for seat, outputs in (answers or {}).items():
            given[seat] = outputs
        size = LANES * compiled.state_size
        for index, tile in enumerate(self._tiles):
            records = self._records[index * size : (index + 1) * size]
            self._supervisor.call(_advance, compiled, tile, self._block, records, tick, given, trace)
        count, inputs = trace.asked[1], compiled.inputs
        states = trace.states[: count * compiled.state_size].copy().view(self.states.dtype).view(np.recarray)
        ports, values = trace.ports[:count].copy(), trace.values[:count, self._own_rows]
        self.queries = [Query(states[n], ports[n, :inputs], ports[n, inputs:], values[n]) for n in range(count)]
