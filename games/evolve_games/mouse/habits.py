"""How a mouse behaves, as a table: for each situation and last deed, the chance of each deed.

Scripted mice are written as such tables, and counting a person's deeds gives one too.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Mouse = Literal["brawler", "skirmisher", "sentry", "coward", "circler", "stand-in", "person"]
MICE: tuple[Mouse, ...] = get_args(Mouse)
STAND_IN, PERSON = MICE.index("stand-in"), MICE.index("person")

BANDS = (50, 120, 250, 500)
"""A situation is the band of distance to the nearest enemy, and whether a blow has just landed on either side."""
SITUATIONS = 2 * (len(BANDS) + 1)
STAND, CHARGE, RETREAT, CIRCLE, MOVES = range(5)
DEEDS = 2 * MOVES
"""Deed 2m is move m, and deed 2m + 1 is the same with an attack."""
SHAPE = (SITUATIONS, DEEDS, DEEDS)
"""Of a record: the situation, the last deed, and the next. The last deed carries a person's rhythm."""
LAPSES, PAUSES = 0.1, 0.35  # the shares of a scripted mouse's deeds that are random, and that are nothing
PRIOR_TICKS = 3  # in a situation that a person has hardly met, the stand-in does what they do in general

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
    """[mouse, situation, last deed, deed]: chances, summed along the deeds. The stand-in follows `counts`."""
    deeds = [[LETTERS.index(letter) for letter in "".join(SCRIPTS[name])] for name in MICE[: len(SCRIPTS)]]
    scripted = np.eye(DEEDS)[deeds] * (1 - LAPSES - PAUSES) + LAPSES / DEEDS + np.eye(DEEDS)[2 * STAND] * PAUSES
    seen = np.reshape(counts, SHAPE) if counts else np.zeros(SHAPE)
    in_general = _shares(seen.sum(axis=0) + _shares(seen.sum(axis=(0, 1)) + scripted.mean(axis=(0, 1))))
    fitted = _shares(seen + PRIOR_TICKS * in_general)
    return np.cumsum([*np.repeat(scripted[:, :, None], DEEDS, axis=2), fitted], axis=3).astype(np.float32)


def _shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))
