"""Opponents that learn from the person who plays against them, and keep what they learn between games."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.arena import CompiledArena
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import Pool
from evolve.backends.local.threads import Threads
from evolve.errors import EvolveError, log
from evolve.network.form import Networks
from evolve.network.storage import from_json, to_json
from evolve.play.coach import Coach
from evolve.play.scores import load_memory, save_memory

LEAST_RECORD = 150  # ticks of the person's play before a stand-in is worth fitting
RECORD_SPAN = 9000  # older ticks fade once there are this many, so that a change of habit is followed
IDLE_SECONDS = 0.2


class Rivals:
    """`network` is always the best so far. The window only hands over counts and reads it, and so never waits."""

    def __init__(self, target: str, arena: CompiledArena, champion: Networks, learning: bool) -> None:
        """They start as `champion`, unless they are `learning` and have met this person before."""
        assert arena.game.adaptation is not None
        self.adaptation, self.learning, self._key = arena.game.adaptation, learning, (arena.name, arena.option_values)
        memory = load_memory(*self._key) if learning else {}
        kept = memory.get("rules") == arena.version
        self.network = from_json(memory["network"]) if kept else champion
        self.lessons = int(memory["lessons"]) if kept else 0
        """How many times a better network has been swapped in."""
        self._record: NDArray[Any] = np.array(memory["record"] if kept else 0.0)
        self._fresh, self._rules, self._closing = False, arena.version, threading.Event()
        self._pool = Pool((Coach, (target, arena.option_values)), ExecutionContext(Threads(1), self._check))
        self._thread = threading.Thread(target=self._learn, daemon=True)
        if learning:
            self._thread.start()

    def note(self, counts: NDArray[Any]) -> None:
        """Add to the record of what the person has done."""
        if counts.any():
            self._record, self._fresh = self._record * min(1, RECORD_SPAN / (1 + self._record.sum())) + counts, True

    def _check(self) -> None:
        if self._closing.is_set():
            raise InterruptedError

    def _learn(self) -> None:
        try:
            while not self._closing.wait(IDLE_SECONDS):
                if self._fresh and self._record.sum() >= LEAST_RECORD:
                    self._fresh, stand_in = False, self.adaptation.stand_in(self._record)
                    if better := self._pool.call(0, None, "improve", self.network, stand_in):
                        self.network, self.lessons = better, self.lessons + 1
                    self._save()
        except InterruptedError:
            pass
        except EvolveError as error:
            log.warning("The opponents have stopped learning. %s", error)
        self._save()

    def _save(self) -> None:
        memory = {"network": to_json(self.network), "record": self._record.tolist(), "lessons": self.lessons}
        save_memory(*self._key, memory | {"rules": self._rules})

    def close(self) -> None:
        """Stop learning, and save what has been learned."""
        self._closing.set()
        if self.learning:
            self._thread.join()
        self._pool.close()
