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
from evolve.network.form import Networks
from evolve.network.tile import ABSENT, ACTIVATION, AGGREGATION, BIAS, RESPONSE, TRAITS, Rows, Tile


@rule
def _value_row(source: int, inputs: int, nodes: int, shift: int) -> int:
    """Where a network's source lies in the tile's values, when its nodes start at slot `shift`."""
    return source + shift * (int(source >= inputs) + int(source >= inputs + nodes))


@routine
def pack(tile: Tile, networks: Networks, genomes: NDArray[np.int64], count: int) -> None:
    """Rebuild the tile so that lane i holds network `genomes[i]`, for the first `count` lanes. Memory is kept."""
    unite(tile, networks, genomes, count)
    begin = 0
    for lane in range(1, count + 1):
        if lane == count or genomes[lane] != genomes[begin]:
            if lane == begin + 1:  # the same call, but its loops over lanes compile away
                place(tile, networks, genomes[begin], begin, begin + 1)
            else:
                place(tile, networks, genomes[begin], begin, lane)
            begin = lane


@rule
def unite(tile: Tile, networks: Networks, genomes: NDArray[np.int64], count: int) -> None:
    """Lay out the union of some networks, with every lane empty. Lanes can then be filled side by side."""
    header, size = tile.header[0], len(tile.slots)
    header.first, header.folded = size, count == 1
    for lane in range(count):
        header.first = min(header.first, size - networks.spans[genomes[lane]].nodes)
    for slot in range(header.first, size):
        tile.slots[slot].activations = tile.slots[slot].aggregations = tile.slots[slot].lane = 0
        for value in range(len(tile.values)):
            tile.row_of[slot, value] = -1
    marked = -1
    for lane in range(count):
        span = networks.spans[genomes[lane]]
        if span.node != marked:
            marked, shift, edge = span.node, size - span.nodes, 0
            for node in range(span.nodes):
                if count == 1 and node:
                    tile.slots[shift + node].lane = _next_lane(networks, span, node, tile.slots[shift + node - 1].lane)
                slot = shift + node - tile.slots[shift + node].lane
                _note_kinds(tile.slots[slot], networks.nodes[span.node + node])
                while edge < networks.nodes[span.node + node].end:
                    source = networks.sources[span.edge + edge]
                    tile.row_of[slot, _value_row(source, networks.inputs, span.nodes, shift)] = 0
                    edge += 1
    _number_rows(tile)


@rule
def _next_lane(networks: Networks, span: Any, node: int, taken: int) -> int:
    """The lane after `taken`, the last node's, if this node can be computed with those before it. Else 0."""
    last, this = networks.nodes[span.node + node - 1], networks.nodes[span.node + node]
    lane = 0 if last.aggregation or this.aggregation else (taken + 1) % NARROW  # only sums are folded
    for edge in range(last.end, this.end):
        if node - lane <= networks.sources[span.edge + edge] - networks.inputs < node:
            lane = 0
    return lane


@rule
def _note_kinds(union: Any, node: Any) -> None:
    union.activations |= 1 << int(node.activation)
    union.aggregations |= 1 << int(node.aggregation)


@rule
def _number_rows(tile: Tile) -> None:
    header, rows = tile.header[0], 0
    for slot in range(header.first, len(tile.slots)):
        for value in range(len(tile.values)):
            if tile.row_of[slot, value] == 0:
                tile.row_of[slot, value], tile.sources[rows] = rows, value
                for lane in range(LANES):
                    tile.weights[rows, lane] = ABSENT
                rows += 1
        tile.slots[slot].end = rows
    header.rows = rows


@rule
def place(tile: Tile, networks: Networks, genome: int, begin: int, end: int) -> bool:
    """Write a network into the empty lanes `begin` to `end`. False if the union lacks one of its nodes or edges."""
    span = networks.spans[genome]
    nodes, edges, edge = networks.nodes[span.node : span.node + span.nodes], int(span.edges), 0
    parameters, shift = networks.parameters[span.parameter :], len(tile.slots) - len(nodes)
    if shift < tile.header[0].first:
        return False
    if len(networks.sources) == edges == tile.header[0].rows and not tile.header[0].folded:  # it is the whole union
        for edge in range(edges):
            _fill(tile.weights, edge, begin, end, parameters[edge] + np.float32(0))
        edge = edges
    for index in range(len(nodes)):
        aside = tile.slots[np.uint64(shift + index)].lane
        node, slot, left, right = nodes[index], shift + index - aside, begin + aside, end + aside
        while edge < node.end:
            row = tile.row_of[slot, _value_row(networks.sources[span.edge + edge], networks.inputs, len(nodes), shift)]
            if row < 0:
                return False
            _fill(tile.weights, row, left, right, parameters[edge] + np.float32(0))
            edge += 1
        _fill(tile.traits, slot * TRAITS + BIAS, left, right, parameters[edges + index])
        _fill(tile.traits, slot * TRAITS + RESPONSE, left, right, node.response)
        _fill(tile.traits, slot * TRAITS + ACTIVATION, left, right, np.float32(node.activation))
        _fill(tile.traits, slot * TRAITS + AGGREGATION, left, right, np.float32(node.aggregation))
        _note_kinds(tile.slots[slot], node)
    return True


@rule
def _fill(rows: Rows, row: int, begin: int, end: int, value: np.float32) -> None:
    rows[np.uint64(row), np.uint64(begin)] = value
    for lane in range(begin + 1, end):
        rows[np.uint64(row), np.uint64(lane)] = value
