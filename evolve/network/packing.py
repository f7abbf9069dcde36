"""Putting networks into a tile.

Networks are lined up from their last node, so outputs always meet, and a network's nodes keep their slots whoever
shares the tile. A tile of one network is folded: neighbouring nodes that do not read one another take the idle lanes
of the first one's slot, and are computed together. Each still sums its own edges in its own order, so no bit changes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import routine, rule
from evolve.compiled.vectors import LANES, NARROW
from evolve.network.networks import Networks
from evolve.network.tile import ABSENT, ACTIVATION, AGGREGATION, BIAS, NO_ROW, RESPONSE, TRAITS, Rows, Tile

UNNUMBERED = 0
"""In `row_of`, marks an edge of the union that has yet to be given its row."""


@rule
def _value_row(source: int, inputs: int, nodes: int, first_slot: int) -> int:
    """Where a network's source lies in the tile's values, when its nodes start at `first_slot`."""
    # The unused slots come before this tick's nodes, and again before the last tick's. A branch here would be slower.
    gaps = int(source >= inputs) + int(source >= inputs + nodes)
    return source + first_slot * gaps


@routine
def pack(tile: Tile, networks: Networks, indices: NDArray[np.int64], count: int) -> None:
    """Rebuild the tile, with network `indices[lane]` in each of the first `count` lanes. Memory is kept."""
    unite(tile, networks, indices, count)
    begin = 0
    for end in range(1, count + 1):
        if end == count or indices[end] != indices[begin]:  # Neighbours with the same network are filled together.
            if end == begin + 1:  # This is the same call, but its loops over lanes compile away.
                place(tile, networks, indices[begin], begin, begin + 1)
            else:
                place(tile, networks, indices[begin], begin, end)
            begin = end


@rule
def swap_network(tile: Tile, networks: Networks, index: int, lane: int) -> bool:
    """Put another network in a lane. Return False if the union lacks one of its nodes or edges."""
    for edge in range(tile.header[0].edges):
        tile.weights[edge, lane] = ABSENT
    return place(tile, networks, index, lane, lane + 1)


@rule
def unite(tile: Tile, networks: Networks, indices: NDArray[np.int64], count: int) -> None:
    """Lay out the union of some networks, with every lane empty. Lanes can then be filled side by side."""
    header = tile.header[0]
    slots = len(tile.slots)
    header.folded = count == 1
    header.first_slot = slots
    for lane in range(count):
        header.first_slot = min(header.first_slot, slots - networks.spans[indices[lane]].nodes)

    for slot in range(header.first_slot, slots):
        union = tile.slots[slot]
        union.activations = 0
        union.aggregations = 0
        union.lane = 0
        for value in range(len(tile.values)):
            tile.row_of[slot, value] = NO_ROW

    last_topology = -1
    for lane in range(count):
        span = networks.spans[indices[lane]]
        if span.node == last_topology:
            continue
        last_topology = span.node
        first_slot = slots - span.nodes
        edge = 0
        for node in range(span.nodes):
            own_slot = first_slot + node
            if count == 1 and node > 0:
                tile.slots[own_slot].lane = _folded_lane(networks, span, node, tile.slots[own_slot - 1].lane)
            slot = own_slot - tile.slots[own_slot].lane
            _note_kinds(tile.slots[slot], networks.nodes[span.node + node])
            while edge < networks.nodes[span.node + node].end:
                source = networks.sources[span.edge + edge]
                tile.row_of[slot, _value_row(source, networks.inputs, span.nodes, first_slot)] = UNNUMBERED
                edge += 1
    _number_rows(tile)


@rule
def _folded_lane(networks: Networks, span: Any, node: int, previous_lane: int) -> int:
    """The lane after the previous node's, if this node can be computed with those before it. Otherwise 0."""
    previous = networks.nodes[span.node + node - 1]
    current = networks.nodes[span.node + node]
    lane = (previous_lane + 1) % NARROW
    if previous.aggregation or current.aggregation:  # Only sums, whose code is 0, are folded.
        lane = 0
    for edge in range(previous.end, current.end):
        source_node = networks.sources[span.edge + edge] - networks.inputs
        if node - lane <= source_node < node:
            lane = 0
    return lane


@rule
def _note_kinds(union: Any, node: Any) -> None:
    """Add a node's activation and aggregation to those that its slot uses."""
    union.activations |= 1 << int(node.activation)
    union.aggregations |= 1 << int(node.aggregation)


@rule
def _number_rows(tile: Tile) -> None:
    """Give each edge of the union a row of weights, which is absent in every lane."""
    header = tile.header[0]
    row = 0
    for slot in range(header.first_slot, len(tile.slots)):
        for value in range(len(tile.values)):
            if tile.row_of[slot, value] == UNNUMBERED:
                tile.row_of[slot, value] = row
                tile.sources[row] = value
                for lane in range(LANES):
                    tile.weights[row, lane] = ABSENT
                row += 1
        tile.slots[slot].end = row
    header.edges = row


@rule
def place(tile: Tile, networks: Networks, index: int, begin: int, end: int) -> bool:
    """Write a network into the empty lanes `begin` to `end`. False if the union lacks one of its nodes or edges.

    Zero is added to each weight, which turns -0 into +0, so that no weight is taken to be ABSENT.
    """
    header = tile.header[0]
    span = networks.spans[index]
    nodes = networks.nodes[span.node : span.node + span.nodes]
    edges = int(span.edges)
    parameters = networks.parameters[span.parameter :]
    first_slot = len(tile.slots) - len(nodes)
    if first_slot < header.first_slot:
        return False

    edge = 0
    if len(networks.sources) == edges == header.edges and not header.folded:  # Its edges are the whole union.
        for edge in range(edges):
            _fill(tile.weights, edge, begin, end, parameters[edge] + np.float32(0))
        edge = edges

    for position in range(len(nodes)):
        node = nodes[position]
        fold = tile.slots[np.uint64(first_slot + position)].lane
        slot = first_slot + position - fold
        left = begin + fold
        right = end + fold
        while edge < node.end:
            source = networks.sources[span.edge + edge]
            row = tile.row_of[slot, _value_row(source, networks.inputs, len(nodes), first_slot)]
            if row < 0:
                return False
            _fill(tile.weights, row, left, right, parameters[edge] + np.float32(0))
            edge += 1
        _fill(tile.traits, slot * TRAITS + BIAS, left, right, parameters[edges + position])
        _fill(tile.traits, slot * TRAITS + RESPONSE, left, right, node.response)
        _fill(tile.traits, slot * TRAITS + ACTIVATION, left, right, np.float32(node.activation))
        _fill(tile.traits, slot * TRAITS + AGGREGATION, left, right, np.float32(node.aggregation))
        _note_kinds(tile.slots[slot], node)
    return True


@rule
def _fill(rows: Rows, row: int, begin: int, end: int, value: np.float32) -> None:
    """Write `value` to lanes `begin` to `end` of a row. There is at least one."""
    rows[np.uint64(row), np.uint64(begin)] = value
    for lane in range(begin + 1, end):
        rows[np.uint64(row), np.uint64(lane)] = value
