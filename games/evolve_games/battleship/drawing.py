"""Battleship's board, and the heat map of the network's scores."""

import numpy as np

from evolve.game import Box, Canvas, Floats, Point, blend, colours
from evolve_games.battleship.rules import HIT, MISS, OPEN, REACH, STRIDE, SUNK, Battleship, BattleshipOptions

SIZE, BOARD = (640, 680), Box(40, 40, 560, 560)
WATER = blend(colours.NIGHT, colours.BLUE, 0.3)


def middle(cell: int, options: BattleshipOptions, board: Box = BOARD) -> Point:
    (row, column), side = divmod(int(cell), STRIDE), board.width / options.size
    return board.x + (column - REACH + 0.5) * side, board.y + (row - REACH + 0.5) * side


def fill_cell(
    canvas: Canvas, cell: int, options: BattleshipOptions, colour: colours.Colour, board: Box = BOARD
) -> None:
    (x, y), side = middle(cell, options, board), board.width / options.size - 3
    canvas.rect(x - side / 2, y - side / 2, side, side, colour)


def draw_water(canvas: Canvas, options: BattleshipOptions, board: Box = BOARD) -> None:
    for cell in options.board.tolist():
        fill_cell(canvas, cell, options, WATER, board)
    for place in range(options.size):
        x, y = middle(options.board[place * (options.size + 1)], options, board)
        canvas.text(chr(ord("A") + place), (x, board.y - 16), 16, colours.GREY)
        canvas.text(str(place + 1), (board.x - 18, y), 16, colours.GREY)


def draw_shots(canvas: Canvas, state: Battleship, options: BattleshipOptions, shown: bool, board: Box = BOARD) -> None:
    """The marks, over the ships: all of them if they are `shown`, and otherwise those known to be sunk."""
    side, marks = board.width / options.size, state.marks
    for ship in range(1, len(options.fleet) + 1):
        cells = np.flatnonzero(state.ships == ship)
        sunk = len(cells) > 0 and (marks[cells] == SUNK).all()
        if sunk or (shown and len(cells)):
            (left, top), (right, bottom) = middle(cells[0], options, board), middle(cells[-1], options, board)
            half = side * (0.36 if sunk or board is not BOARD else 0.1)
            hull = left - half, top - half, right - left + 2 * half, bottom - top + 2 * half
            canvas.rect(*hull, colours.STEEL if sunk else colours.GREY, half)
    pegs = {MISS: (0.08, colours.WHITE), HIT: (0.24, colours.RED), SUNK: (0.16, colours.RED)}
    for cell in options.board[marks[options.board] != OPEN].tolist():
        radius, colour = pegs[marks[cell]]
        canvas.circle(middle(cell, options, board), radius * side, colour)
    if state.shots:
        canvas.circle(middle(state.last, options, board), 0.4 * side, colours.WHITE, outline=2)


def draw_scene(canvas: Canvas, state: Battleship, options: BattleshipOptions) -> None:
    draw_water(canvas, options)
    words = f"{state.shots} shots, {state.sunk} of {len(options.fleet)} ships sunk"
    canvas.text(words, (SIZE[0] / 2, SIZE[1] - 40), 24, colours.GREY)


def draw_player(
    canvas: Canvas, state: Battleship, options: BattleshipOptions, colour: colours.Colour, lead: Battleship
) -> None:
    if state is lead:
        draw_shots(canvas, state, options, shown=True)
    elif state.shots:
        (x, y), turn = middle(state.last, options), colour[0] + state.shots_after_first_hit
        canvas.circle((x + 14 * np.cos(turn), y + 14 * np.sin(turn)), 5, colour)


def draw_heat(canvas: Canvas, state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Each open cell by the rank of its score. The brightest is fired at next."""
    scores = state.scores.copy()
    scores[state.asked[state.query]] = outputs[0]
    cells = options.board[state.marks[options.board] == OPEN]
    ranks = np.searchsorted(np.sort(scores[cells]), scores[cells], side="right") / len(cells)
    for cell, rank in zip(cells.tolist(), ranks.tolist(), strict=True):
        fill_cell(canvas, cell, options, colours.YELLOW if rank == 1 else blend(WATER, colours.ORANGE, 0.75 * rank**4))
