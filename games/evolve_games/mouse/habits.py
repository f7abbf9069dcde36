"""How a mouse behaves, as a table: for each situation and last deed, the chance of each deed.

A deed is a move, with or without an attack. Scripted mice are written as such tables, and counting a person's deeds
gives one too. The mouse that follows that table is the person's stand-in.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Mouse = Literal["brawler", "skirmisher", "sentry", "coward", "circler", "stand-in", "person"]
MICE: tuple[Mouse, ...] = get_args(Mouse)
STAND_IN = MICE.index("stand-in")
PERSON = MICE.index("person")

BANDS = (50, 120, 250, 500)
"""A situation is the band of distance to the nearest enemy, and whether a blow has just landed on either side."""
SITUATIONS = 2 * (len(BANDS) + 1)
STAND, CHARGE, RETREAT, CIRCLE = range(4)
MOVES = 4
DEEDS = 2 * MOVES
"""Deed 2m is move m, and deed 2m + 1 is the same with an attack."""
SHAPE = (SITUATIONS, DEEDS, DEEDS)
"""The shape of a person's record: the situation, the last deed, and the next. The last deed carries their rhythm."""
LAPSES = 0.1  # the share of a scripted mouse's deeds that are random
PAUSES = 0.35  # the share in which it stands and does nothing
PRIOR_TICKS = 3  # in a situation that a person has hardly met, the stand-in does what they do in general

# A letter for each deed: stand, charge, retreat and circle (o). A capital letter attacks as well.
LETTERS = "sScCrRoO"
# Each mouse's deed in each band of distance, nearest first: when calm, and after a blow.
SCRIPTS = {
    "brawler": ("CCccc", "Csccc"),
    "skirmisher": ("SCccc", "rrrrs"),
    "sentry": ("SSSsc", "SSSsc"),
    "coward": ("Srrsc", "rrrrs"),
    "circler": ("SCocc", "ooocc"),
}


def tables(counts: tuple[float, ...]) -> NDArray[np.float32]:
    """Return the cumulative chances of the deeds, shaped [mouse, situation, last deed, deed].

    The scripted mice come first, and then the stand-in, which follows a person's `counts`.
    """
    scripted = _scripted_chances()
    after_any_deed = np.repeat(scripted[:, :, None], DEEDS, axis=2)
    stand_in = _fitted_chances(counts, prior=scripted.mean(axis=(0, 1)))
    return np.cumsum([*after_any_deed, stand_in], axis=3).astype(np.float32)


def _scripted_chances() -> NDArray[np.float64]:
    """Return the chances of the scripted mice, shaped [mouse, situation, deed]."""
    scripts = ["".join(SCRIPTS[name]) for name in MICE[: len(SCRIPTS)]]
    deeds = [[LETTERS.index(letter) for letter in script] for script in scripts]
    one_hot = np.eye(DEEDS)
    return np.asarray(one_hot[deeds] * (1 - LAPSES - PAUSES) + LAPSES / DEEDS + one_hot[2 * STAND] * PAUSES)


def _fitted_chances(counts: tuple[float, ...], prior: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn counts into chances. Where counts are few, the chances lean on the person's more general habits."""
    seen = np.reshape(counts, SHAPE) if counts else np.zeros(SHAPE)
    overall = _shares(seen.sum(axis=(0, 1)) + prior)
    by_last_deed = _shares(seen.sum(axis=0) + overall)
    return _shares(seen + PRIOR_TICKS * by_last_deed)


def _shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale the last axis so that it sums to 1."""
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))
