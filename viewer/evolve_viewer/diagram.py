"""The live network: named inputs and outputs, signed weights, lit nodes and the chosen action."""

from collections.abc import Sequence

import numpy as np
import pygame

from evolve.engine.arena import Query
from evolve.game import Box, Point, Port, blend
from evolve.network.form import Networks
from evolve_viewer import theme
from evolve_viewer.graph import labelled_inputs, lay_out
from evolve_viewer.pen import Pen

LABEL, LINE, LARGEST_NODE, SHADES = 12.0, 12.0, 9.0, 8


class Diagram:
    """One network in a box of one size. The edges and names never change, so they are drawn once."""

    def __init__(self, pen: Pen, box: Box, network: Networks, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        self.box, self.network, self.scale, self.inputs, self.outputs = box, network, pen.scale, inputs, outputs
        graph, room = lay_out(network), box.width * 0.24
        left = min(room, max(pen.width(port.name, LABEL) for port in inputs)) + 20
        self._room = min(room, max(42, *(pen.width(port.name, LABEL) for port in outputs)))
        origin, extent = np.array([left, LINE / 2]), np.array([box.width - left - self._room - 32, box.height - LINE])
        self.points = (origin + graph.points * extent + box[:2]).tolist()
        self.radii = np.clip(0.42 * extent[1] / graph.crowding, 1.2, LARGEST_NODE).tolist()
        self._backdrop = pygame.Surface(pen.box(*box).size)
        self._backdrop.fill(theme.CARD)
        still = Pen(self._backdrop, pen.scale)
        for path, strength, delayed in graph.edges:
            hue, points = theme.POSITIVE if strength > 0 else theme.NEGATIVE, (origin + path * extent).tolist()
            colour = blend(theme.CARD, hue, 0.14 + 0.7 * abs(strength) ** (1 if len(graph.edges) < 60 else 2))
            width = 1 + 1.6 * abs(strength) * (len(graph.edges) < 150)
            for part in [points[at : at + 2] for at in range(0, len(points), 2)] if delayed else [points]:
                still.line(part, colour, width)
        for index in labelled_inputs(graph, extent[1] / LINE):
            y = self.points[index][1] - box.y
            still.text(inputs[index].name, (left - 15, y), LABEL, theme.MUTED, "right", room=room)

    def fits(self, pen: Pen, box: Box, network: Networks) -> bool:
        return (self.box, self.scale) == (box, pen.scale) and self.network is network

    def draw(self, pen: Pen, query: Query, mouse: Point) -> None:
        pen.surface.blit(self._backdrop, pen.box(*self.box))
        levels = np.round(np.tanh(0.9 * query.values) * SHADES) / SHADES
        for point, radius, level in zip(self.points, self.radii, levels.tolist(), strict=True):
            if radius > 4:
                pen.circle(point, radius + 1.2, theme.RULE)
            pen.circle(
                point, radius, blend(theme.STAGE, theme.POSITIVE if level > 0 else theme.NEGATIVE, 0.12 + abs(level))
            )
        self._draw_outputs(pen, query)
        self._draw_hover(pen, query, mouse)

    def _draw_outputs(self, pen: Pen, query: Query) -> None:
        count = len(self.outputs)
        chosen = int(np.argmax(query.outputs)) if count > 1 and self.outputs[0].low is None else None
        every, two_lines = int(count * LINE / self.box.height) + 1, self.box.height / count > 2.4 * LINE
        for index, (port, (x, y)) in enumerate(zip(self.outputs, self.points[-count:], strict=True)):
            if index == chosen:
                pen.rect(x + 14, y - 10, self._room + 14, 20, blend(theme.CARD, theme.GOOD, 0.7), 10)
            elif index % every:
                continue
            valued = chosen is None and two_lines
            colour = theme.TEXT if index == chosen else theme.MUTED
            pen.text(port.name, (x + 21, y - 8 * valued), LABEL, colour, "left", room=self._room)
            if valued:
                pen.text(f"{query.outputs[index]:+.2f}", (x + 21, y + 8), LABEL, theme.TEXT, "left")

    def _draw_hover(self, pen: Pen, query: Query, mouse: Point) -> None:
        """Name the input under the mouse, which matters when there are too many to name them all."""
        index = int((mouse[1] - self.box.y - LINE / 2) / (self.box.height - LINE) * len(self.inputs) // 1)
        if 0 <= index < len(self.inputs) and self.box.x <= mouse[0] <= self.points[0][0] + 12:
            (x, y), words = self.points[index], f"{self.inputs[index].name} = {query.inputs[index]:.3g}"
            pen.rect(x + 12, y - 11, pen.width(words, LABEL) + 16, 22, theme.RULE, 6)
            pen.text(words, (x + 20, y), LABEL, theme.TEXT, "left")
