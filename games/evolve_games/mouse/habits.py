"""How a mouse behaves, as a table: for each situation, the chance of each deed.

Scripted mice are written as such tables, and counting a person's deeds gives one too.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Mouse = Literal["brawler", "skirmisher", "sentry", "coward", "circler", "stand-in", "person"]
MICE: tuple[Mouse, ...] = get_args(Mouse)
PERSON = MICE.index("person")

BANDS = (50, 120, 250, 500)
"""A situation is the band of distance to the nearest enemy, and whether a blow has just landed on either side."""
SITUATIONS = 2 * (len(BANDS) + 1)
STAND, CHARGE, RETREAT, CIRCLE, MOVES = range(5)
DEEDS = 2 * MOVES
"""Deed 2m is move m, and deed 2m + 1 is the same with an attack."""
LAPSES, PAUSES = 0.1, 0.35  # the shares of a scripted mouse's deeds that are random, and that are nothing
PRIOR_TICKS = 20  # in a situation that a person has hardly met, the stand-in does what they do in general

# The move in each band of distance, nearest first: when calm, and after a blow. A capital letter attacks as well.
LETTERS = "sScCrRoO"
SCRIPTS = {
    "brawler": ("CCccc", "Csccc"),
    "skirmisher": ("SCccc", "rrrrs"),
    "sentry": ("SSSsc", "SSSsc"),
    "coward": ("Srrsc", "rrrrs"),
    "circler": ("SCocc", "ooocc"),
}


def tables(counts: tuple[float, ...]) -> NDArray[np.float32]:
    """[mouse, situation, deed]: chances, summed along the deeds. `counts` are those that the stand-in follows."""
    deeds = [[LETTERS.index(letter) for letter in "".join(SCRIPTS[name])] for name in MICE[: len(SCRIPTS)]]
    scripted = np.eye(DEEDS)[deeds] * (1 - LAPSES - PAUSES) + LAPSES / DEEDS + np.eye(DEEDS)[2 * STAND] * PAUSES
    seen = np.reshape(counts or np.zeros(SITUATIONS * DEEDS), (SITUATIONS, DEEDS))
    seen = seen + PRIOR_TICKS * seen.sum(axis=0) / max(1, seen.sum()) + scripted.mean(axis=0)
    fitted = seen / seen.sum(axis=1, keepdims=True)
    return np.cumsum([*scripted, fitted], axis=2).astype(np.float32)
