"""The double pole with no speeds to see, and the generalization test of Stanley and Miikkulainen 2002."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.game import Floats, Ticks, Trial, Verdict, array, rule
from evolve_games import double_pole
from evolve_games.double_pole import GRID, LONG_TEST, POSITIONS, DoublePole, DoublePoleOptions, finish, step

SHORT_TEST = 1_000
JIGGLE_TICKS = 100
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
    jiggle = abs(state.x) + abs(state.speed) + abs(state.long_angle) + abs(state.long_spin)
    state.jiggle[state.tick % JIGGLE_TICKS] = jiggle
    return reward


@rule
def finish_blind(state: Blind, options: BlindOptions) -> None:
    """Set the fitness, which pays a little for lasting and more for being still at the end."""
    finish(state, options)
    jiggle = 0.0
    for tick in range(JIGGLE_TICKS):
        jiggle += state.jiggle[tick]
    survival = 0.1 * state.tick / SHORT_TEST
    stillness = 0.9 * 0.75 / jiggle if state.tick >= JIGGLE_TICKS else 0.0
    state.fitness = survival + stillness


def generalization_test(trial: Trial, options: BlindOptions) -> Verdict:
    """A solution lasts 1,000 steps from enough of the 625 starts, and 100,000 from the fixed start."""
    survived = int(trial(range(GRID_STARTS), start="grid", max_ticks=SHORT_TEST).sum())
    solved = survived >= options.pass_mark and bool(trial([0], start="fixed", max_ticks=LONG_TEST).all())
    return Verdict(solved, {"generalization": survived})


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
