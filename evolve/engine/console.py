"""One episode of a compiled game, driven from Python one task at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evolve.compiled.jit import kernel
from evolve.compiled.vectors import LANES
from evolve.engine.faults import Supervisor
from evolve.engine.machine import NO_PORTS, STEP, Bytes, Machine, load_state, make_block, run, save_state, start_states
from evolve.game import Game
from evolve.game.state import state_dtype
from evolve.network.tile import Rows


@kernel
def _do(machine: Machine, address: int, task: int, block: Bytes, ports: Rows, record: Bytes) -> int:
    load_state(machine, block, 0, record, 0)
    ended = run(machine, address, task, block, ports, 0, 1)
    save_state(machine, block, 0, record, 0)
    return ended


class Console:
    """`state`, `inputs` and `outputs` are live views, which may be read and written between tasks."""

    def __init__(
        self, machine: Machine, game: Game[Any, Any], seed: int, supervise: Callable[..., Supervisor] = Supervisor
    ) -> None:
        self._machine = machine
        self._block = make_block(machine)
        self._supervisor = supervise(machine, self._block)
        self._record = start_states(machine, self._block, np.array([seed], np.int64), self._supervisor)
        self._ports = np.zeros((machine.inputs + machine.outputs, LANES), np.float32)
        self.state = self._record.view(state_dtype(game.state)).view(np.recarray)[0]
        self.inputs, self.outputs = np.split(self._ports[:, 0], [machine.inputs])

    @staticmethod
    def prepare(machine: Machine) -> None:
        """Compile or load the code that every Console needs, without running a rule."""
        no_bytes = np.zeros(0, np.uint8)
        _do.prepare(machine, 0, 0, no_bytes, NO_PORTS, no_bytes)

    def do(self, task: int) -> bool:
        """Do OBSERVE, STEP or FINISH. After STEP, say whether the episode is over."""
        return bool(self._call(self._machine.rules, task))

    def ask_baseline(self) -> None:
        """Let the machine's baseline write the outputs."""
        self._call(self._machine.baseline, STEP)

    def _call(self, address: int, task: int) -> int:
        return self._supervisor.call(_do.compiled, self._machine, address, task, self._block, self._ports, self._record)
