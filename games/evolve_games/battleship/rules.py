"""Battleship's rules. A cell is an index into a board with a margin, so that looking past the edge needs no test."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from evolve.game import Episode, Floats, Ints, Options, Ticks, array, below, i32, routine, rule

REACH, LARGEST, MOST_SHIPS = 4, 12, 10
STRIDE = LARGEST + 2 * REACH
CELLS = STRIDE * STRIDE
DIRECTIONS = (-1, 1, -STRIDE, STRIDE)
OFF_BOARD, MISS, SUNK, OPEN, HIT = range(5)  # no ship afloat can lie on a mark below OPEN
SHOT = np.float32(-np.inf)


class BattleshipOptions(Options):
    max_ticks: Ticks = LARGEST * LARGEST
    size: int = Field(10, ge=2, le=LARGEST)
    """Cells along each side."""
    fleet: tuple[Annotated[int, Field(ge=2, le=REACH + 1)], ...] = Field(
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
    afloat: Annotated[Floats, array(np.float32, REACH)]
    """For each length from 2, how many such ships the shooter must assume are left."""
    marks: Annotated[NDArray[np.uint8], array(np.uint8, CELLS)]
    ships: Annotated[NDArray[np.uint8], array(np.uint8, CELLS)]
    """One more than the index of the ship on each cell, or 0. No input and no baseline reads an unshot cell's."""
    asked: Annotated[NDArray[np.uint16], array(np.uint16, LARGEST * LARGEST)]
    """The cell of each of this tick's queries: those whose view has changed."""
    scores: Annotated[Floats, array(np.float32, CELLS)]


@rule
def cell_at(row: int, column: int) -> int:
    return (REACH + row) * STRIDE + REACH + column


@rule
def fits(state: Battleship, first: int, direction: int, length: int) -> bool:
    for part in range(length):
        if state.marks[first + part * direction] == OFF_BOARD or state.ships[first + part * direction]:
            return False
    return True


@routine
def place_fleet(state: Battleship, options: BattleshipOptions) -> None:
    """Draw every ship at random, and start again on any overlap, so that all fleets are equally likely."""
    placed = 0
    while placed < len(options.lengths):
        length, across = options.lengths[placed], below(state, 2) == 0
        along, aside = below(state, options.size - length + 1), below(state, options.size)
        first, direction = (cell_at(aside, along), 1) if across else (cell_at(along, aside), STRIDE)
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
        state.afloat[length - 2] += 1
    place_fleet(state, options)
    _ask_all(state, options)


@rule
def _view(state: Battleship, cell: int, direction: int) -> int:
    """One arm of the cross around a cell, as bits: which of its cells are hits, and below those, which are cut off."""
    bits, cut = 0, 0
    for distance in range(REACH):
        mark = state.marks[np.uint64(cell + (distance + 1) * direction)]
        cut |= int(mark < OPEN)
        bits |= (cut | (int(mark == HIT) & ~cut) << REACH) << (REACH - 1 - distance)
    return bits


@rule
def observe(state: Battleship, options: BattleshipOptions, inputs: Floats) -> None:
    """The arms are put in a fixed order, so that a board and its mirror images look the same."""
    cell = int(state.asked[state.query])
    left, right, up, down = (
        _view(state, cell, -1),
        _view(state, cell, 1),
        _view(state, cell, -STRIDE),
        _view(state, cell, STRIDE),
    )
    row, column = max(left, right) << 8 | min(left, right), max(up, down) << 8 | min(up, down)
    bits = np.uint32(max(row, column) << 16 | min(row, column))
    for bit in range(32):
        inputs[bit] = np.int32(bits >> np.uint32(31 - bit) & np.uint32(1))
    for length in range(REACH):
        inputs[32 + length] = state.afloat[length]


@rule
def answer(state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    state.scores[state.asked[state.query]] = outputs[0]


@routine
def fire(state: Battleship, options: BattleshipOptions, cell: int) -> None:
    """Shoot at an open cell, and list the cells that must be scored again."""
    ship = int(state.ships[cell]) - 1
    state.shots, state.last, state.scores[cell] = state.shots + 1, cell, SHOT
    state.marks[cell], state.queries = MISS if ship < 0 else HIT, 0
    if ship >= 0:
        state.damage[ship] += 1
    if ship >= 0 and state.damage[ship] == options.lengths[ship]:
        _sink(state, options, ship)
        return
    for direction in DIRECTIONS:
        for distance in range(1, REACH + 1):
            if state.marks[cell + distance * direction] < OPEN:
                break
            _ask(state, cell + distance * direction)


@rule
def _sink(state: Battleship, options: BattleshipOptions, ship: int) -> None:
    state.sunk, state.marks[state.last] = state.sunk + 1, SUNK
    state.done = state.success = state.sunk == len(options.lengths)
    if options.announce == "ship":
        state.afloat[options.lengths[ship] - 2] -= 1
        for cell in options.board:
            state.marks[cell] = SUNK if state.ships[cell] == ship + 1 else state.marks[cell]
    else:  # any ship may be the one that sank
        for length in range(REACH):
            state.afloat[length] *= 1 - 1 / (len(options.lengths) - state.sunk + 1)
    _ask_all(state, options)


@rule
def step(state: Battleship, options: BattleshipOptions, outputs: Floats) -> float:
    chosen, best, hits = 0, SHOT, 0
    for cell in options.board:
        if state.scores[np.uint64(cell)] > best:
            chosen, best = cell, state.scores[np.uint64(cell)]
    for ship in range(len(options.lengths)):
        hits += state.damage[ship]
    state.shots_after_first_hit += hits > 0
    fire(state, options, chosen)
    return -1.0
