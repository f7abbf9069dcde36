"""The forward pass of a tile.

Values that are annotated as floats are vectors of lanes on the CPU, and single floats on a GPU. An argument `zero` is
such a value, and its width sets how many lanes are computed at once. Indices are cast to unsigned in the hot loops, so
that numba leaves out its handling of negative ones.
"""

from typing import Any

import numpy as np

from evolve.compiled.fastmath import F, clamp
from evolve.compiled.formula import copysign, fma, formula, where
from evolve.compiled.jit import routine, rule
from evolve.compiled.pointers import reader
from evolve.compiled.vectors import LANES, NARROW, load, lowest_bit, narrow_zeros, store, wide_zeros
from evolve.network.activations import activate, finite
from evolve.network.kinds import AGGREGATIONS
from evolve.network.networks import SCALING
from evolve.network.tile import ACTIVATION, AGGREGATION, BIAS, RESPONSE, TRAITS, Rows, Tile, allocate

SUM, PRODUCT, MAX, MIN, MAXABS, MEDIAN, MEAN = range(len(AGGREGATIONS))
ONLY_SUMS = 1 << SUM

tile_at = reader(allocate(np.zeros(2, SCALING), inputs=1, slots=1, edges=1, seats=1))
"""Reads back a tile that has been spilled to an address."""


@formula
def _select(kinds: float, kind: float, chosen: float, other: float) -> float:
    """`chosen` in the lanes of this kind, and `other` in the rest."""
    return where(kinds == kind, chosen, other)


@formula
def _present(weight: float) -> float:
    """1 in lanes that have this edge, else 0."""
    return where(weight == 0.0, where(copysign(1.0, weight) < 0.0, 0.0, 1.0), 1.0)


@formula
def _accumulate(kinds: float, so_far: float, count: float, weight: float, value: float) -> float:
    """Take one more edge into each lane's aggregate, after `count` earlier ones."""
    term = weight * value
    updated = fma(weight, value, so_far)
    updated = where(kinds == PRODUCT, so_far * term, updated)
    updated = where(kinds == MAX, where(term > so_far, term, so_far), updated)
    updated = where(kinds == MIN, where(term < so_far, term, so_far), updated)
    updated = where(kinds == MAXABS, where(abs(term) > abs(so_far), term, so_far), updated)
    return where(_present(weight) > 0.0, where(count > 0.0, updated, term), so_far)


@formula
def _conclude(kinds: float, aggregate: float, count: float) -> float:
    """Each lane's aggregate, once all its `count` edges are in."""
    empty = where(kinds == PRODUCT, 1.0, 0.0)
    return where(count > 0.0, where(kinds == MEAN, aggregate / count, aggregate), empty)


@formula
def _precedes(weight: float, value: float, term: float, earlier: float) -> float:
    """1 where this edge sorts before `term`. `earlier` breaks a tie."""
    other = weight * value
    return _present(weight) * where(other < term, 1.0, where(other == term, earlier, 0.0))


@formula
def _median_share(term: float, weight: float, rank: float, count: float) -> float:
    """What a term of this rank adds to the median: all of itself, half, or nothing."""
    distance = abs(2.0 * rank - (count - 1.0))
    return where(_present(weight) > 0.0, where(distance < 2.0, term / (distance + 1.0), 0.0), 0.0)


# Vectors have no operators outside a formula.
_add = formula(lambda left, right: left + right)
_times = formula(lambda left, right: left * right)
_broadcast = formula(lambda like, value: value)


@routine
def _aggregate(tile: Tile, slot: int, begin: int, lane: int, zero: float) -> float:
    """The aggregate of a slot in which some lane does not sum. Its edges start at row `begin`."""
    weights = tile.weights
    values = tile.values
    sources = tile.sources
    end = tile.slots[slot].end
    kinds = load(tile.traits, slot * TRAITS + AGGREGATION, lane, zero)
    aggregate = zero
    count = zero
    for edge in range(begin, end):
        weight = load(weights, edge, lane, zero)
        aggregate = _accumulate(kinds, aggregate, count, weight, load(values, sources[edge], lane, zero))
        count = _add(count, _present(weight))
    median = zero
    if tile.slots[slot].aggregations & (1 << MEDIAN):
        for edge in range(begin, end):
            weight = load(weights, edge, lane, zero)
            term = _times(weight, load(values, sources[edge], lane, zero))
            rank = zero
            for other in range(begin, end):
                value = load(values, sources[other], lane, zero)
                rank = _add(rank, _precedes(load(weights, other, lane, zero), value, term, other < edge))
            median = _add(median, _median_share(term, weight, rank, count))
    return _select(kinds, MEDIAN, median, _conclude(kinds, aggregate, count))


@rule
def _scaled(value: float, scale: Any) -> float:
    return clamp(fma(value, scale.gain, scale.offset), scale.low, scale.high)


@rule
def _read(rows: Rows, row: int, lane: int, zero: float, folded: bool) -> float:
    """A vector of a row's lanes or, in a folded tile, of copies of its lane 0."""
    return _broadcast(zero, load(rows, row, 0, F(0))) if folded else load(rows, row, lane, zero)


@rule
def forward_lanes(tile: Tile, lane: int, zero: float, folded: bool) -> None:
    """Compute the outputs in `tile.ports` from its inputs, for one vector of lanes that starts at `lane`.

    In a `folded` tile every lane reads the values of lane 0, and hands its node's value back to that lane.
    """
    weights = tile.weights
    values = tile.values
    sources = tile.sources
    traits = tile.traits
    inputs = tile.header[0].inputs
    first_slot = tile.header[0].first_slot
    slots = len(tile.slots)

    for port in range(inputs):
        store(values, port, lane, _scaled(_read(tile.ports, port, lane, zero, folded), tile.scaling[port]))

    first_edge = 0
    for slot in range(first_slot, slots):
        union = tile.slots[np.uint64(slot)]
        if folded and union.lane:  # An earlier slot has computed this node.
            store(values, inputs + slot, 0, load(values, inputs + slot - union.lane, union.lane, F(0)))
            continue

        total = zero
        if union.aggregations <= ONLY_SUMS:
            for edge in range(first_edge, union.end):
                source = _read(values, sources[np.uint64(edge)], lane, zero, folded)
                total = fma(load(weights, edge, lane, zero), source, total)
        else:
            total = _aggregate(tile, slot, first_edge, lane, zero)
        first_edge = union.end
        response = load(traits, slot * TRAITS + RESPONSE, lane, zero)
        value = fma(total, response, load(traits, slot * TRAITS + BIAS, lane, zero))

        # Apply each activation that the slot uses, and keep its result in the lanes that use it.
        remaining = union.activations
        has_several = union.activations & (union.activations - 1)
        while remaining:
            kind = lowest_bit(remaining)
            remaining = remaining & (remaining - 1)  # This clears the lowest bit.
            result = activate(kind, value)
            if not has_several:
                value = result
                break
            value = _select(load(traits, slot * TRAITS + ACTIVATION, lane, zero), kind, result, value)
            if not remaining:
                value = finite(value)  # Lanes that lack this node may have had no activation.
        store(values, inputs + slot, lane, value)

    for port in range(inputs, len(tile.scaling)):  # The outputs are the last slots.
        output = _read(values, inputs + slots - len(tile.scaling) + port, lane, zero, folded)
        store(tile.ports, port, lane, _scaled(output, tile.scaling[np.uint64(port)]))

    if tile.header[0].recurrent:
        for slot in range(first_slot, slots):
            store(values, inputs + slots + slot, lane, _read(values, inputs + slot, lane, zero, folded))


def forward_tile(spilled: int, count: int) -> int:
    """Compute the first `count` lanes of the tile at `spilled`, with the vectors that suit so many."""
    tile = tile_at(spilled)
    if count > LANES // 2:
        forward_lanes(tile, 0, wide_zeros(), False)
    elif count and tile.header[0].folded:
        forward_lanes(tile, 0, narrow_zeros(), True)
    else:
        for lane in range(0, count, NARROW):
            forward_lanes(tile, lane, narrow_zeros(), False)
    return 0
