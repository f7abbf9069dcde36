"""The live diagram of a network: named inputs and outputs, signed weights, lit nodes and the chosen action."""

import math
from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.arenas.replay import Query
from evolve.game import Box, Point, Port, blend
from evolve.network.networks import Networks
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.network_layout import Edge, labelled_inputs, lay_out
from evolve_viewer.drawing.pen import Pen

LABEL_SIZE = 12.0
LINE_HEIGHT = 12.0
LARGEST_NODE = 9.0
SHADES = 8  # a node's brightness is rounded to this many steps, so that the pen can reuse its discs
MANY_EDGES = 60  # from this many on, weak edges are fainter still
TOO_MANY_EDGES = 150  # from this many on, every edge is thin


def _draw_edges(pen: Pen, edges: Sequence[Edge], origin: NDArray[np.float64], extent: NDArray[np.float64]) -> None:
    """Draw edges by their sign and strength. One that reads the last tick is dashed."""
    contrast = 1 if len(edges) < MANY_EDGES else 2
    for path, strength, delayed in edges:
        hue = theme.POSITIVE if strength > 0 else theme.NEGATIVE
        colour = blend(theme.CARD, hue, 0.14 + 0.7 * abs(strength) ** contrast)
        width = 1 + 1.6 * abs(strength) if len(edges) < TOO_MANY_EDGES else 1
        points = (origin + path * extent).tolist()
        if delayed:
            for start in range(0, len(points), 2):
                pen.line(points[start : start + 2], colour, width)
        else:
            pen.line(points, colour, width)


class Diagram:
    """One network in a box of one size. The edges and names never change, so they are drawn once."""

    def __init__(self, pen: Pen, box: Box, network: Networks, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        self.box = box
        self.network = network
        self.scale = pen.scale
        self.inputs = inputs
        self.outputs = outputs

        # The graph takes the width that the names on either side leave.
        longest_name = box.width * 0.24
        input_widths = [pen.width(port.name, LABEL_SIZE) for port in inputs]
        output_widths = [pen.width(port.name, LABEL_SIZE) for port in outputs]
        left = min(longest_name, max(input_widths)) + 20
        self._output_width = min(longest_name, max(42, *output_widths))
        height = box.height - LINE_HEIGHT
        origin = np.array([left, LINE_HEIGHT / 2])
        extent = np.array([box.width - left - self._output_width - 32, height])

        graph = lay_out(network)
        self.points = (origin + graph.points * extent + (box.x, box.y)).tolist()
        self.radii = np.clip(0.42 * height / graph.crowding, 1.2, LARGEST_NODE).tolist()

        self._backdrop = pygame.Surface(pen.box(*box).size)
        self._backdrop.fill(theme.CARD)
        backdrop_pen = Pen(self._backdrop, pen.scale)
        _draw_edges(backdrop_pen, graph.edges, origin, extent)
        for index in labelled_inputs(graph, height / LINE_HEIGHT):
            y = self.points[index][1] - box.y
            backdrop_pen.text(inputs[index].name, (left - 15, y), LABEL_SIZE, theme.MUTED, "right", room=longest_name)

    def fits(self, pen: Pen, box: Box, network: Networks) -> bool:
        """Say whether this diagram can be used again, as it is of the same network at the same size."""
        return (self.box, self.scale) == (box, pen.scale) and self.network is network

    def draw(self, pen: Pen, query: Query, mouse: Point) -> None:
        """Draw the network as it answers one query."""
        pen.surface.blit(self._backdrop, pen.box(*self.box))
        levels = np.round(np.tanh(0.9 * query.values) * SHADES) / SHADES
        for point, radius, level in zip(self.points, self.radii, levels.tolist(), strict=True):
            if radius > 4:
                pen.circle(point, radius + 1.2, theme.RULE)
            hue = theme.POSITIVE if level > 0 else theme.NEGATIVE
            pen.circle(point, radius, blend(theme.STAGE, hue, 0.12 + abs(level)))
        self._draw_outputs(pen, query)
        self._draw_hover(pen, query, mouse)

    def _draw_outputs(self, pen: Pen, query: Query) -> None:
        """Name as many outputs as fit. Mark the largest if they are a choice, and otherwise show their values."""
        count = len(self.outputs)
        is_choice = count > 1 and self.outputs[0].low is None
        chosen = int(np.argmax(query.outputs)) if is_choice else None
        name_every = int(count * LINE_HEIGHT / self.box.height) + 1
        with_values = not is_choice and self.box.height / count > 2.4 * LINE_HEIGHT
        for index, (port, (x, y)) in enumerate(zip(self.outputs, self.points[-count:], strict=True)):
            if index == chosen:
                pen.rect(x + 14, y - 10, self._output_width + 14, 20, blend(theme.CARD, theme.GOOD, 0.7), 10)
            elif index % name_every != 0:
                continue
            colour = theme.TEXT if index == chosen else theme.MUTED
            name_y = y - 8 if with_values else y
            pen.text(port.name, (x + 21, name_y), LABEL_SIZE, colour, "left", room=self._output_width)
            if with_values:
                pen.text(f"{query.outputs[index]:+.2f}", (x + 21, y + 8), LABEL_SIZE, theme.TEXT, "left")

    def _draw_hover(self, pen: Pen, query: Query, mouse: Point) -> None:
        """Name the input under the mouse, which matters when there are too many to name them all."""
        mouse_x, mouse_y = mouse
        share_down = (mouse_y - self.box.y - LINE_HEIGHT / 2) / (self.box.height - LINE_HEIGHT)
        index = math.floor(share_down * len(self.inputs))
        if 0 <= index < len(self.inputs) and self.box.x <= mouse_x <= self.points[0][0] + 12:
            x, y = self.points[index]
            words = f"{self.inputs[index].name} = {query.inputs[index]:.3g}"
            pen.rect(x + 12, y - 11, pen.width(words, LABEL_SIZE) + 16, 22, theme.RULE, 6)
            pen.text(words, (x + 20, y), LABEL_SIZE, theme.TEXT, "left")
