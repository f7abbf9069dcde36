"""How an enemy behaves, and how blows land."""

from evolve.game import HALF, F, Floats, X, Y, bearing, gap, random, routine, rule, slide, uniform
from evolve_games._common.topdown import CLOSED
from evolve_games.roguelike import director, world
from evolve_games.roguelike.world import DRIFT, DRIFT_X, DRIFT_Y, HEALTH, STANCE, STUN, Quest, RoguelikeOptions

IDLE, ATTACK, FOLLOW, FLEE = range(4)
ENEMY_HALF = 16
FULL_HEALTH = 50
SPEED = 5.5
DAMAGE = 10  # of a blow from either side, before the modifiers

# Distances from the player, in pixels.
ATTACK_RANGE = 200
WARY_RANGE = 300
FOLLOW_DISTANCE = 100
CONTACT = 1

# After a blow, the enemy is stunned and knocked back, and a player who was hit is shielded.
STUN_TICKS = 10
KNOCK_TICKS = 4
KNOCK_SPEED = 14
SHIELD_TICKS = 15

# An idle enemy now and then takes a step in a random direction.
STEP_CHANCE = 0.02
STEP_TICKS = 8
STEP_SPEED = 2

SLIVER = 1e-4  # of full health: what rounding may leave of an enemy after its last blow


@rule
def stance(health: float, distance: float) -> int:
    """Return what an enemy does, by its share of full health and its distance from the player."""
    if health > 0.5:
        return ATTACK if distance <= ATTACK_RANGE else IDLE
    if distance > WARY_RANGE:
        return IDLE
    return FOLLOW if health >= 0.25 else FLEE


@rule
def _repel(state: Quest, enemy: Floats) -> None:
    """Stun an enemy, and knock it away from the player."""
    dx, dy = bearing(state.bodies[0], enemy)
    enemy[STUN] = STUN_TICKS
    enemy[DRIFT] = KNOCK_TICKS
    enemy[DRIFT_X] = dx * KNOCK_SPEED
    enemy[DRIFT_Y] = dy * KNOCK_SPEED


@routine
def wound(state: Quest, index: int) -> None:
    """Land the player's attack on an enemy."""
    enemy = state.bodies[index]
    modifiers = state.modifiers
    enemy[HEALTH] -= DAMAGE * modifiers[world.PLAYER_DAMAGE] / (FULL_HEALTH * modifiers[world.ENEMY_HEALTH])
    _repel(state, enemy)
    if enemy[HEALTH] < SLIVER:
        enemy[HEALTH] = 0
        enemy[HALF] = 0
        state.kills += 1
        state.enemies_left -= 1
    group = state.group[state.row, state.column]
    state.healths[group, index - 1] = enemy[HEALTH]


@rule
def _intent(state: Quest, options: RoguelikeOptions, enemy: Floats) -> tuple[float, float]:
    """Set the stance of an enemy that is not stunned, and return the move that it wants to make."""
    distance = gap(enemy, state.bodies[0])
    speed = F(SPEED) * director.speed_factor(state, options)
    enemy[STANCE] = stance(enemy[HEALTH], distance / director.range_factor(state))
    if enemy[STANCE] == IDLE:
        if not enemy[DRIFT] and random(state) < STEP_CHANCE:
            enemy[DRIFT] = STEP_TICKS
            for axis in X, Y:
                enemy[DRIFT_X + axis] = uniform(state, -STEP_SPEED, STEP_SPEED)
        return F(0), F(0)
    if enemy[STANCE] == FOLLOW:
        speed = min(max(distance - F(FOLLOW_DISTANCE), -speed), speed)
    dx, dy = bearing(enemy, state.bodies[0])
    enemy[DRIFT] = 0
    if enemy[STANCE] == FLEE:
        return -dx * speed, -dy * speed
    return dx * speed, dy * speed


@routine
def act(state: Quest, options: RoguelikeOptions, index: int) -> None:
    """Move an enemy, and hurt the player if it touches them."""
    enemy = state.bodies[index]
    player = state.bodies[0]
    stunned = enemy[STUN] > 0
    enemy[STUN] = max(F(0), enemy[STUN] - F(1))
    dx, dy = (F(0), F(0)) if stunned else _intent(state, options, enemy)
    if enemy[DRIFT]:
        dx = enemy[DRIFT_X]
        dy = enemy[DRIFT_Y]
        enemy[DRIFT] -= F(1)
    if dx or dy:
        room = options.rooms[state.layout[state.row, state.column], CLOSED]
        slide(room, F(world.CELL), state.bodies, index, dx, dy)
    if not stunned and not player[STUN] and gap(enemy, player) < CONTACT:
        damage = DAMAGE * state.modifiers[world.ENEMY_DAMAGE]
        player[HEALTH] -= damage
        player[STUN] = SHIELD_TICKS
        state.wounds += damage
        _repel(state, enemy)
