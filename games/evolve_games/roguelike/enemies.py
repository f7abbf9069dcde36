"""How an enemy behaves, and how blows land."""

from evolve.game import HALF, F, Floats, X, Y, bearing, gap, random, routine, rule, slide, uniform
from evolve_games._common.topdown import CLOSED
from evolve_games.roguelike import director, world
from evolve_games.roguelike.world import DRIFT, DRIFT_X, DRIFT_Y, HEALTH, STANCE, STUN, Quest, RoguelikeOptions

IDLE, ATTACK, FOLLOW, FLEE = range(4)
ENEMY_HALF, FULL_HEALTH, SPEED, DAMAGE = 16, 50, 5.5, 10
ATTACK_RANGE, WARY_RANGE, FOLLOW_DISTANCE, CONTACT = 200, 300, 100, 1
STUN_TICKS, KNOCK_TICKS, KNOCK_SPEED, SHIELD_TICKS = 10, 4, 14, 15
STEP_CHANCE, STEP_TICKS, STEP_SPEED = 0.02, 8, 2
SLIVER = 1e-4  # of full health: what rounding may leave of an enemy after its last blow


@rule
def stance(health: float, distance: float) -> int:
    """What an enemy does, by its share of full health and its distance from the player."""
    if health > 0.5:
        return ATTACK if distance <= ATTACK_RANGE else IDLE
    return IDLE if distance > WARY_RANGE else FOLLOW if health >= 0.25 else FLEE


@rule
def _repel(state: Quest, enemy: Floats) -> None:
    dx, dy = bearing(state.bodies[0], enemy)
    enemy[STUN], enemy[DRIFT] = STUN_TICKS, KNOCK_TICKS
    enemy[DRIFT_X], enemy[DRIFT_Y] = dx * KNOCK_SPEED, dy * KNOCK_SPEED


@routine
def wound(state: Quest, index: int) -> None:
    """The player's attack lands on a body."""
    enemy, modifiers = state.bodies[index], state.modifiers
    enemy[HEALTH] -= DAMAGE * modifiers[world.PLAYER_DAMAGE] / (FULL_HEALTH * modifiers[world.ENEMY_HEALTH])
    _repel(state, enemy)
    if enemy[HEALTH] < SLIVER:
        enemy[HEALTH], enemy[HALF], state.kills, state.enemies_left = 0, 0, state.kills + 1, state.enemies_left - 1
    state.healths[state.group[state.row, state.column], index - 1] = enemy[HEALTH]


@rule
def _intent(state: Quest, options: RoguelikeOptions, enemy: Floats) -> tuple[float, float]:
    """The move of an enemy that is not stunned."""
    distance, speed = gap(enemy, state.bodies[0]), F(SPEED) * director.speed_factor(state, options)
    enemy[STANCE] = stance(enemy[HEALTH], distance / director.range_factor(state))
    if enemy[STANCE] == IDLE:
        if not enemy[DRIFT] and random(state) < STEP_CHANCE:
            enemy[DRIFT] = STEP_TICKS
            for axis in X, Y:
                enemy[DRIFT_X + axis] = uniform(state, -STEP_SPEED, STEP_SPEED)
        return F(0), F(0)
    if enemy[STANCE] == FOLLOW:
        speed = min(max(distance - F(FOLLOW_DISTANCE), -speed), speed)
    (dx, dy), enemy[DRIFT] = bearing(enemy, state.bodies[0]), 0
    return (-dx * speed, -dy * speed) if enemy[STANCE] == FLEE else (dx * speed, dy * speed)


@routine
def act(state: Quest, options: RoguelikeOptions, index: int) -> None:
    enemy, player = state.bodies[index], state.bodies[0]
    stunned, enemy[STUN] = enemy[STUN] > 0, max(F(0), enemy[STUN] - F(1))
    dx, dy = (F(0), F(0)) if stunned else _intent(state, options, enemy)
    if enemy[DRIFT]:
        dx, dy, enemy[DRIFT] = enemy[DRIFT_X], enemy[DRIFT_Y], enemy[DRIFT] - F(1)
    if dx or dy:
        slide(options.rooms[state.layout[state.row, state.column], CLOSED], F(world.CELL), state.bodies, index, dx, dy)
    if not stunned and not player[STUN] and gap(enemy, player) < CONTACT:
        damage = DAMAGE * state.modifiers[world.ENEMY_DAMAGE]
        player[HEALTH], player[STUN], state.wounds = player[HEALTH] - damage, SHIELD_TICKS, state.wounds + damage
        _repel(state, enemy)
