"""One person's game: alone, racing a champion on the same course, or with it in the other seats."""

import secrets
from collections.abc import Collection
from typing import Any

from evolve.engine.cpu import CompiledArena
from evolve.network.form import Networks
from evolve.play.scores import save_score
from evolve.seeds import evaluation_seeds


class Match:
    """Its score is saved when it ends."""

    def __init__(self, arena: CompiledArena, partner: Networks | None) -> None:
        self.arena, seats = arena, range(len(arena.game.seats))
        seed = int(evaluation_seeds(secrets.randbits(32), 1)[0])
        shared = partner is not None and len(seats) > 1
        self.seats = seats[:1] if shared else seats
        self.replay = arena.replay(partner if partner and shared else arena.blank_network(), seed)
        self.rival = arena.replay(partner, seed) if partner and not shared else None

    @property
    def state(self) -> Any:
        return self.replay.states[0]

    def tick(self, keys: Collection[str]) -> None:
        """Play one tick with these keys held down."""
        control = self.arena.game.look.control
        if self.state.done or control is None:
            return
        answers, seen = {}, self.state.copy()
        for seen.seat in self.seats:
            answers[int(seen.seat)] = control(seen, self.arena.options, keys)
        self.replay.advance(int(self.state.tick) + 1, answers)
        if self.rival:
            self.rival.advance(int(self.state.tick))
        if self.state.done:
            save_score(self.arena.name, self.arena.option_values, float(self.state.fitness), bool(self.state.success))
