"""The screen of `evolve play` for a game that runs in real time and is played by keyboard."""

import pygame

from evolve.arenas.compiled.arena import CompiledArena
from evolve.game import Box
from evolve.network.networks import Networks
from evolve.play.personal_game import Match, RivalMatch
from evolve.play.rivals import Rivals
from evolve.play.scores import personal_record
from evolve.wording import figure
from evolve_viewer.drawing import chrome, theme
from evolve_viewer.drawing.stage import Overlays, Stage, fit

PANEL_WIDTH = 170.0


class MatchScreen:
    """Waits for a key, plays one match, and offers another."""

    def __init__(self, arena: CompiledArena, partner: Networks | Rivals | None) -> None:
        self.arena = arena
        self.partner = partner
        self.closed = False
        self.scores: list[float] = []
        self.held: set[str] = set()
        self._new_match()

    def _new_match(self) -> None:
        self.waiting = True
        self._due = 0.0  # the part of a tick that has not been played yet
        if isinstance(self.partner, Rivals):
            self.match: Match = RivalMatch(self.arena, self.partner)
        else:
            self.match = Match(self.arena, self.partner)
        self._stage = Stage(self.arena.game.look, self.match.arena.options, Overlays())
        self._record = personal_record(self.arena.name, self.arena.option_values)
        self._tapped: set[str] = set()

    def close(self) -> None:
        """Stop any opponents that are learning, and save what they have learned."""
        if isinstance(self.partner, Rivals):
            self.partner.close()

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYUP:
            self.held.discard(pygame.key.name(event.key))
        elif event.type == pygame.WINDOWFOCUSLOST:
            self.held = set()
            self.waiting = True
        elif event.type == pygame.KEYDOWN:
            name = pygame.key.name(event.key)
            self.held.add(name)
            self._tapped.add(name)  # a tap between two ticks still counts
            self.waiting = name == "p" and not self.waiting  # P pauses, and any key goes on
            if name == "r" or (name == "return" and self.match.state.done):
                self._new_match()

    def update(self, seconds: float) -> None:
        match = self.match
        if not self.waiting and not match.state.done:
            ticks, self._due = divmod(self._due + seconds * match.replay.pace(), 1)
            for _ in range(int(ticks)):
                match.tick(self.held | self._tapped)
                self._tapped = set()
            if match.state.done:
                self.scores.append(match.result)
        self._stage.update(match.state, seconds)

    def draw(self, surface: pygame.Surface) -> None:
        pen, area = chrome.begin_frame(surface)
        look = self.arena.game.look
        state = self.match.state
        rival = self.match.rival
        chrome.draw_header(pen, area, self.arena.name, look.keys, [])
        field = fit(look.size, area._replace(width=area.width - PANEL_WIDTH - chrome.MARGIN))
        ghosts = [(rival.states[0], theme.CHAMPION)] if rival else []
        self._stage.draw(pen, field, state, ghosts=ghosts)
        values = [("score", look.score(state, self.match.arena.options)), *self.match.figures()]
        if self._record:
            values.append(("your best", self._record["best"]))
        figures = [(name, figure(value)) for name, value in values]
        panel = Box(field.x + field.width + chrome.MARGIN, field.y, PANEL_WIDTH, 58 * len(figures) + 12)
        chrome.draw_figures(pen, panel, figures, columns=1)
        centre = field.x + field.width / 2, field.y + field.height / 4
        if state.done:
            words = f"{'You did it' if state.success else 'Game over'}. Enter plays again"
            chrome.draw_notice(pen, centre, words, theme.GOOD if state.success else theme.BAD, field.width)
        elif self.waiting:
            chrome.draw_notice(pen, centre, "Press a key to play", theme.BEST, field.width)
        chrome.draw_hints(pen, area, [("p", "pause", self.waiting), ("r", "new game", False), ("esc", "close", False)])
