"""Where the game, the figures, the network and the curve go in the watch screen."""

from typing import NamedTuple

from evolve.game import Box
from evolve_viewer.drawing.stage import fit

GAP = 12.0
FIGURES_HEIGHT = 116.0
LEAST_PANEL = 400.0


class Layout(NamedTuple):
    """The boxes of the watch screen's four parts."""

    stage: Box
    figures: Box
    network: Box
    timeline: Box


def arrange(area: Box, game_size: tuple[int, int], with_network: bool, with_curve: bool) -> Layout:
    """Put the game on the left, and a panel beside it. The curve goes under a wide game, or else in the panel."""
    game_width, game_height = game_size
    curve_height = min(210.0, area.height * 0.32) if with_curve else -GAP  # no curve needs no gap either
    stage_width = min(area.width - LEAST_PANEL - GAP, area.height * game_width / game_height)
    spare_height = area.height - stage_width * game_height / game_width
    curve_under_game = with_curve and with_network and spare_height > 0.6 * curve_height

    stage_height = area.height - (curve_height + GAP) if curve_under_game else area.height
    stage = fit(game_size, Box(area.x, area.y, stage_width, stage_height))
    stage = stage._replace(x=area.x, y=area.y if curve_under_game else stage.y)

    left = stage.x + stage.width + GAP
    panel_width = area.x + area.width - left
    figures = Box(left, area.y, panel_width, FIGURES_HEIGHT)
    top = area.y + FIGURES_HEIGHT + GAP
    bottom = area.y + area.height
    if curve_under_game:
        network = Box(left, top, panel_width, bottom - top)
        timeline = Box(area.x, area.y + stage.height + GAP, stage.width, area.height - stage.height - GAP)
    else:
        curve_top = bottom - curve_height if with_network else top
        network = Box(left, top, panel_width, curve_top - GAP - top)
        timeline = Box(left, curve_top, panel_width, bottom - curve_top)
    return Layout(stage, figures, network, timeline)
