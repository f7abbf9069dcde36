"""Battleship: one small network scores every open cell from the board around it, and the best is fired at."""

from evolve.game import Game, Look
from evolve_games.battleship import baselines, drawing, rules
from evolve_games.battleship.duel import BattleshipDuel
from evolve_games.battleship.rules import REACH, SHORTEST_SHIP


def input_names() -> list[str]:
    """Name the inputs in the order that `rules.observe` writes them. A and A' are opposite arms, as are B and B'."""
    names = []
    for arm in ("A", "A'", "B", "B'"):
        for what in ("hit", "cut"):
            names += [f"{arm} {what} {distance}" for distance in range(1, REACH + 1)]
    names += [f"ships of {length}" for length in range(SHORTEST_SHIP, rules.LONGEST_SHIP + 1)]
    return names


GAME = Game(
    name="battleship",
    summary="Sink a hidden fleet in as few shots as possible.",
    state=rules.Battleship,
    options=rules.BattleshipOptions,
    inputs=input_names(),
    outputs=["score"],
    reset=rules.reset,
    observe=rules.observe,
    answer=rules.answer,
    step=rules.step,
    baselines={
        "random": baselines.at_random,
        "hunt": baselines.hunt,
        "parity": baselines.parity,
        "density": baselines.density,
    },
    metrics=["shots", "shots_after_first_hit"],
    histograms=True,
    duel=BattleshipDuel,
    look=Look(
        size=drawing.SIZE,
        scene=drawing.draw_scene,
        player=drawing.draw_player,
        overlay=drawing.draw_heat,
        focus=lambda state, options: drawing.middle(state.last or options.board[0], options),
        score=lambda state, options: state.shots,
        pace=lambda state, options: 3,
    ),
)
