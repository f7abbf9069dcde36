"""One person's game: alone, racing a champion on the same course, or with it in the other seats."""

import secrets
from collections.abc import Collection
from typing import Any

from evolve.arenas.compiled.arena import CompiledArena
from evolve.network.form import Networks
from evolve.play.rivals import Rivals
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
            self.save()

    def save(self) -> None:
        save_score(self.arena.name, self.arena.option_values, self.result, bool(self.state.success))

    @property
    def result(self) -> float:
        """What the person has scored."""
        return float(self.state.fitness)

    def figures(self) -> list[tuple[str, float]]:
        """What to show beside the score."""
        return [("fitness", self.result), *([("champion", self.rival.states[0].fitness)] if self.rival else [])]


class RivalMatch(Match):
    """The person against opponents that learn. The fitness is theirs, so the person's result is the shown score."""

    def __init__(self, arena: CompiledArena, rivals: Rivals) -> None:
        self._usual, self._rivals, self._playing = arena, rivals, rivals.network
        super().__init__(arena.variant(rivals.adaptation.by_hand), self._playing)

    def tick(self, keys: Collection[str]) -> None:
        if self._playing is not (best := self._rivals.network):
            self._playing = best
            self.replay.recast(best)
        super().tick(keys)
        counts = self.state[self._rivals.adaptation.tally]
        self._rivals.note(counts)
        counts[:] = 0

    def save(self) -> None:
        save_score(self._usual.name, self._usual.option_values, self.result, False)

    @property
    def result(self) -> float:
        return float(self.arena.game.look.score(self.state, self.arena.options))

    def figures(self) -> list[tuple[str, float]]:
        lessons = [("their lessons", self._rivals.lessons)] if self._rivals.learning else []
        return [("their fitness", self.state.fitness), *lessons]
