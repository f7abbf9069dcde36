"""A roguelike: the player has one life for level after level, and a Director keeps the game hard enough."""

from evolve.game import Game, Look, Port
from evolve_games._common.topdown import ARROWS, WASD, body_boxes, held_direction
from evolve_games.roguelike import director, drawing, rules
from evolve_games.roguelike.world import Quest, RoguelikeOptions

GAME = Game(
    name="roguelike",
    summary="Reach the exit of level after level, while a Director keeps it hard.",
    state=Quest,
    options=RoguelikeOptions,
    inputs=rules.INPUTS,
    outputs=[Port(name, -1, 1) for name in ("move x", "move y", "aim x", "aim y")],
    reset=rules.reset,
    observe=rules.observe,
    step=rules.step,
    baselines={"rush": rules.rush, "run": rules.run_for_it},
    metrics=["levels", "kills"],
    look=Look(
        size=drawing.SIZE,
        scene=drawing.draw_scene,
        player=drawing.draw_player,
        vision=drawing.vision,
        boxes=lambda state, options: body_boxes(state.bodies),
        focus=lambda state, options: tuple(state.bodies[0, :2]),
        score=lambda state, options: round(state.fitness, 2),
        pace=lambda state, options: director.TICKS_A_SECOND,
        control=lambda state, options, keys: [*held_direction(keys, WASD), *held_direction(keys, ARROWS)],
        keys="W A S D move, and the arrows attack",
    ),
)
