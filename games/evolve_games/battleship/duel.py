"""A person against the champion. The champion's side learns where this person shoots, and where they hide ships."""

from typing import Any

import numpy as np

from evolve.game import Box, Canvas, Duel, Opponent, Point, colours, new_state
from evolve_games.battleship import drawing, rules
from evolve_games.battleship.rules import HIT, OFF_BOARD, OPEN, STRIDE, Battleship, BattleshipOptions

OWN, TARGET = Box(50, 90, 480, 480), Box(610, 90, 480, 480)
MOVES = {"left": -1, "right": 1, "up": -STRIDE, "down": STRIDE}
CANDIDATES = 40  # fleets that the champion's side chooses among
MEMORY = 0.97  # how much of a tally is left after each game
PRIOR_GAMES = 12  # imagined games with no habit, so that one real game counts for little
LEAN = 2.5  # standard deviations of score for each factor of e in a habit


class BattleshipDuel(Duel):
    """`mine` holds the person's fleet and the champion's shots; `theirs` is the other way round."""

    size = (1120, 660)
    keys = "Arrows or the mouse aim, space or a click places and fires, T turns a ship"

    def __init__(self, options: BattleshipOptions, opponent: Opponent, seed: int) -> None:
        self.options, self.opponent, self._random = options, opponent, np.random.default_rng(seed)
        memory = opponent.memory
        self.tallies = {name: np.array(memory.get(name, [0.0] * rules.CELLS)) for name in ("placed", "shot")}
        self.games = float(memory.get("games", 0))
        fleets = [self._new_board() for _ in range(CANDIDATES)]
        self.theirs = min(fleets, key=lambda board: self.tallies["shot"][board.ships > 0].sum())
        self.mine = self._new_board()
        self.mine.ships[:] = 0
        self.cursor, self.direction, self.placed = int(options.board[0]), 1, 0
        self._earliness = np.zeros(rules.CELLS)

    def _new_board(self) -> Any:
        board = new_state(Battleship, int(self._random.integers(2**31)))
        with np.errstate(over="ignore"):
            rules.reset(board, self.options)
        return board

    @property
    def placing(self) -> bool:
        return self.placed < len(self.options.fleet)

    def press(self, key: str) -> None:
        if key in MOVES and self.mine.marks[self.cursor + MOVES[key]] != OFF_BOARD:
            self.cursor += MOVES[key]
        elif key == "t":
            self.direction = 1 + STRIDE - self.direction
        elif key == "space" and not self.done:
            self._place() if self.placing else self._trade_shots()

    def point(self, at: Point, clicked: bool) -> None:
        board = OWN if self.placing else TARGET
        column, row = (int((at[axis] - board[axis]) / board.width * self.options.size // 1) for axis in (0, 1))
        if 0 <= row < self.options.size and 0 <= column < self.options.size:
            self.cursor = rules.cell_at(row, column)
            if clicked:
                self.press("space")

    def _place(self) -> None:
        length = self.options.fleet[self.placed]
        if rules.fits(self.mine, self.cursor, self.direction, length):
            self.placed += 1
            self.mine.ships[self.cursor : self.cursor + length * self.direction : self.direction] = self.placed

    def _trade_shots(self) -> None:
        if self.theirs.marks[self.cursor] != OPEN:
            return
        self._earliness[self.cursor] = 1 - self.theirs.shots / len(self.options.board)
        rules.fire(self.theirs, self.options, self.cursor)
        if not self.theirs.done:
            rules.fire(self.mine, self.options, self._aim())
        if self.theirs.done or self.mine.done:
            self.done, self.won, self.fitness = True, bool(self.theirs.done), -float(self.theirs.shots)
            news = {"placed": self.mine.ships > 0, "shot": self._earliness}
            self.opponent.memory.update({name: (MEMORY * self.tallies[name] + news[name]).tolist() for name in news})
            self.opponent.memory["games"] = MEMORY * self.games + 1

    def _aim(self) -> int:
        """The network's best cell. With no hit to follow up, its scores lean towards this person's habits."""
        board, options, inputs = self.mine, self.options, np.zeros(36, np.float32)
        for query in range(board.queries):
            board.query = query
            rules.observe(board, options, inputs)
            rules.answer(board, options, self.opponent.think(inputs))
        cells = options.board[board.marks[options.board] == OPEN]
        scores, usual = board.scores[cells].astype(np.float64), sum(options.fleet) / len(options.board)
        if not (board.marks == HIT).any():
            habit = self.tallies["placed"][cells] / usual + PRIOR_GAMES
            scores += LEAN * scores.std() * np.log(habit)
        return int(self._random.choice(cells[scores == scores.max()]))

    def draw(self, canvas: Canvas) -> None:
        options = self.options
        for board, state, title in (OWN, self.mine, "Your fleet"), (TARGET, self.theirs, "The champion's fleet"):
            canvas.text(title, (board.x + board.width / 2, 32), 24, colours.WHITE)
            drawing.draw_water(canvas, options, board)
            if not self.done and self.placing == (board is OWN):
                self._draw_cursor(canvas, board)
            drawing.draw_shots(canvas, state, options, board is OWN or self.done, board)
            canvas.text(
                f"{state.sunk} of {len(options.fleet)} sunk", (board.x + board.width / 2, 596), 18, colours.GREY
            )
        task = (
            f"Place your ship of {options.fleet[self.placed]}" if self.placing else f"Shots fired: {self.theirs.shots}"
        )
        canvas.text(task, (self.size[0] / 2, 632), 22, colours.WHITE)

    def _draw_cursor(self, canvas: Canvas, board: Box) -> None:
        length = self.options.fleet[self.placed] if self.placing else 1
        allowed = not self.placing or rules.fits(self.mine, self.cursor, self.direction, length)
        for cell in range(self.cursor, self.cursor + length * self.direction, self.direction):
            if self.mine.marks[cell] != OFF_BOARD:
                drawing.fill_cell(canvas, cell, self.options, colours.GREEN if allowed else colours.RED, board)
