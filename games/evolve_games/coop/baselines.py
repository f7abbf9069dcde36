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

# What a choice is worth, where a step straight towards the goal is worth 1.
WAITING = -0.5
JITTER = 0.2
BLOCKED_PENALTY = 9
DANGER_PENALTY = 5
STRIKE_BONUS = 3  # over waiting, when a monster is in reach


@rule
def _danger_penalty(state: Coop, x: int, y: int, dodges: bool) -> int:
    return DANGER_PENALTY if dodges and in_danger(state, x, y) else 0


@rule
def _decide(state: Coop, outputs: Floats, dodges: bool, strikes: bool) -> None:
    """Write what each action is worth to the player who is being asked.

    Their goal is the plate, then the orb, then a monster while the door is shut, and then the door.
    """
    seat = state.seat
    player = state.players[seat]
    landmarks = state.landmarks[seat]
    nearest, threatened = nearest_monster(state, player)
    if landmarks[PLATE, X] != ABSENT and not walls_open(state, seat):
        goal = landmarks[PLATE]
    elif not has_orb(state, seat):
        goal = landmarks[ORB]
    elif threatened and not door_open(state):
        goal = state.monsters[nearest]
    else:
        goal = landmarks[EXIT]
    dx = goal[X] - player[X]
    dy = goal[Y] - player[Y]
    for way in range(len(MOVES)):
        step_x, step_y = MOVES[way]
        x = player[X] + step_x
        y = player[Y] + step_y
        progress = (step_x * dx + step_y * dy) / max(1, abs(dx) + abs(dy))
        jitter = JITTER * scatter(state.tick, way)
        blocked_penalty = BLOCKED_PENALTY if blocked(state, x, y) else 0
        outputs[way] = progress + jitter - blocked_penalty - _danger_penalty(state, x, y, dodges)
    outputs[STAY] = WAITING - _danger_penalty(state, player[X], player[Y], dodges)
    can_hit = strikes and threatened and distance(player, state.monsters[nearest]) == 1
    outputs[STRIKE] = outputs[STAY] + (STRIKE_BONUS if can_hit else -1)
    for action in range(ACTIONS):
        outputs[action] *= SURE


@rule
def hero(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    _decide(state, outputs, dodges=True, strikes=True)


@rule
def never_dodge(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    _decide(state, outputs, dodges=False, strikes=True)


@rule
def never_strike(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    _decide(state, outputs, dodges=True, strikes=False)
