"""Scripted shooters. Like a network, each scores the cell that is asked about from what has been revealed."""

import numpy as np

from evolve.game import Floats, rule, scatter
from evolve_games.battleship.rules import DIRECTIONS, HIT, OPEN, REACH, STRIDE, SUNK, Battleship, BattleshipOptions

PER_HIT = 40.0  # how much likelier a placement is taken to be for each hit that it would explain


@rule
def at_random(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    outputs[0] = scatter(state.seed, state.asked[state.query])


@rule
def _beside(state: Battleship, mark: int) -> int:
    count = 0
    for direction in DIRECTIONS:
        count += state.marks[int(state.asked[state.query]) + direction] == mark
    return count


@rule
def hunt(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Every neighbour of every hit, and otherwise at random."""
    at_random(state, options, outputs)
    outputs[0] += _beside(state, HIT) + _beside(state, SUNK) > 0


@rule
def parity(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """The neighbours of hits on ships that are afloat, and otherwise one colour of a chequerboard."""
    at_random(state, options, outputs)
    row, column = divmod(int(state.asked[state.query]), STRIDE)
    outputs[0] += 2 * (_beside(state, HIT) > 0) + (row + column) % 2 * (_beside(state, HIT) == 0)


@rule
def density(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """The number of ways in which the ships that are left could lie on the cell."""
    cell, total = int(state.asked[state.query]), 0.0
    for length in range(2, REACH + 2):
        for direction in (1, STRIDE):
            for first in range(cell - (length - 1) * direction, cell + 1, direction):
                weight = np.float64(state.afloat[length - 2])
                for part in range(length):
                    mark = state.marks[first + part * direction]
                    weight *= PER_HIT if mark == HIT else 1.0 * (mark == OPEN)
                total += weight
    outputs[0] = total + 0.01 * scatter(state.seed, cell)
