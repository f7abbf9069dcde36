"""Scripted shooters. Like a network, each scores the cell that is asked about from what has been revealed."""

import numpy as np

from evolve.game import Floats, rule, scatter
from evolve_games.battleship.rules import (
    ACROSS,
    DIRECTIONS,
    DOWN,
    HIT,
    LONGEST_SHIP,
    OPEN,
    SHORTEST_SHIP,
    STRIDE,
    SUNK,
    Battleship,
    BattleshipOptions,
)

PER_HIT = 40.0  # how much likelier a placement is taken to be for each hit that it would explain


@rule
def at_random(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Fire at the cells in an order that the seed picks. The scores are from 0 to 1."""
    outputs[0] = scatter(state.seed, state.asked[state.query])


@rule
def _beside(state: Battleship, mark: int) -> int:
    """Count the neighbours of the cell in question that have a mark."""
    cell = int(state.asked[state.query])
    count = 0
    for direction in DIRECTIONS:
        if state.marks[cell + direction] == mark:
            count += 1
    return count


@rule
def hunt(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Fire at every neighbour of every hit, and otherwise at random."""
    at_random(state, options, outputs)
    beside_a_hit = _beside(state, HIT) + _beside(state, SUNK) > 0
    outputs[0] += 1 if beside_a_hit else 0


@rule
def parity(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Fire at the neighbours of hits on ships that are afloat, and otherwise at one colour of a chequerboard."""
    at_random(state, options, outputs)
    row, column = divmod(int(state.asked[state.query]), STRIDE)
    colour = (row + column) % 2
    outputs[0] += 2 if _beside(state, HIT) > 0 else colour


@rule
def density(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Score a cell by the number of ways in which the ships that are left could lie on it."""
    cell = int(state.asked[state.query])
    total = 0.0
    for length in range(SHORTEST_SHIP, LONGEST_SHIP + 1):
        for direction in (ACROSS, DOWN):
            for first in range(cell - (length - 1) * direction, cell + 1, direction):
                weight = np.float64(state.afloat[length - SHORTEST_SHIP])
                for part in range(length):
                    mark = state.marks[first + part * direction]
                    possible = 1.0 if mark == OPEN else 0.0
                    weight *= PER_HIT if mark == HIT else possible
                total += weight
    tie_break = 0.01 * scatter(state.seed, cell)
    outputs[0] = total + tie_break
