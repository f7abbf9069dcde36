"""The co-op adventure: Fire and Water cross a chain of areas, and one network plays both."""

from collections.abc import Collection

from evolve.game import Game, Look
from evolve_games.coop import baselines, drawing, rules
from evolve_games.coop.world import Coop, CoopOptions

# For each seat, the key of each action. Waiting has none.
KEYS = (("w", "s", "a", "d", None, "space"), ("up", "down", "left", "right", None, "right shift"))


def control(state: Coop, options: CoopOptions, keys: Collection[str]) -> list[float]:
    """Choose the last action whose key is held, so that a strike comes before a move."""
    held = [action for action, key in enumerate(KEYS[state.seat]) if key in keys]
    outputs = [0.0] * rules.ACTIONS
    outputs[max(held, default=rules.STAY)] = baselines.SURE
    return outputs


GAME = Game(
    name="coop",
    summary="Fire and Water fetch their orbs, and then fight the Dark Lord.",
    state=Coop,
    options=CoopOptions,
    inputs=rules.INPUTS,
    outputs=[*rules.WAYS, "wait", "strike"],
    reset=rules.reset,
    observe=rules.observe,
    answer=rules.answer,
    step=rules.step,
    finish=rules.finish,
    seats=["fire", "water"],
    baselines={"hero": baselines.hero, "no-dodge": baselines.never_dodge, "no-strike": baselines.never_strike},
    metrics=["areas_done", "lord_damage"],
    look=Look(
        size=drawing.SIZE,
        scene=drawing.draw_scene,
        player=drawing.draw_players,
        vision=drawing.vision,
        boxes=drawing.boxes,
        focus=lambda state, options: drawing.Grid(state, options).at(*state.players[0, :2]),
        score=lambda state, options: round(state.fitness, 1),
        pace=lambda state, options: 6,
        control=control,
        keys="Fire: W A S D and space. Water: the arrows and right shift",
    ),
)
