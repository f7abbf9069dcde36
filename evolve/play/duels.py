"""Duels against a champion, with what it has learned about this person kept between them."""

import secrets

from evolve.arenas.compiled.arena import CompiledArena
from evolve.game import Duel, Opponent
from evolve.network.networks import Networks
from evolve.network.single_policy import Policy
from evolve.play.scores import load_memory, save_memory, save_score


class Series:
    """One duel after another. `seed` is that of the first."""

    def __init__(
        self, arena: CompiledArena, champion: Networks, learning: bool = True, seed: int | None = None
    ) -> None:
        self.arena = arena
        self.results: list[Duel] = []
        """The duels that have been played to their end."""
        self._learning = learning
        self._policy = Policy(champion)
        self.begin(seed)

    def begin(self, seed: int | None = None) -> None:
        """Start the next duel, by default on a random seed."""
        arena = self.arena
        assert arena.game.duel is not None
        if seed is None:
            seed = secrets.randbits(32)
        memory = load_memory(arena.name, arena.option_values) if self._learning else {}
        self._opponent = Opponent(self._policy.activate, memory)
        self.duel = arena.game.duel(arena.options, self._opponent, seed)

    def settle(self) -> None:
        """Save a duel that has just ended. Only a win has a score that compares with the champion's."""
        if self.duel.done and self.duel not in self.results:
            self.results.append(self.duel)
            if self._learning:
                save_memory(self.arena.name, self.arena.option_values, self._opponent.memory)
            if self.duel.won:
                save_score(self.arena.name, self.arena.option_values, self.duel.fitness, success=True)
