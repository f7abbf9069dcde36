"""One person's game: alone, racing a champion on the same seed, or with it in the other seats."""

import secrets
from collections.abc import Collection
from typing import Any

from evolve.arenas.compiled.arena import CompiledArena
from evolve.arenas.replay import Replay
from evolve.network.networks import Networks
from evolve.play.rivals import Rivals
from evolve.play.scores import save_score
from evolve.seeds import evaluation_seeds


class Match:
    """One episode that a person plays. Its score is saved when it ends.

    A `partner` takes the other seats. In a game with one seat, it plays its own episode on the same seed.
    """

    def __init__(self, arena: CompiledArena, partner: Networks | None) -> None:
        self.arena = arena
        seed = int(evaluation_seeds(secrets.randbits(32), 1)[0])
        self.seats = range(arena.seats)
        """The seats that the person controls."""
        self.rival: Replay | None = None
        """The episode of the champion that the person is racing."""
        if partner and arena.seats > 1:
            self.seats = range(1)
            self.replay = arena.replay(partner, seed)
        else:
            self.replay = arena.replay(arena.blank_network(), seed)
            if partner:
                self.rival = arena.replay(partner, seed)

    @property
    def state(self) -> Any:
        """The game's present state."""
        return self.replay.states[0]

    def tick(self, keys: Collection[str]) -> None:
        """Play one tick with these keys held down."""
        control = self.arena.game.look.control
        if self.state.done or control is None:
            return
        answers = {}
        view = self.state.copy()
        for seat in self.seats:
            view.seat = seat
            answers[seat] = control(view, self.arena.options, keys)
        self.replay.advance(int(self.state.tick) + 1, answers)
        if self.rival:
            self.rival.advance(int(self.state.tick))
        if self.state.done:
            self.save()

    def save(self) -> None:
        """Add the result to the person's scores."""
        save_score(self.arena.name, self.arena.option_values, self.result, bool(self.state.success))

    @property
    def result(self) -> float:
        """What the person has scored."""
        return float(self.state.fitness)

    def figures(self) -> list[tuple[str, float]]:
        """What to show beside the score."""
        figures = [("fitness", self.result)]
        if self.rival:
            figures.append(("champion", self.rival.states[0].fitness))
        return figures


class RivalMatch(Match):
    """The person against opponents that learn. The fitness is theirs, so the person's result is the shown score."""

    def __init__(self, arena: CompiledArena, rivals: Rivals) -> None:
        self._usual_arena = arena
        """The game with its usual options, under which the score is saved."""
        self._rivals = rivals
        self._playing = rivals.network
        super().__init__(arena.variant(rivals.adaptation.by_hand), self._playing)

    def tick(self, keys: Collection[str]) -> None:
        best = self._rivals.network
        if best is not self._playing:
            self._playing = best
            self.replay.recast(best)
        super().tick(keys)
        counts = self.state[self._rivals.adaptation.tally]
        self._rivals.note(counts)
        counts[:] = 0

    def save(self) -> None:
        save_score(self._usual_arena.name, self._usual_arena.option_values, self.result, success=False)

    @property
    def result(self) -> float:
        return float(self.arena.game.look.score(self.state, self.arena.options))

    def figures(self) -> list[tuple[str, float]]:
        figures = [("their fitness", self.state.fitness)]
        if self._rivals.learning:
            figures.append(("their lessons", self._rivals.lessons))
        return figures
