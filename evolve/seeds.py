"""Every random choice in a run follows from its seed, so there is no random state to save or to lose.

Episode seeds come in three sets that cannot overlap: training, validation and evaluation.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

SET_SIZE = 2**29  # so that every seed fits an int32, which some games need
TRAINING = 1
VALIDATION = 2
EVALUATION = 3


def derive(*words: int | str) -> int:
    """A 63-bit key that is unrelated to the key of any other words."""
    return int.from_bytes(hashlib.blake2b(repr(words).encode(), digest_size=8).digest()) >> 1


def _seeds(which: int, count: int, *words: int) -> NDArray[np.int64]:
    """Consecutive seeds of one set, from a place that `words` pick."""
    first = which * SET_SIZE + derive(which, *words) % (SET_SIZE // 2)
    return np.arange(first, first + count, dtype=np.int64)


def training_seeds(seed: int, generation: int, count: int) -> NDArray[np.int64]:
    """The seeds that all of a generation's genomes play."""
    return _seeds(TRAINING, count, seed, generation)


def validation_seeds(seed: int, used: int, count: int) -> NDArray[np.int64]:
    """The next `count` seeds of a run that has `used` some already, to choose or to measure champions."""
    places = derive(VALIDATION, seed) % SET_SIZE + np.arange(used, used + count, dtype=np.int64)
    return VALIDATION * SET_SIZE + places % SET_SIZE


def evaluation_seeds(seed: int, count: int) -> NDArray[np.int64]:
    """Seeds that no run has trained or been chosen on."""
    return _seeds(EVALUATION, count, seed)
