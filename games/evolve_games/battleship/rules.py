"""Battleship's rules. A cell is an index into a board with a margin, so that looking past the edge needs no test."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evolve.game import Episode, Floats, Ints, Options, Ticks, array, below, i32, routine, rule

LARGEST = 12  # cells along a side
MOST_SHIPS = 10
SHORTEST_SHIP = 2
LONGEST_SHIP = 5
SHIP_LENGTHS = LONGEST_SHIP - SHORTEST_SHIP + 1  # how many different lengths there are

REACH = LONGEST_SHIP - 1  # how far the network sees from a cell in each direction, and the width of the margin
STRIDE = LARGEST + 2 * REACH  # from a cell to the one below it
CELLS = STRIDE * STRIDE
ACROSS = 1
DOWN = STRIDE
DIRECTIONS = (-ACROSS, ACROSS, -DOWN, DOWN)

# What the shooter knows of a cell. No ship that is afloat can lie on a mark below OPEN.
OFF_BOARD, MISS, SUNK, OPEN, HIT = range(5)
SHOT = np.float32(-np.inf)  # the score of a cell that has been fired at

# The inputs are two bits for each cell of the four arms around a cell, and then the ships that are left.
ARM_BITS = 2 * REACH
VIEW_BITS = len(DIRECTIONS) * ARM_BITS
INPUTS = VIEW_BITS + SHIP_LENGTHS


class BattleshipOptions(Options):
    max_ticks: Ticks = LARGEST * LARGEST
    size: int = Field(10, ge=2, le=LARGEST)
    """Cells along each side."""
    fleet: tuple[Annotated[int, Field(ge=SHORTEST_SHIP, le=LONGEST_SHIP)], ...] = Field(
        (5, 4, 3, 3, 2), min_length=1, max_length=MOST_SHIPS
    )
    """The length of each ship, from 2 to 5. Together they may cover up to a third of the board."""
    announce: Literal["ship", "sunk"] = "ship"
    """A sinking reveals the ship's cells, or says only that one sank."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if max(self.fleet) > self.size or 3 * sum(self.fleet) > self.size**2:
            raise ValueError(f"a fleet of {list(self.fleet)} is too large for a board of size {self.size}")
        return self

    @cached_property
    def lengths(self) -> Ints:
        return np.array(self.fleet, np.int32)

    @cached_property
    def board(self) -> Ints:
        """Every cell, row by row."""
        return np.array([cell_at(row, column) for row in range(self.size) for column in range(self.size)], np.int32)


class Battleship(Episode):
    shots: i32
    shots_after_first_hit: i32
    last: i32
    """The cell of the latest shot."""
    sunk: i32
    damage: Annotated[Ints, array(np.int32, MOST_SHIPS)]
    """The hits on each ship."""
    afloat: Annotated[Floats, array(np.float32, SHIP_LENGTHS)]
    """For each length from the shortest, how many such ships the shooter must assume are left."""
    marks: Annotated[NDArray[np.uint8], array(np.uint8, CELLS)]
    ships: Annotated[NDArray[np.uint8], array(np.uint8, CELLS)]
    """One more than the index of the ship on each cell, or 0. No input and no baseline reads an unshot cell's."""
    asked: Annotated[NDArray[np.uint16], array(np.uint16, LARGEST * LARGEST)]
    """The cell of each of this tick's queries: those whose view has changed."""
    scores: Annotated[Floats, array(np.float32, CELLS)]
    """The player's latest score for each cell. The highest is fired at."""


@rule
def cell_at(row: int, column: int) -> int:
    return (REACH + row) * STRIDE + REACH + column


@rule
def fits(state: Battleship, first: int, direction: int, length: int) -> bool:
    """Say whether a ship that starts on the cell `first` would lie on the board, clear of other ships."""
    for part in range(length):
        cell = first + part * direction
        if state.marks[cell] == OFF_BOARD or state.ships[cell]:
            return False
    return True


@routine
def place_fleet(state: Battleship, options: BattleshipOptions) -> None:
    """Draw every ship at random, and start again on any overlap, so that all fleets are equally likely."""
    placed = 0
    while placed < len(options.lengths):
        length = options.lengths[placed]
        across = below(state, 2) == 0
        along = below(state, options.size - length + 1)
        aside = below(state, options.size)
        if across:
            first = cell_at(aside, along)
            direction = ACROSS
        else:
            first = cell_at(along, aside)
            direction = DOWN
        if fits(state, first, direction, length):
            placed += 1
            for part in range(length):
                state.ships[first + part * direction] = placed
        else:
            placed = 0
            for cell in options.board:
                state.ships[cell] = 0


@rule
def _ask(state: Battleship, cell: int) -> None:
    """Add a query about a cell to this tick, if the cell is open."""
    if state.marks[cell] == OPEN:
        state.asked[state.queries] = cell
        state.queries += 1


@rule
def _ask_all(state: Battleship, options: BattleshipOptions) -> None:
    state.queries = 0
    for cell in options.board:
        _ask(state, cell)


@rule
def reset(state: Battleship, options: BattleshipOptions) -> None:
    for cell in options.board:
        state.marks[cell] = OPEN
    for length in options.lengths:
        state.afloat[length - SHORTEST_SHIP] += 1
    place_fleet(state, options)
    _ask_all(state, options)


@rule
def _arm(state: Battleship, cell: int, direction: int) -> int:
    """Return one arm of the cross around a cell, as bits.

    The high half says which of the arm's cells are hits. The low half says which are cut off, by a mark that no
    ship afloat can cross. In each half the nearest cell comes first. This runs for every query, so it has no branches.
    """
    bits = 0
    cut = 0
    for distance in range(REACH):
        mark = state.marks[np.uint64(cell + (distance + 1) * direction)]  # unsigned, to save the test for a negative
        cut |= int(mark < OPEN)
        hit = int(mark == HIT) & ~cut
        bits |= (cut | (hit << REACH)) << (REACH - 1 - distance)
    return bits


@rule
def _larger_first(one: int, other: int, width: int) -> int:
    """Join two sets of `width` bits, with the larger in the high half."""
    return (max(one, other) << width) | min(one, other)


@rule
def observe(state: Battleship, options: BattleshipOptions, inputs: Floats) -> None:
    """Write the view from the cell in question. Its arms are sorted, so that mirror images look the same."""
    cell = int(state.asked[state.query])
    left = _arm(state, cell, -ACROSS)
    right = _arm(state, cell, ACROSS)
    up = _arm(state, cell, -DOWN)
    down = _arm(state, cell, DOWN)
    row = _larger_first(left, right, ARM_BITS)
    column = _larger_first(up, down, ARM_BITS)
    bits = np.uint32(_larger_first(row, column, 2 * ARM_BITS))
    for bit in range(VIEW_BITS):
        inputs[bit] = np.int32((bits >> np.uint32(VIEW_BITS - 1 - bit)) & np.uint32(1))
    for index in range(SHIP_LENGTHS):
        inputs[VIEW_BITS + index] = state.afloat[index]


@rule
def answer(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    state.scores[state.asked[state.query]] = outputs[0]


@routine
def fire(state: Battleship, options: BattleshipOptions, cell: int) -> None:
    """Shoot at an open cell, and list the cells that must be scored again."""
    ship = int(state.ships[cell]) - 1  # -1 for water
    state.shots += 1
    state.last = cell
    state.scores[cell] = SHOT
    state.marks[cell] = MISS if ship < 0 else HIT
    state.queries = 0
    if ship >= 0:
        state.damage[ship] += 1
        if state.damage[ship] == options.lengths[ship]:
            _sink(state, options, ship)
            return
    for direction in DIRECTIONS:
        for distance in range(1, REACH + 1):
            if state.marks[cell + distance * direction] < OPEN:
                break
            _ask(state, cell + distance * direction)


@rule
def _sink(state: Battleship, options: BattleshipOptions, ship: int) -> None:
    """Mark what the shooter learns from sinking a ship, and ask about every open cell again."""
    state.sunk += 1
    state.marks[state.last] = SUNK
    state.success = state.sunk == len(options.lengths)
    state.done = state.success
    if options.announce == "ship":
        state.afloat[options.lengths[ship] - SHORTEST_SHIP] -= 1
        for cell in options.board:
            state.marks[cell] = SUNK if state.ships[cell] == ship + 1 else state.marks[cell]
    else:  # any ship may be the one that sank
        for index in range(SHIP_LENGTHS):
            state.afloat[index] *= 1 - 1 / (len(options.lengths) - state.sunk + 1)
    _ask_all(state, options)


@rule
def step(state: Battleship, options: BattleshipOptions, outputs: Floats) -> float:
    """Fire at the cell with the highest score. Every shot costs 1."""
    chosen = 0
    best = SHOT
    hits = 0
    for cell in options.board:
        score = state.scores[np.uint64(cell)]
        if score > best:
            chosen = cell
            best = score
    for ship in range(len(options.lengths)):
        hits += state.damage[ship]
    state.shots_after_first_hit += 1 if hits > 0 else 0
    fire(state, options, chosen)
    return -1.0
