"""The Director, who watches the player and keeps the game about as hard as they can bear."""

from evolve.game import F, clamp, exp, random, routine, rule
from evolve_games.roguelike.world import ENEMY_RANGE, ENEMY_SPEED, HEALTH, MODIFIERS, Quest, RoguelikeOptions

FULL_HEALTH = 100
TICKS_A_SECOND = 30
MOOD_TICKS = 15 * TICKS_A_SECOND  # a new mood is drawn this often
WATCHED_SECONDS = 300  # the Director's impatience grows for this long in a level

MOODS = ("gentle", "forgiving", "neutral", "annoyed", "angry", "bloodlust")
NEUTRAL = MOODS.index("neutral")
TEMPERS = (0.8, 0.9, 1.0, 1.1, 1.3, 2.0)  # each mood's factor on the enemies' speed and range
USUAL_CHANCES = (0.04, 0.1, 0.7, 0.1, 0.04, 0.02)  # of drawing each mood
ITEM_CHANCES = (0.3, 0.16, 0.08, 0.05, 0.02, 0.0)  # of an item in a new room, in each mood

# After a level, each modifier grows by STEADY, plus SWING times the player's form from -1 to 1.
STEADY = (0.08, 0.14, 0.06, 0.04, 0.02)
SWING = (0.08, 0.14, 0.06, 0.04, -0.04)
BAD_LEVEL_WOUNDS = 50  # losing this much health in a level gives the worst form
HEALED_SHARE = 0.5


@rule
def _health(state: Quest) -> float:
    """Return the player's share of full health."""
    return F(state.bodies[0, HEALTH] / F(FULL_HEALTH))


@rule
def _lateness(state: Quest) -> float:
    """Return how long the player has spent in this level, from 0 to 1."""
    return min(F(state.clock) / F(WATCHED_SECONDS * TICKS_A_SECOND), F(1))


@routine
def draw_mood(state: Quest) -> None:
    """Draw a new mood at random.

    Wounds tilt the usual chances towards kindness. Kills while healthy, and dawdling, tilt them the other way.
    """
    health = _health(state)
    share_slain = 1 - state.enemies_left / state.enemies
    tilt = 2.5 * (health - 1) + health * (2.5 * share_slain + 0.5 * _lateness(state))
    total = 0.0
    for mood in range(len(MOODS)):
        weight = USUAL_CHANCES[mood] * exp(tilt * (mood - NEUTRAL))
        total += weight
        if random(state) * total < weight:
            state.mood = mood


@rule
def health_factor(health: float) -> float:
    """Return the factor on the enemies' speed for the player's share of full health.

    It is the parabola through 1 at full health, 2/3 at 62.5% and 1 at 25%: mercy for a while, and then none.
    """
    off_centre = (health - F(0.625)) / F(0.375)
    return (F(2) + off_centre * off_centre) / F(3)


@rule
def speed_factor(state: Quest, options: RoguelikeOptions) -> float:
    """Return the factor on the enemies' speed, from the mood, the time, the player's health and earlier levels."""
    impatience = F(1) + F(0.5) * _lateness(state)
    urge = F(TEMPERS[state.mood]) * impatience * health_factor(_health(state))
    return F(state.modifiers[ENEMY_SPEED] * urge) if options.director else F(1)


@rule
def range_factor(state: Quest) -> float:
    """Return the factor on the distances at which enemies notice the player."""
    return F(state.modifiers[ENEMY_RANGE] * F(TEMPERS[state.mood]))


@routine
def review_level(state: Quest) -> None:
    """Change the modifiers for good, by how little the level hurt, and heal half of what is missing."""
    form = clamp(1 - 2 * state.wounds / BAD_LEVEL_WOUNDS, -1, 1)
    for modifier in range(MODIFIERS):
        state.modifiers[modifier] *= 1 + STEADY[modifier] + SWING[modifier] * form
    state.bodies[0, HEALTH] += HEALED_SHARE * (FULL_HEALTH - state.bodies[0, HEALTH])
