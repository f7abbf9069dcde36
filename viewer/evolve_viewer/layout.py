"""Where the game, the figures, the network and the curve go in the watch screen."""

from typing import NamedTuple

from evolve.game import Box
from evolve_viewer.stage import fit

GAP, FIGURES_HEIGHT, LEAST_PANEL = 12.0, 116.0, 400.0


class Layout(NamedTuple):
    stage: Box
    figures: Box
    network: Box
    timeline: Box


def arrange(area: Box, game_size: tuple[int, int], with_network: bool, with_curve: bool) -> Layout:
    """The game on the left. The curve goes under a wide game, and under the panel beside a tall one."""
    curve = min(210.0, area.height * 0.32) if with_curve else -GAP
    width = min(area.width - LEAST_PANEL - GAP, area.height * game_size[0] / game_size[1])
    under_game = with_curve and with_network and area.height - width * game_size[1] / game_size[0] > 0.6 * curve
    stage = fit(game_size, Box(area.x, area.y, width, area.height - (curve + GAP) * under_game))
    stage = stage._replace(x=area.x, y=area.y if under_game else stage.y)
    left, bottom = stage.x + stage.width + GAP, area.y + area.height
    figures = Box(left, area.y, area.x + area.width - left, FIGURES_HEIGHT)
    top = area.y + FIGURES_HEIGHT + GAP
    if under_game:
        timeline = Box(area.x, area.y + stage.height + GAP, stage.width, area.height - stage.height - GAP)
        return Layout(stage, figures, Box(left, top, figures.width, bottom - top), timeline)
    start = bottom - curve if with_network else top
    return Layout(
        stage,
        figures,
        Box(left, top, figures.width, start - GAP - top),
        Box(left, start, figures.width, bottom - start),
    )
