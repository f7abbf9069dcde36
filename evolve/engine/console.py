"""One episode of a compiled game, driven from Python one task at a time."""

from typing import Any

import numpy as np

from evolve.compiled.jit import kernel
from evolve.compiled.vectors import LANES
from evolve.engine.machine import Bytes, Machine, load_state, make_block, run, save_state, start_states
from evolve.game import Game
from evolve.game.state import state_dtype
from evolve.network.tile import Rows


@kernel
def _do(machine: Machine, task: int, block: Bytes, ports: Rows, record: Bytes) -> int:
    load_state(machine, block, 0, record, 0)
    ended = run(machine, machine.rules, task, block, ports, 0, 1)
    save_state(machine, block, 0, record, 0)
    return ended


class Console:
    """`state`, `inputs` and `outputs` are live views, which may be read and written between tasks."""

    def __init__(self, machine: Machine, game: Game[Any, Any], seed: int) -> None:
        self._machine, self._block = machine, make_block(machine)
        self._record = start_states(machine, self._block, np.array([seed], np.int64))
        self._ports = np.zeros((machine.inputs + machine.outputs, LANES), np.float32)
        self.state = self._record.view(state_dtype(game.state)).view(np.recarray)[0]
        self.inputs, self.outputs = np.split(self._ports[:, 0], [machine.inputs])

    def do(self, task: int) -> bool:
        """Do OBSERVE, STEP or FINISH. After STEP, say whether the episode is over."""
        return bool(_do(self._machine, task, self._block, self._ports, self._record))
