"""The part of a screen in which the game itself is drawn, with its overlays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.arenas.replay import Query
from evolve.game import Box, Colour, Look, Options, blend, colours
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.particles import Particles
from evolve_viewer.drawing.pen import Pen


@dataclass
class Overlays:
    """Which extras are drawn."""

    vision: bool = True
    boxes: bool = False
    particles: bool = True
    network: bool = True


def fit(size: tuple[int, int], area: Box) -> Box:
    """Return the largest box of the game's shape, centred in `area`."""
    scale = min(area.width / size[0], area.height / size[1])
    width = size[0] * scale
    height = size[1] * scale
    return Box(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height)


class Stage:
    """Draws one game's states, and keeps the particles that follow them."""

    def __init__(self, look: Look[Any, Any], options: Options, overlays: Overlays) -> None:
        self.look = look
        self.options = options
        self.overlays = overlays
        self._particles = Particles()
        self._tick = 0
        self._done = False
        self._scenery = pygame.Surface((0, 0))
        self._scenery_key: object = None  # what that picture depends on

    def update(self, state: Any, seconds: float) -> None:
        """Move the particles on, and add those that this state calls for."""
        ticks = max(0, int(state.tick) - self._tick)
        ended = state.done and not self._done
        self._tick = int(state.tick)
        self._done = bool(state.done)
        drift_x, drift_y = self.look.drift
        self._particles.move(seconds, (drift_x * ticks, drift_y * ticks))
        if self.look.focus and ended:
            self._particles.burst(self.look.focus(state, self.options), bool(state.success))
        elif self.look.focus and not state.done:
            self._particles.trail(self.look.focus(state, self.options), seconds, leap=min(self.look.size) / 2)

    def draw(
        self, pen: Pen, area: Box, state: Any, queries: Sequence[Query] = (), ghosts: Sequence[tuple[Any, Colour]] = ()
    ) -> None:
        """Draw a state. `queries` are those of its tick, and `ghosts` are other players' states on the same seed."""
        look = self.look
        options = self.options
        frame = pen.box(*fit(look.size, area)).clip(pen.surface.get_rect())
        canvas = Pen(pen.surface.subsurface(frame), frame.width / look.size[0])
        key = int(state.tick), bool(state.done), frame.size, len(ghosts), self.overlays.vision
        if key != self._scenery_key:  # most games tick less often than the window is drawn
            self._scenery_key = key
            self._scenery = pygame.Surface(frame.size)
            self._draw_scenery(Pen(self._scenery, canvas.scale), state, queries, ghosts)
        canvas.surface.blit(self._scenery, (0, 0))
        if self.overlays.particles:
            self._particles.draw(canvas)
        if self.overlays.vision and look.vision:
            self._draw_vision(canvas, queries)
        look.player(canvas, state, options, colours.WHITE, state)
        if self.overlays.boxes and look.boxes:
            for box in look.boxes(state, options):
                pygame.draw.rect(canvas.surface, colours.YELLOW, canvas.box(*box), 1)
        pygame.draw.rect(pen.surface, blend(theme.CARD, theme.RULE, 0.6), frame.inflate(2, 2), 1)

    def _draw_scenery(
        self, canvas: Pen, state: Any, queries: Sequence[Query], ghosts: Sequence[tuple[Any, Colour]]
    ) -> None:
        """Draw what lies under the player and changes only from tick to tick."""
        look = self.look
        options = self.options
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
            shade = round(float(nearness) * 16) / 16  # few shades, so that the pen can reuse its discs
            colour = theme.nearness_colour(shade)
            canvas.line([start, end], colour, width)
            canvas.circle(end, 1.8 * width, colour)


def picture(look: Look[Any, Any], options: Options, state: Any) -> NDArray[np.uint8]:
    """Return one state at the game's own size, as an RGB array shaped [row, column, 3]."""
    surface = pygame.Surface(look.size)
    Stage(look, options, Overlays()).draw(Pen(surface), Box(0, 0, *look.size), state)
    return pygame.surfarray.array3d(surface).swapaxes(0, 1).astype(np.uint8, order="C")
