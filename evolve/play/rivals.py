"""Opponents that learn from the person who plays against them, and keep what they learn between games."""

import threading
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.arena import CompiledArena
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import ProcessPool
from evolve.backends.local.threads import Threads
from evolve.errors import EvolveError, log
from evolve.network.networks import Networks
from evolve.network.serialisation import from_json, to_json
from evolve.play.coach import Coach
from evolve.play.scores import load_memory, save_memory

LEAST_TICKS = 150
"""How many ticks of the person's play are needed before a stand-in is worth fitting."""
REMEMBERED_TICKS = 9000
"""Older ticks fade once there are this many, so that a change of habit is followed."""
IDLE_SECONDS = 0.2


class Rivals:
    """The opponents' best network so far, and a thread that asks a coach for better ones.

    The window only calls `note` and reads `network`, and so it never waits for the coach.
    """

    def __init__(self, target: str, arena: CompiledArena, champion: Networks, learning: bool) -> None:
        """They start as `champion`, unless they are `learning` and have met this person before."""
        assert arena.game.adaptation is not None
        self.adaptation = arena.game.adaptation
        self.learning = learning
        self.network = champion
        self.lessons = 0
        """How many times a better network has been swapped in."""
        self._arena = arena
        self._habits: NDArray[Any] = np.array(0.0)
        """The game's counts of what the person has done."""
        self._has_new_habits = False
        self._closing = threading.Event()
        context = ExecutionContext(Threads(1), self._check)
        self._pool = ProcessPool(partial(Coach, target, arena.option_values), context)
        self._thread = threading.Thread(target=self._learn, daemon=True)
        if learning:
            self._load()
            self._thread.start()

    def note(self, counts: NDArray[Any]) -> None:
        """Add to the counts of what the person has done."""
        if counts.any():
            fading = min(1, REMEMBERED_TICKS / (1 + self._habits.sum()))
            self._habits = self._habits * fading + counts
            self._has_new_habits = True

    def _check(self) -> None:
        if self._closing.is_set():
            raise InterruptedError

    def _learn(self) -> None:
        """Have a round played whenever the person has done something new, until the game is closed."""
        try:
            while not self._closing.wait(IDLE_SECONDS):
                if self._has_new_habits and self._habits.sum() >= LEAST_TICKS:
                    self._play_round()
                    self._save()
        except InterruptedError:
            pass
        except EvolveError as error:
            log.warning("The opponents have stopped learning. %s", error)
        self._save()

    def _play_round(self) -> None:
        self._has_new_habits = False
        stand_in = self.adaptation.stand_in(self._habits)
        better = self._pool.call(0, Coach.improve, self.network, stand_in)
        if better:
            self.network = better
            self.lessons += 1

    def _load(self) -> None:
        """Take up what was learned in earlier games, unless the rules have changed since."""
        memory = load_memory(self._arena.name, self._arena.option_values)
        if memory.get("rules") == self._arena.version:
            self.network = from_json(memory["network"])
            self.lessons = int(memory["lessons"])
            self._habits = np.array(memory["record"])

    def _save(self) -> None:
        memory = {
            "network": to_json(self.network),
            "record": self._habits.tolist(),
            "lessons": self.lessons,
            "rules": self._arena.version,
        }
        save_memory(self._arena.name, self._arena.option_values, memory)

    def close(self) -> None:
        """Stop learning, and save what has been learned."""
        self._closing.set()
        if self.learning:
            self._thread.join()
        self._pool.close()
