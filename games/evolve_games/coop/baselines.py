"""Scripted players. They head straight for what is next, and step around whatever is in the way."""

from evolve.game import Floats, rule, scatter
from evolve_games.coop.monsters import in_danger
from evolve_games.coop.rules import ACTIONS, MOVES, STAY, STRIKE, nearest_monster
from evolve_games.coop.world import (
    ABSENT,
    EXIT,
    ORB,
    PLATE,
    Coop,
    CoopOptions,
    X,
    Y,
    blocked,
    distance,
    door_open,
    has_orb,
    walls_open,
)

SURE = 100.0  # large outputs leave the softmax no choice


@rule
def _decide(state: Coop, outputs: Floats, dodges: bool, strikes: bool) -> None:
    seat = state.seat
    player, landmarks = state.players[seat], state.landmarks[seat]
    nearest, threatened = nearest_monster(state, player)
    goal = state.monsters[nearest] if threatened and not door_open(state) else landmarks[EXIT]
    if not has_orb(state, seat):
        goal = landmarks[ORB]
    if landmarks[PLATE, X] != ABSENT and not walls_open(state, seat):
        goal = landmarks[PLATE]
    dx, dy = goal[X] - player[X], goal[Y] - player[Y]
    for way in range(len(MOVES)):
        x, y = player[X] + MOVES[way][0], player[Y] + MOVES[way][1]
        gain = (MOVES[way][0] * dx + MOVES[way][1] * dy) / max(1, abs(dx) + abs(dy))
        outputs[way] = (
            gain + 0.2 * scatter(state.tick, way) - 9 * blocked(state, x, y) - 5 * (dodges and in_danger(state, x, y))
        )
    outputs[STAY] = -0.5 - 5 * (dodges and in_danger(state, player[X], player[Y]))
    outputs[STRIKE] = outputs[STAY] + (
        3 if strikes and threatened and distance(player, state.monsters[nearest]) == 1 else -1
    )
    for action in range(ACTIONS):
        outputs[action] *= SURE


@rule
def hero(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    _decide(state, outputs, True, True)


@rule
def never_dodge(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    _decide(state, outputs, False, True)


@rule
def never_strike(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    _decide(state, outputs, True, False)
