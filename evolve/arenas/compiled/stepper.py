"""One episode of a compiled game, driven from Python one task at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evolve.arenas.compiled.compiled_game import (
    NO_PORTS,
    STEP,
    Bytes,
    CompiledGame,
    load_state,
    make_block,
    run,
    save_state,
    start_states,
)
from evolve.arenas.compiled.faults import Supervisor
from evolve.compiled.jit import kernel
from evolve.compiled.vectors import LANES
from evolve.game import Game
from evolve.game.state import state_dtype
from evolve.network.tile import Rows


@kernel
def _do(compiled: CompiledGame, address: int, task: int, block: Bytes, ports: Rows, record: Bytes) -> int:
    """Do one task on a record, through lane 0 of `block`."""
    load_state(compiled, block, 0, record, 0)
    ended = run(compiled, address, task, block, ports, 0, 1)
    save_state(compiled, block, 0, record, 0)
    return ended


class EpisodeStepper:
    """One episode, from its start. `state`, `inputs` and `outputs` are live views, to read and write between tasks.

    Args:
        compiled: The compiled rules.
        game: The game that they were compiled from.
        seed: The episode's seed.
        supervise: Makes the supervisor of the rules, from `compiled` and a block of states.
    """

    def __init__(
        self, compiled: CompiledGame, game: Game[Any, Any], seed: int, supervise: Callable[..., Supervisor] = Supervisor
    ) -> None:
        self._compiled = compiled
        self._block = make_block(compiled)
        self._supervisor = supervise(compiled, self._block)
        self._record = start_states(compiled, self._block, np.array([seed], np.int64), self._supervisor)
        self._ports = np.zeros((compiled.inputs + compiled.outputs, LANES), np.float32)
        self.state = self._record.view(state_dtype(game.state)).view(np.recarray)[0]
        self.inputs = self._ports[: compiled.inputs, 0]
        self.outputs = self._ports[compiled.inputs :, 0]

    @staticmethod
    def prepare(compiled: CompiledGame) -> None:
        """Compile or load the code that every stepper needs, without running a rule."""
        no_bytes = np.zeros(0, np.uint8)
        _do.prepare(compiled, 0, 0, no_bytes, NO_PORTS, no_bytes)

    def do(self, task: int) -> bool:
        """Do OBSERVE, STEP or FINISH. After STEP, say whether the episode is over."""
        return bool(self._call(self._compiled.rules, task))

    def ask_baseline(self) -> None:
        """Let the baseline that was compiled with the game write the outputs."""
        self._call(self._compiled.baseline, STEP)

    def _call(self, address: int, task: int) -> int:
        return self._supervisor.call(
            _do.compiled, self._compiled, address, task, self._block, self._ports, self._record
        )
