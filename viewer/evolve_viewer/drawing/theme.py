"""The colours that the window and the plots share."""

from evolve.game.canvas import BLUE, GREEN, GREY, NIGHT, ORANGE, PINK, RED, SKY, STEEL, WHITE, YELLOW, Colour, blend

BACKGROUND: Colour = (17, 21, 29)
CARD: Colour = (25, 30, 41)
STAGE = NIGHT
RULE = STEEL  # grid lines and borders
MUTED = GREY
TEXT = WHITE

# The lines of a fitness curve.
BEST = SKY
MEAN = PINK
CHAMPION = ORANGE

# The signs of weights and of nodes' values.
POSITIVE = SKY
NEGATIVE = ORANGE

GOOD = GREEN
BAD = RED
SERIES = (SKY, ORANGE, GREEN, PINK, YELLOW, BLUE, RED, GREY)


def species_colour(species: int) -> Colour:
    return SERIES[(species - 1) % len(SERIES)]


def nearness_colour(nearness: float) -> Colour:
    """Return a colour from blue when far, through yellow, to vermilion when touching."""
    return blend(SKY, YELLOW, 2 * nearness) if nearness < 0.5 else blend(YELLOW, RED, 2 * nearness - 1)


def ink(colour: Colour) -> str:
    """Return a colour as #rrggbb, for matplotlib."""
    return "#{:02x}{:02x}{:02x}".format(*colour)
