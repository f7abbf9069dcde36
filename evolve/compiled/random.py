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
    """A bijection of 64-bit words under which near words become unrelated."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@rule
def substream(key: int, index: int) -> np.uint64:
    """The random state of item `index` under `key`. Work that is split this way needs no fixed order."""
    return scramble(np.uint64(key) + np.uint64(index + 1) * GAMMA)


@rule
def _fraction(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@rule
def scatter(key: int, index: int) -> float:
    """A number from 0 up to 1 that is fixed by `key` and `index`, and draws on no stream."""
    return _fraction(substream(key, np.int64(index)))  # type: ignore[arg-type]


@rule
def random_bits(stream: Stream) -> np.uint64:
    """64 random bits."""
    stream.rng += GAMMA
    return scramble(stream.rng)


@rule
def random(stream: Stream) -> float:
    """A float64 from 0 up to, but not including, 1."""
    return _fraction(random_bits(stream))


@rule
def uniform(stream: Stream, low: float, high: float) -> float:
    """A float64 from `low` up to `high`."""
    return low + (high - low) * random(stream)


@rule
def below(stream: Stream, count: int) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(random(stream) * count)


@rule
def normal_from(bits: np.uint64) -> float:
    """Turn 64 random bits into a standard normal float32 (Box-Muller), never beyond 5.8."""
    radius = F(np.int32(bits >> np.uint64(40)) + np.int32(1)) * F(2.0**-24)
    turn = F(np.int32(bits & np.uint64(0xFFFFFF))) * F(math.tau * 2.0**-24)
    return F(sqrt(abs(F(2) * log(radius)))) * cos(turn)


@rule
def normal(stream: Stream) -> float:
    """A standard normal float32."""
    return normal_from(random_bits(stream))
