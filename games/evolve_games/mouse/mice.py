"""The mouse's side: what a scripted one wishes to do, and the record of what a person does."""

from evolve.game import HALF, F, X, Y, bearing, below, eight_way, random, routine, rule, sqrt
from evolve_games._common.topdown import STEPS, nearest
from evolve_games.mouse import habits
from evolve_games.mouse.habits import BANDS, CHARGE, CIRCLE, RETREAT, STAND
from evolve_games.mouse.world import ACTION, FACE_X, FACE_Y, HEIGHT, HELD, ONWARD, WIDTH, Fight, MouseOptions

ATTACKING, INTERACTING = 2, 3  # in `Fight.wish`
REACTION_TICKS, DETOUR_TICKS = 4, 5


@rule
def door_at(side: int) -> tuple[float, float]:
    return F(WIDTH / 2 * (1 + STEPS[side][0])), F(HEIGHT / 2 * (1 + STEPS[side][1]))


@rule
def situation(state: Fight, distance: float) -> int:
    band = 0
    for limit in BANDS:
        band += distance > limit
    return band + (len(BANDS) + 1) * (state.uproar > 0)


@rule
def _choose_deed(state: Fight, options: MouseOptions, distance: float) -> int:
    chances = options.chances[state.habit, situation(state, distance), int(state.bodies[0, ACTION])]
    drawn, deed = random(state), 0
    while deed < habits.DEEDS - 1 and drawn >= chances[deed]:
        deed += 1
    return deed


@routine
def script(state: Fight, options: MouseOptions) -> None:
    """Fight by the habit's table, or with nobody to fight, go on to the next room."""
    mouse, wish = state.bodies[0], state.wish
    enemy, distance = nearest(state.bodies)
    if state.detour:
        state.detour -= 1
    elif not enemy:
        x, y = door_at(ONWARD[state.room])
        x, y = x + STEPS[ONWARD[state.room]][0] * mouse[HALF], y + STEPS[ONWARD[state.room]][1] * mouse[HALF]
        wish[X], wish[Y], wish[ATTACKING], wish[INTERACTING] = x - mouse[X], y - mouse[Y], 0, 1
    else:
        if mouse[HELD] <= 0 or state.habit == habits.STAND_IN:
            mouse[ACTION], mouse[HELD] = _choose_deed(state, options, distance), REACTION_TICKS
        mouse[HELD], wish[INTERACTING] = mouse[HELD] - 1, 0
        move, wish[ATTACKING] = divmod(int(mouse[ACTION]), 2)
        dx, dy = bearing(mouse, state.bodies[enemy])
        ahead, aside = F(move == CHARGE) - F(move == RETREAT), F(move == CIRCLE) * F(1 - 2 * (state.kills & 1))
        wish[X], wish[Y] = ahead * dx - aside * dy, ahead * dy + aside * dx
        if move == STAND and (wish[ATTACKING] or state.habit != habits.STAND_IN):
            mouse[FACE_X], mouse[FACE_Y] = eight_way(dx, dy)


@rule
def sidestep(state: Fight) -> None:
    """A scripted mouse that has run into something turns left or right for a moment."""
    hand, state.detour = F(2 * below(state, 2) - 1), DETOUR_TICKS
    state.wish[X], state.wish[Y] = -hand * state.wish[Y], hand * state.wish[X]


@rule
def record(state: Fight, before: int, dx: float, dy: float) -> None:
    """Count a person's move, in shares of full speed, as the deed that is most like it in the situation `before`."""
    enemy, distance = nearest(state.bodies)
    if enemy:
        blocked = distance == 0 and (state.wish[X] != 0 or state.wish[Y] != 0)  # by the enemy itself
        ahead, moved = state.closing[enemy], sqrt(dx * dx + dy * dy)
        move = CHARGE if blocked or ahead > 0.6 * moved else RETREAT if ahead < -0.6 * moved else CIRCLE
        deed = 2 * (move if moved or blocked else STAND) + (state.wish[ATTACKING] > 0)
        state.deeds[before, int(state.bodies[0, ACTION]), deed] += 1
        state.bodies[0, ACTION] = deed
