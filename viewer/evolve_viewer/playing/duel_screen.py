"""The screen of `evolve play` for a game that has a duel of its own."""

import pygame

from evolve.play.duels import Series
from evolve_viewer.drawing import chrome, theme
from evolve_viewer.drawing.pen import Pen
from evolve_viewer.drawing.stage import fit


class DuelScreen:
    """Passes keys and the mouse to the duel, and offers another when it ends."""

    def __init__(self, series: Series) -> None:
        self.series = series
        self.arena = series.arena
        self.closed = False
        self.frame = pygame.Rect(0, 0, *series.duel.size)

    @property
    def scores(self) -> list[float]:
        """The fitness of each duel that the person has won."""
        return [duel.fitness for duel in self.series.results if duel.won]

    def close(self) -> None:
        """There is nothing left to save, since each duel is saved as it ends."""

    def handle(self, event: pygame.event.Event) -> None:
        duel = self.series.duel
        scale = self.series.duel.size[0] / self.frame.width
        if event.type == pygame.KEYDOWN:
            key = pygame.key.name(event.key)
            if key == "r" or (key == "return" and duel.done):
                self.series.begin()
            else:
                duel.press(key)
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            at = (event.pos[0] - self.frame.x) * scale, (event.pos[1] - self.frame.y) * scale
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            duel.point(at, clicked)
        self.series.settle()

    def update(self, seconds: float) -> None:
        """A duel moves only when the person does."""

    def draw(self, surface: pygame.Surface) -> None:
        pen, area = chrome.begin_frame(surface)
        duel = self.series.duel
        wins = len(self.scores)
        losses = len(self.series.results) - wins
        tally = f"you {wins}, champion {losses}"
        chrome.draw_header(pen, area, self.arena.name, duel.keys, [(tally, theme.BEST)])
        self.frame = pen.box(*fit(duel.size, area))
        surface.fill(theme.STAGE, self.frame)
        duel.draw(Pen(surface.subsurface(self.frame), self.frame.width / duel.size[0]))
        if duel.done:
            words = f"{'You win' if duel.won else 'The champion wins'}. Enter plays again"
            centre = area.x + area.width / 2, area.y + area.height / 2
            chrome.draw_notice(pen, centre, words, theme.GOOD if duel.won else theme.BAD, area.width)
        chrome.draw_hints(pen, area, [("r", "new game", False), ("esc", "close", False)])
