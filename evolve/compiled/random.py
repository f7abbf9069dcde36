"""SplitMix64 random numbers (Steele, Lea and Flood 2014), drawn from any record with a uint64 field `rng`."""

import math
from typing import Protocol

import numpy as np

from evolve.compiled.fastmath import F, cos, log
from evolve.compiled.formula import sqrt
from evolve.compiled.jit import rule

GAMMA = np.uint64(0x9E3779B97F4A7C15)
STREAM = np.dtype([("rng", np.uint64)])


class Stream(Protocol):
    """Anything that holds a random state, such as a game's state."""

    rng: np.uint64


@rule
def scramble(x: np.uint64) -> np.uint64:
    """Mix the bits of a word, so that near words become unrelated. No two words give the same result."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@rule
def substream(key: int, index: int) -> np.uint64:
    """Return the random state of item `index` under `key`. Work that is split this way needs no fixed order."""
    return scramble(np.uint64(key) + np.uint64(index + 1) * GAMMA)


@rule
def _fraction(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@rule
def scatter(key: int, index: int) -> float:
    """Return a number from 0 up to 1 that depends only on the integers `key` and `index`. It draws on no stream.

    Use it for parts of a world that must be the same whenever they are looked at, in whatever order.

    Example:
        `scatter(state.seed, pipe)` places the gap of pipe number `pipe`, with no need to store it.
    """
    return _fraction(substream(key, np.int64(index)))  # type: ignore[arg-type]


@rule
def random_bits(stream: Stream) -> np.uint64:
    """Draw 64 random bits."""
    stream.rng += GAMMA
    return scramble(stream.rng)


@rule
def random(stream: Stream) -> float:
    """Draw a float from 0 up to, but not including, 1. In a rule, `stream` is the state: `random(state)`."""
    return _fraction(random_bits(stream))


@rule
def uniform(stream: Stream, low: float, high: float) -> float:
    """Draw a float evenly from `low` up to `high`. In a rule, `stream` is the state: `uniform(state, -1, 1)`."""
    return low + (high - low) * random(stream)


@rule
def below(stream: Stream, count: int) -> int:
    """Draw a whole number from 0 to `count` - 1. In a rule, `stream` is the state: `below(state, 6)`."""
    return int(random(stream) * count)


@rule
def normal_from(bits: np.uint64) -> float:
    """Turn 64 random bits into a standard normal float32 (Box-Muller), never beyond 5.8."""
    radius = F(np.int32(bits >> np.uint64(40)) + np.int32(1)) * F(2.0**-24)
    turn = F(np.int32(bits & np.uint64(0xFFFFFF))) * F(math.tau * 2.0**-24)
    return F(sqrt(abs(F(2) * log(radius)))) * cos(turn)


@rule
def normal(stream: Stream) -> float:
    """Draw a 32-bit float from the standard normal distribution. In a rule, `stream` is the state."""
    return normal_from(random_bits(stream))
