"""The forward pass of a tile. `zero` is a vector of zeros, and its width sets how many lanes are computed at once."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from evolve.compiled.fastmath import clamp
from evolve.compiled.formula import copysign, fma, formula, where
from evolve.compiled.jit import native, routine, rule
from evolve.compiled.pointers import call_address, reader
from evolve.compiled.vectors import LANES, NARROW, load, lowest_bit, narrow_zeros, store, wide_zeros
from evolve.network.activations import activate, finite
from evolve.network.form import SCALING
from evolve.network.kinds import AGGREGATIONS
from evolve.network.tile import ACTIVATION, AGGREGATION, BIAS, RESPONSE, TRAITS, Tile, allocate

SUM, PRODUCT, MAX, MIN, MAXABS, MEDIAN, MEAN = range(len(AGGREGATIONS))

tile_at = reader(allocate(np.zeros(2, SCALING), inputs=1, slots=1, rows=1, seats=1))


@formula
def _select(kinds: float, kind: float, chosen: float, other: float) -> float:
    return where(kinds == kind, chosen, other)


@formula
def _present(weight: float) -> float:
    """1 in lanes that have this edge, else 0."""
    return where(weight == 0.0, where(copysign(1.0, weight) < 0.0, 0.0, 1.0), 1.0)


@formula
def _fold(kinds: float, so_far: float, count: float, weight: float, value: float) -> float:
    """Take one more edge into each lane's aggregate, after `count` earlier ones."""
    term = weight * value
    folded = fma(weight, value, so_far)
    folded = where(kinds == PRODUCT, so_far * term, folded)
    folded = where(kinds == MAX, where(term > so_far, term, so_far), folded)
    folded = where(kinds == MIN, where(term < so_far, term, so_far), folded)
    folded = where(kinds == MAXABS, where(abs(term) > abs(so_far), term, so_far), folded)
    return where(_present(weight) > 0.0, where(count > 0.0, folded, term), so_far)


@formula
def _conclude(kinds: float, folded: float, count: float) -> float:
    empty = where(kinds == PRODUCT, 1.0, 0.0)
    return where(count > 0.0, where(kinds == MEAN, folded / count, folded), empty)


@formula
def _precedes(weight: float, value: float, term: float, earlier: float) -> float:
    """1 where this edge sorts before `term`. `earlier` breaks a tie."""
    other = weight * value
    return _present(weight) * where(other < term, 1.0, where(other == term, earlier, 0.0))


@formula
def _middle_part(term: float, weight: float, rank: float, count: float) -> float:
    """What a term of this rank adds to the median: all of itself, half, or nothing."""
    distance = abs(2.0 * rank - (count - 1.0))
    return where(_present(weight) > 0.0, where(distance < 2.0, term / (distance + 1.0), 0.0), 0.0)


_add = formula(lambda a, b: a + b)
_times = formula(lambda a, b: a * b)


@routine
def _aggregate(tile: Tile, slot: int, begin: int, lane: int, zero: float) -> float:
    """The aggregate of a slot in which some lane does not sum."""
    weights, values, sources, end = tile.weights, tile.values, tile.sources, tile.slots[slot].end
    kinds, folded, count = load(tile.traits, slot * TRAITS + AGGREGATION, lane, zero), zero, zero
    for row in range(begin, end):
        weight = load(weights, row, lane, zero)
        folded = _fold(kinds, folded, count, weight, load(values, sources[row], lane, zero))
        count = _add(count, _present(weight))
    median = zero
    if tile.slots[slot].aggregations >> MEDIAN & 1:
        for row in range(begin, end):
            weight = load(weights, row, lane, zero)
            term, rank = _times(weight, load(values, sources[row], lane, zero)), zero
            for other in range(begin, end):
                value = load(values, sources[other], lane, zero)
                rank = _add(rank, _precedes(load(weights, other, lane, zero), value, term, other < row))
            median = _add(median, _middle_part(term, weight, rank, count))
    return _select(kinds, MEDIAN, median, _conclude(kinds, folded, count))


@rule
def forward_lanes(tile: Tile, lane: int, zero: float) -> None:
    """Compute the outputs in `tile.ports` from its inputs, for one vector of lanes that starts at `lane`."""
    weights, values, sources, traits = tile.weights, tile.values, tile.sources, tile.traits
    first, inputs, slots, row = tile.header[0].first, tile.header[0].inputs, len(tile.slots), 0
    for port in range(inputs):
        scale = tile.scaling[port]
        scaled = fma(load(tile.ports, port, lane, zero), scale.gain, scale.offset)
        store(values, port, lane, clamp(scaled, scale.low, scale.high))
    for slot in range(first, slots):
        union, total = tile.slots[np.uint64(slot)], zero
        if union.aggregations <= 1 << SUM:
            for edge in range(row, union.end):
                total = fma(load(weights, edge, lane, zero), load(values, sources[np.uint64(edge)], lane, zero), total)
        else:
            total = _aggregate(tile, slot, row, lane, zero)
        row = union.end
        response = load(traits, slot * TRAITS + RESPONSE, lane, zero)
        value = fma(total, response, load(traits, slot * TRAITS + BIAS, lane, zero))
        remaining, mixed = union.activations, union.activations & (union.activations - 1)
        while remaining:  # apply each activation that the slot uses, and keep it in the lanes that use it
            kind, remaining = lowest_bit(remaining), remaining & (remaining - 1)
            result = activate(kind, value)
            if not mixed:
                value = result
                break
            value = _select(load(traits, slot * TRAITS + ACTIVATION, lane, zero), kind, result, value)
            if not remaining:
                value = finite(value)  # in lanes that lack this node
        store(values, inputs + slot, lane, value)
    for port in range(inputs, len(tile.scaling)):
        scale = tile.scaling[np.uint64(port)]
        scaled = fma(load(values, inputs + slots - len(tile.scaling) + port, lane, zero), scale.gain, scale.offset)
        store(tile.ports, port, lane, clamp(scaled, scale.low, scale.high))
    if tile.header[0].recurrent:
        for slot in range(first, slots):
            store(values, inputs + slots + slot, lane, load(values, inputs + slot, lane, zero))


def _forward(address: int, count: int) -> int:
    tile = tile_at(address)
    if count > LANES // 2:
        forward_lanes(tile, 0, wide_zeros())
    else:
        for lane in range(0, count, NARROW):
            forward_lanes(tile, lane, narrow_zeros())
    return 0


@cache
def compiled_forward() -> Any:
    """The pass as a C function. It is the largest piece of code there is, and this way it is compiled only once."""
    return native(_forward, types.intp(types.intp, types.intp))


@rule
def forward(address: int, spilled_tile: int, count: int) -> None:
    """Compute the first `count` lanes, through `compiled_forward().address`."""
    call_address(address, (spilled_tile, count))
