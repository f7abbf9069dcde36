"""The double pole with no speeds to see, and the generalization test of Stanley and Miikkulainen 2002."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.game import Floats, Ticks, Trial, Verdict, array, rule
from evolve_games import double_pole
from evolve_games.double_pole import GRID, LONG_TEST, POSITIONS, DoublePole, DoublePoleOptions, finish, step

SHORT_TEST, JIGGLE_TICKS = 1_000, 100
GRID_STARTS = len(GRID) ** 4


class BlindOptions(DoublePoleOptions):
    max_ticks: Ticks = SHORT_TEST
    pass_mark: int = Field(200, ge=0, le=GRID_STARTS)
    """How many of the 625 starts a solution must survive."""


class Blind(DoublePole):
    jiggle: Annotated[NDArray[np.float64], array(np.float64, JIGGLE_TICKS)]
    """How far from rest the cart and the long pole were, on each of the last 100 ticks."""


@rule
def step_blind(state: Blind, options: BlindOptions, outputs: Floats) -> float:
    reward = step(state, options, outputs)
    unrest = abs(state.x) + abs(state.speed) + abs(state.long_angle) + abs(state.long_spin)
    state.jiggle[state.tick % JIGGLE_TICKS] = unrest
    return reward


@rule
def finish_blind(state: Blind, options: BlindOptions) -> None:
    finish(state, options)
    unrest = 0.0
    for tick in range(JIGGLE_TICKS):
        unrest += state.jiggle[tick]
    state.fitness = 0.1 * state.tick / SHORT_TEST + (0.9 * 0.75 / unrest if state.tick >= JIGGLE_TICKS else 0.0)


def generalization_test(trial: Trial, options: BlindOptions) -> Verdict:
    """Last 100,000 steps, and then 1,000 steps from enough of the 625 starts."""
    starts = int(trial(range(GRID_STARTS), start="grid", max_ticks=SHORT_TEST).sum())
    solved = starts >= options.pass_mark and bool(trial([0], start="fixed", max_ticks=LONG_TEST).all())
    return Verdict(solved, {"generalization": starts})


GAME = replace(
    double_pole.GAME,
    name="double-pole-blind",
    summary="Balance two poles without seeing any speed, which takes a memory.",
    state=Blind,
    options=BlindOptions,
    inputs=POSITIONS,
    observe=double_pole.observe_positions,
    step=step_blind,
    finish=finish_blind,
    test=generalization_test,
)
