"""Battleship's board, and the heat map of the network's scores."""

import numpy as np

from evolve.game import Box, Canvas, Colour, Floats, Point, blend, colours
from evolve_games.battleship.rules import HIT, MISS, OPEN, REACH, STRIDE, SUNK, Battleship, BattleshipOptions

SIZE = (640, 680)
BOARD = Box(40, 40, 560, 560)
WATER = blend(colours.NIGHT, colours.BLUE, 0.3)
PEGS = {MISS: (0.08, colours.WHITE), HIT: (0.24, colours.RED), SUNK: (0.16, colours.RED)}
"""The radius, in cells, and the colour of each mark."""


def middle(cell: int, options: BattleshipOptions, board: Box = BOARD) -> Point:
    """Return the point on screen at the middle of a cell."""
    row, column = divmod(int(cell), STRIDE)
    side = board.width / options.size
    return board.x + (column - REACH + 0.5) * side, board.y + (row - REACH + 0.5) * side


def fill_cell(canvas: Canvas, cell: int, options: BattleshipOptions, colour: Colour, board: Box = BOARD) -> None:
    x, y = middle(cell, options, board)
    side = board.width / options.size - 3
    canvas.rect(x - side / 2, y - side / 2, side, side, colour)


def draw_water(canvas: Canvas, options: BattleshipOptions, board: Box = BOARD) -> None:
    """Draw the empty board, with letters above its columns and numbers beside its rows."""
    for cell in options.board.tolist():
        fill_cell(canvas, cell, options, WATER, board)
    for place in range(options.size):
        on_diagonal = options.board[place * (options.size + 1)]
        x, y = middle(on_diagonal, options, board)
        canvas.text(chr(ord("A") + place), (x, board.y - 16), 16, colours.GREY)
        canvas.text(str(place + 1), (board.x - 18, y), 16, colours.GREY)


def draw_shots(canvas: Canvas, state: Battleship, options: BattleshipOptions, shown: bool, board: Box = BOARD) -> None:
    """Draw the ships, and the marks over them. Unless the ships are `shown`, only the sunk ones appear."""
    side = board.width / options.size
    marks = state.marks
    for ship in range(1, len(options.fleet) + 1):
        cells = np.flatnonzero(state.ships == ship)
        if len(cells) == 0:  # a person has yet to place it
            continue
        sunk = (marks[cells] == SUNK).all()
        if sunk or shown:
            left, top = middle(cells[0], options, board)
            right, bottom = middle(cells[-1], options, board)
            thin = board is BOARD and not sunk  # so that the heat map shows around it
            half = side * (0.1 if thin else 0.36)
            hull = Box(left - half, top - half, right - left + 2 * half, bottom - top + 2 * half)
            canvas.rect(*hull, colours.STEEL if sunk else colours.GREY, half)
    for cell in options.board[marks[options.board] != OPEN].tolist():
        radius, colour = PEGS[marks[cell]]
        canvas.circle(middle(cell, options, board), radius * side, colour)
    if state.shots:
        canvas.circle(middle(state.last, options, board), 0.4 * side, colours.WHITE, outline=2)


def draw_scene(canvas: Canvas, state: Battleship, options: BattleshipOptions) -> None:
    draw_water(canvas, options)
    words = f"{state.shots} shots, {state.sunk} of {len(options.fleet)} ships sunk"
    canvas.text(words, (SIZE[0] / 2, SIZE[1] - 40), 24, colours.GREY)


def draw_player(
    canvas: Canvas, state: Battleship, options: BattleshipOptions, colour: Colour, lead: Battleship
) -> None:
    """Draw the lead's ships and shots. A ghost is a dot by its latest shot."""
    if state is lead:
        draw_shots(canvas, state, options, shown=True)
    elif state.shots:
        x, y = middle(state.last, options)
        angle = colour[0] + state.shots_after_first_hit  # spreads out the ghosts that fired at one cell
        canvas.circle((x + 14 * np.cos(angle), y + 14 * np.sin(angle)), 5, colour)


def draw_heat(canvas: Canvas, state: Battleship, options: BattleshipOptions, outputs: Floats) -> None:
    """Colour each open cell by the rank of its score. The brightest is fired at next."""
    scores = state.scores.copy()
    scores[state.asked[state.query]] = outputs[0]
    cells = options.board[state.marks[options.board] == OPEN]
    ranks = np.searchsorted(np.sort(scores[cells]), scores[cells], side="right") / len(cells)
    for cell, rank in zip(cells.tolist(), ranks.tolist(), strict=True):
        fill_cell(canvas, cell, options, colours.YELLOW if rank == 1 else blend(WATER, colours.ORANGE, 0.75 * rank**4))
