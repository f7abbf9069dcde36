"""A person against the champion. The champion's side learns where this person shoots, and where they hide ships."""

import math
from typing import Any

import numpy as np

from evolve.game import Box, Canvas, Duel, Opponent, Point, colours, new_state
from evolve_games.battleship import drawing, rules
from evolve_games.battleship.rules import ACROSS, DOWN, HIT, OFF_BOARD, OPEN, Battleship, BattleshipOptions

OWN = Box(50, 90, 480, 480)
TARGET = Box(610, 90, 480, 480)
MOVES = {"left": -ACROSS, "right": ACROSS, "up": -DOWN, "down": DOWN}
CANDIDATES = 40  # fleets that the champion's side chooses among
MEMORY = 0.97  # how much of a tally is left after each game
PRIOR_GAMES = 12  # imagined games with no habit, so that one real game counts for little
LEAN = 2.5  # standard deviations of score for each factor of e in a habit


class BattleshipDuel(Duel):
    """The person places a fleet, and then trades shots with the champion.

    `mine` holds the person's fleet and the champion's shots, and `theirs` is the other way round. `tallies` counts,
    for each cell, how often this person has placed a ship there and how early they have shot there.
    """

    size = (1120, 660)
    keys = "Arrows or the mouse aim, space or a click places and fires, T turns a ship"

    def __init__(self, options: BattleshipOptions, opponent: Opponent, seed: int) -> None:
        self.options = options
        self.opponent = opponent
        self._random = np.random.default_rng(seed)
        memory = opponent.memory
        self.tallies = {name: np.array(memory.get(name, [0.0] * rules.CELLS)) for name in ("placed", "shot")}
        self.games = float(memory.get("games", 0))
        fleets = [self._new_board() for _ in range(CANDIDATES)]
        self.theirs = min(fleets, key=self._exposure)
        self.mine = self._new_board()
        self.mine.ships[:] = 0
        self.cursor = int(options.board[0])
        self.direction = ACROSS
        self.placed = 0
        self._earliness = np.zeros(rules.CELLS)

    def _new_board(self) -> Any:
        """Return a state with a random fleet and no shots."""
        board = new_state(Battleship, int(self._random.integers(2**31)))
        with np.errstate(over="ignore"):
            rules.reset(board, self.options)
        return board

    @property
    def placing(self) -> bool:
        """Whether the person still has ships to place."""
        return self.placed < len(self.options.fleet)

    @property
    def _active_board(self) -> Box:
        return OWN if self.placing else TARGET

    def press(self, key: str) -> None:
        if key in MOVES and self.mine.marks[self.cursor + MOVES[key]] != OFF_BOARD:
            self.cursor += MOVES[key]
        elif key == "t":
            self.direction = DOWN if self.direction == ACROSS else ACROSS
        elif key == "space" and not self.done:
            if self.placing:
                self._place()
            else:
                self._trade_shots()

    def point(self, at: Point, clicked: bool) -> None:
        board = self._active_board
        x, y = at
        column = math.floor((x - board.x) / board.width * self.options.size)
        row = math.floor((y - board.y) / board.width * self.options.size)
        if 0 <= row < self.options.size and 0 <= column < self.options.size:
            self.cursor = rules.cell_at(row, column)
            if clicked:
                self.press("space")

    def _exposure(self, board: Any) -> float:
        """Return how early this person tends to shoot at the cells of a fleet."""
        return float(self.tallies["shot"][board.ships > 0].sum())

    def _place(self) -> None:
        """Put the person's next ship at the cursor, if it fits there."""
        length = self.options.fleet[self.placed]
        if rules.fits(self.mine, self.cursor, self.direction, length):
            self.placed += 1
            self.mine.ships[self.cursor : self.cursor + length * self.direction : self.direction] = self.placed

    def _trade_shots(self) -> None:
        """Fire at the cursor, and let the champion fire back."""
        if self.theirs.marks[self.cursor] != OPEN:
            return
        self._earliness[self.cursor] = 1 - self.theirs.shots / len(self.options.board)
        rules.fire(self.theirs, self.options, self.cursor)
        if not self.theirs.done:
            rules.fire(self.mine, self.options, self._aim())
        if self.theirs.done or self.mine.done:
            self._finish()

    def _finish(self) -> None:
        """End the duel, and add it to what the champion's side remembers of this person."""
        self.done = True
        self.won = bool(self.theirs.done)
        self.fitness = -float(self.theirs.shots)
        memory = self.opponent.memory
        memory["placed"] = (MEMORY * self.tallies["placed"] + (self.mine.ships > 0)).tolist()
        memory["shot"] = (MEMORY * self.tallies["shot"] + self._earliness).tolist()
        memory["games"] = MEMORY * self.games + 1

    def _aim(self) -> int:
        """Return the network's best cell. With no hit to follow up, its scores lean towards this person's habits."""
        board = self.mine
        options = self.options
        inputs = np.zeros(rules.INPUTS, np.float32)
        for query in range(board.queries):
            board.query = query
            rules.observe(board, options, inputs)
            rules.answer(board, options, self.opponent.think(inputs))
        cells = options.board[board.marks[options.board] == OPEN]
        scores = board.scores[cells].astype(np.float64)
        if not (board.marks == HIT).any():
            share_covered = sum(options.fleet) / len(options.board)
            habit = self.tallies["placed"][cells] / share_covered + PRIOR_GAMES
            scores += LEAN * scores.std() * np.log(habit)
        return int(self._random.choice(cells[scores == scores.max()]))

    def draw(self, canvas: Canvas) -> None:
        self._draw_board(canvas, OWN, self.mine, "Your fleet")
        self._draw_board(canvas, TARGET, self.theirs, "The champion's fleet")
        if self.placing:
            task = f"Place your ship of {self.options.fleet[self.placed]}"
        else:
            task = f"Shots fired: {self.theirs.shots}"
        canvas.text(task, (self.size[0] / 2, 632), 22, colours.WHITE)

    def _draw_board(self, canvas: Canvas, board: Box, state: Battleship, title: str) -> None:
        middle = board.x + board.width / 2
        canvas.text(title, (middle, 32), 24, colours.WHITE)
        drawing.draw_water(canvas, self.options, board)
        if board is self._active_board and not self.done:
            self._draw_cursor(canvas, board)
        drawing.draw_shots(canvas, state, self.options, shown=board is OWN or self.done, board=board)
        canvas.text(f"{state.sunk} of {len(self.options.fleet)} sunk", (middle, 596), 18, colours.GREY)

    def _draw_cursor(self, canvas: Canvas, board: Box) -> None:
        length = self.options.fleet[self.placed] if self.placing else 1
        allowed = not self.placing or rules.fits(self.mine, self.cursor, self.direction, length)
        for cell in range(self.cursor, self.cursor + length * self.direction, self.direction):
            if self.mine.marks[cell] != OFF_BOARD:
                drawing.fill_cell(canvas, cell, self.options, colours.GREEN if allowed else colours.RED, board)
