"""The game itself, with its overlays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.engine.arena import Query
from evolve.game import Box, Colour, Look, Options, blend, colours
from evolve_viewer import theme
from evolve_viewer.particles import Particles
from evolve_viewer.pen import Pen


@dataclass
class Overlays:
    vision: bool = True
    boxes: bool = False
    particles: bool = True
    network: bool = True


def fit(size: tuple[int, int], area: Box) -> Box:
    """The largest box of the game's shape, centred in `area`."""
    scale = min(area.width / size[0], area.height / size[1])
    width, height = size[0] * scale, size[1] * scale
    return Box(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height)


class Stage:
    """Draws one game's states, and keeps the particles that follow them."""

    def __init__(self, look: Look[Any, Any], options: Options, overlays: Overlays) -> None:
        self.look, self.options, self.overlays = look, options, overlays
        self._particles, self._tick, self._done = Particles(), 0, False
        self._scenery: tuple[object, pygame.Surface] = None, pygame.Surface((0, 0))

    def update(self, state: Any, seconds: float) -> None:
        ticks, ended = max(0, int(state.tick) - self._tick), state.done and not self._done
        self._tick, self._done = int(state.tick), bool(state.done)
        self._particles.move(seconds, (self.look.drift[0] * ticks, self.look.drift[1] * ticks))
        if self.look.focus and ended:
            self._particles.burst(self.look.focus(state, self.options), bool(state.success))
        elif self.look.focus and not state.done:
            self._particles.trail(self.look.focus(state, self.options), seconds, min(self.look.size) / 2)

    def draw(
        self, pen: Pen, area: Box, state: Any, queries: Sequence[Query] = (), ghosts: Sequence[tuple[Any, Colour]] = ()
    ) -> None:
        look, options = self.look, self.options
        frame = pen.box(*fit(look.size, area)).clip(pen.surface.get_rect())
        canvas = Pen(pen.surface.subsurface(frame), frame.width / look.size[0])
        key = int(state.tick), bool(state.done), frame.size, len(ghosts), self.overlays.vision
        if key != self._scenery[0]:  # most games tick less often than the window is drawn
            self._scenery = key, pygame.Surface(frame.size)
            self._draw_scenery(Pen(self._scenery[1], canvas.scale), state, queries, ghosts)
        canvas.surface.blit(self._scenery[1], (0, 0))
        if self.overlays.particles:
            self._particles.draw(canvas)
        if self.overlays.vision and look.vision:
            self._draw_vision(canvas, queries)
        look.player(canvas, state, options, colours.WHITE, state)
        for box in look.boxes(state, options) if self.overlays.boxes and look.boxes else ():
            pygame.draw.rect(canvas.surface, colours.YELLOW, canvas.box(*box), 1)
        pygame.draw.rect(pen.surface, blend(theme.CARD, theme.RULE, 0.6), frame.inflate(2, 2), 1)

    def _draw_scenery(
        self, canvas: Pen, state: Any, queries: Sequence[Query], ghosts: Sequence[tuple[Any, Colour]]
    ) -> None:
        look, options = self.look, self.options
        canvas.surface.fill(theme.STAGE)
        look.scene(canvas, state, options)
        if self.overlays.vision and look.overlay and queries and not state.done:
            look.overlay(canvas, queries[-1].state, options, queries[-1].outputs)
        faint = Pen(canvas.surface, canvas.scale, fine=True)
        for ghost, colour in ghosts:
            look.player(faint, ghost, options, colour, state)

    def _draw_vision(self, canvas: Pen, queries: Sequence[Query]) -> None:
        assert self.look.vision is not None
        sights = [sight for query in queries for sight in self.look.vision(query.state, self.options, query.inputs)]
        width = (1.0 if len(sights) > 12 else 1.8) / canvas.scale
        for start, end, nearness in sights:
            colour = theme.nearness_colour(round(float(nearness) * 16) / 16)
            canvas.line([start, end], colour, width)
            canvas.circle(end, 1.8 * width, colour)


def picture(look: Look[Any, Any], options: Options, state: Any) -> NDArray[np.uint8]:
    """One state at the game's own size, as an RGB array shaped [row, column, 3]."""
    surface = pygame.Surface(look.size)
    Stage(look, options, Overlays()).draw(Pen(surface), Box(0, 0, *look.size), state)
    return pygame.surfarray.array3d(surface).swapaxes(0, 1).astype(np.uint8, order="C")
