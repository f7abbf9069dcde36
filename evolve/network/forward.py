"""The forward pass of a tile. `zero` is a vector of zeros, and its width sets how many lanes are computed at once."""

from functools import cache
from typing import Any

import numpy as np

from evolve.compiled.fastmath import F, clamp
from evolve.compiled.formula import copysign, fma, formula, where
from evolve.compiled.jit import Native, routine, rule
from evolve.compiled.pointers import call_address, reader
from evolve.compiled.vectors import LANES, NARROW, load, lowest_bit, narrow_zeros, store, wide_zeros
from evolve.network.activations import activate, finite
from evolve.network.form import SCALING
from evolve.network.kinds import AGGREGATIONS
from evolve.network.tile import ACTIVATION, AGGREGATION, BIAS, RESPONSE, TRAITS, Rows, Tile, allocate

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
_spread = formula(lambda like, value: value)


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
def _scaled(value: float, scale: Any) -> float:
    return clamp(fma(value, scale.gain, scale.offset), scale.low, scale.high)


@rule
def _read(rows: Rows, row: int, lane: int, zero: float, folded: bool) -> float:
    return _spread(zero, load(rows, row, 0, F(0))) if folded else load(rows, row, lane, zero)


@rule
def forward_lanes(tile: Tile, lane: int, zero: float, folded: bool) -> None:
    """Compute the outputs in `tile.ports` from its inputs, for one vector of lanes that starts at `lane`.

    In a `folded` tile every lane reads the values of lane 0, and hands its node's value back to that lane.
    """
    weights, values, sources, traits = tile.weights, tile.values, tile.sources, tile.traits
    first, inputs, slots, row = tile.header[0].first, tile.header[0].inputs, len(tile.slots), 0
    for port in range(inputs):
        store(values, port, lane, _scaled(_read(tile.ports, port, lane, zero, folded), tile.scaling[port]))
    for slot in range(first, slots):
        union, total = tile.slots[np.uint64(slot)], zero
        if folded and union.lane:
            store(values, inputs + slot, 0, load(values, inputs + slot - union.lane, union.lane, F(0)))
            continue
        if union.aggregations <= 1 << SUM:
            for edge in range(row, union.end):
                source = _read(values, sources[np.uint64(edge)], lane, zero, folded)
                total = fma(load(weights, edge, lane, zero), source, total)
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
        output = _read(values, inputs + slots - len(tile.scaling) + port, lane, zero, folded)
        store(tile.ports, port, lane, _scaled(output, tile.scaling[np.uint64(port)]))
    if tile.header[0].recurrent:
        for slot in range(first, slots):
            store(values, inputs + slots + slot, lane, _read(values, inputs + slot, lane, zero, folded))


def _forward(address: int, count: int) -> int:
    tile = tile_at(address)
    if count > LANES // 2:
        forward_lanes(tile, 0, wide_zeros(), False)
    elif count and tile.header[0].folded:
        forward_lanes(tile, 0, narrow_zeros(), True)
    else:
        for lane in range(0, count, NARROW):
            forward_lanes(tile, lane, narrow_zeros(), False)
    return 0


@cache
def compiled_forward() -> Native:
    """The pass behind an address. It is the largest piece of code there is, and this way it is compiled only once."""
    return Native(_forward)


@rule
def forward(address: int, spilled_tile: int, count: int) -> None:
    """Compute the first `count` lanes, through `compiled_forward().address`."""
    call_address(address, (spilled_tile, count))
