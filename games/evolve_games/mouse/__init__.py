"""A top-down fight in which the enemies evolve, and in `play` learn from the person who is the mouse."""

from collections.abc import Collection

from evolve.game import Adaptation, Game, Look
from evolve_games._common.topdown import WASD, held_direction
from evolve_games.mouse import drawing, rules
from evolve_games.mouse.world import Fight, MouseOptions


def control(state: Fight, options: MouseOptions, keys: Collection[str]) -> list[float]:
    """Return the mouse's four outputs: the x and y of its move, whether it attacks, and whether it interacts."""
    return [*held_direction(keys, WASD), float("space" in keys), float("left shift" in keys)]


GAME = Game(
    name="mouse",
    summary="Evolve the enemies of a mouse. Play it yourself, and they learn your habits.",
    state=Fight,
    options=MouseOptions,
    inputs=rules.INPUTS,
    outputs=rules.ACTION_NAMES,
    reset=rules.reset,
    observe=rules.observe,
    answer=rules.answer,
    step=rules.step,
    finish=rules.finish,
    seats=["mouse", "enemy", "second enemy"],
    baselines={"rules": rules.by_the_rules, "hide": rules.hide},
    metrics=["hits_dealt", "hits_taken", "kills", "deaths"],
    adaptation=Adaptation(
        by_hand={"mice": ["person"], "max_ticks": 10**9},
        tally="deeds",
        stand_in=lambda counts: {"mice": ["stand-in"], "max_ticks": 3600, "stand_in": counts.ravel().tolist()},
    ),
    look=Look(
        size=drawing.SIZE,
        scene=drawing.draw_scene,
        player=drawing.draw_enemies,
        vision=drawing.vision,
        boxes=drawing.boxes,
        score=lambda state, options: state.kills if options.mice == ("person",) else state.fitness,
        pace=lambda state, options: 30,
        control=control,
        keys="W A S D move, space attacks, left shift opens doors and eats cheese",
    ),
)
