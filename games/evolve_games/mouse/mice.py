"""The mouse's side: what a scripted one wishes to do, and the record of what a person does."""

from evolve.game import HALF, F, X, Y, bearing, below, eight_way, random, routine, rule, sqrt
from evolve_games._common.topdown import STEPS, nearest
from evolve_games.mouse import habits
from evolve_games.mouse.habits import BANDS, CHARGE, CIRCLE, RETREAT, STAND
from evolve_games.mouse.world import ACTION, FACE_X, FACE_Y, HEIGHT, HELD, ONWARD, WIDTH, Fight, MouseOptions

# The entries of `Fight.wish` that follow X and Y.
ATTACKING = 2
INTERACTING = 3

REACTION_TICKS = 4  # a scripted mouse keeps to a deed for this long
DETOUR_TICKS = 5
STRAIGHT = 0.6  # a move is a charge or a retreat if more than this share of it is towards or away from the enemy


@rule
def door_at(side: int) -> tuple[float, float]:
    """Return the middle of the door on one side of a room."""
    dx, dy = STEPS[side]
    return F(WIDTH / 2 * (1 + dx)), F(HEIGHT / 2 * (1 + dy))


@rule
def situation(state: Fight, distance: float) -> int:
    """Return the mouse's situation, when the nearest enemy is at `distance`."""
    band = 0
    for limit in BANDS:
        if distance > limit:
            band += 1
    after_blow = len(BANDS) + 1 if state.uproar > 0 else 0  # those situations follow the calm ones
    return band + after_blow


@rule
def _choose_deed(state: Fight, options: MouseOptions, distance: float) -> int:
    """Draw the mouse's next deed from its table."""
    last_deed = int(state.bodies[0, ACTION])
    cumulative = options.chances[state.habit, situation(state, distance), last_deed]
    drawn = random(state)
    deed = 0
    while deed < habits.DEEDS - 1 and drawn >= cumulative[deed]:
        deed += 1
    return deed


@rule
def _head_for_door(state: Fight) -> None:
    """Wish to open the door to the next room, and to reach a point just beyond it."""
    mouse = state.bodies[0]
    side = ONWARD[state.room]
    door_x, door_y = door_at(side)
    dx, dy = STEPS[side]
    state.wish[X] = door_x + dx * mouse[HALF] - mouse[X]
    state.wish[Y] = door_y + dy * mouse[HALF] - mouse[Y]
    state.wish[ATTACKING] = 0
    state.wish[INTERACTING] = 1


@rule
def _fight(state: Fight, options: MouseOptions, enemy: int, distance: float) -> None:
    """Wish to carry out a deed against the nearest enemy, and choose a new deed if it is time."""
    mouse = state.bodies[0]
    wish = state.wish
    if mouse[HELD] <= 0 or state.habit == habits.STAND_IN:
        mouse[ACTION] = _choose_deed(state, options, distance)
        mouse[HELD] = REACTION_TICKS
    mouse[HELD] -= 1
    move, attacking = divmod(int(mouse[ACTION]), 2)
    wish[INTERACTING] = 0
    wish[ATTACKING] = attacking
    dx, dy = bearing(mouse, state.bodies[enemy])
    ahead = F(move == CHARGE) - F(move == RETREAT)  # 1, -1 or 0
    way_round = F(-1) if state.kills & 1 else F(1)  # it changes with every kill
    aside = F(move == CIRCLE) * way_round
    wish[X] = ahead * dx - aside * dy
    wish[Y] = ahead * dy + aside * dx
    if move == STAND and (wish[ATTACKING] or state.habit != habits.STAND_IN):
        mouse[FACE_X], mouse[FACE_Y] = eight_way(dx, dy)


@routine
def script(state: Fight, options: MouseOptions) -> None:
    """Set a scripted mouse's wish: to fight by its table, or with nobody to fight, to go on to the next room."""
    enemy, distance = nearest(state.bodies)
    if state.detour:
        state.detour -= 1
    elif not enemy:
        _head_for_door(state)
    else:
        _fight(state, options, enemy, distance)


@rule
def sidestep(state: Fight) -> None:
    """Turn a scripted mouse that has run into something to its left or right, for a moment."""
    side = F(2 * below(state, 2) - 1)  # -1 or 1
    state.detour = DETOUR_TICKS
    dx = state.wish[X]
    dy = state.wish[Y]
    state.wish[X] = -side * dy
    state.wish[Y] = side * dx


@rule
def record(state: Fight, before: int, dx: float, dy: float) -> None:
    """Count a person's move, in shares of full speed, as the deed that is most like it in the situation `before`."""
    enemy, distance = nearest(state.bodies)
    if not enemy:
        return
    pushing = distance == 0 and (state.wish[X] != 0 or state.wish[Y] != 0)  # against the enemy itself
    ahead = state.closing[enemy]
    moved = sqrt(dx * dx + dy * dy)
    if pushing or ahead > STRAIGHT * moved:
        move = CHARGE
    elif ahead < -STRAIGHT * moved:
        move = RETREAT
    else:
        move = CIRCLE
    if not moved and not pushing:
        move = STAND
    deed = 2 * move + 1 if state.wish[ATTACKING] > 0 else 2 * move
    last_deed = int(state.bodies[0, ACTION])
    state.deeds[before, last_deed, deed] += 1
    state.bodies[0, ACTION] = deed
