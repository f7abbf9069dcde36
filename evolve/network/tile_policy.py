"""Tiles that are ready to run on the CPU: making them, and calling their forward pass."""

import math
from collections.abc import Sequence
from functools import cache

from evolve.compiled.jit import Native, rule
from evolve.compiled.pointers import call_address
from evolve.compiled.vectors import LANES
from evolve.network.forward import forward_tile
from evolve.network.networks import Networks
from evolve.network.tile import Tile, allocate, tile_size

# A new tile has room for topologies to grow, so that it can be reused for later generations.
SPARE_SLOTS = 4
EDGE_HEADROOM = 1.25


@cache
def _compiled_forward() -> Native:
    """The pass is the largest piece of compiled code. Behind an address, it is compiled once for all the kernels."""
    return Native(forward_tile)


def make_tiles(networks: Networks, seats: int, previous: Sequence[Tile | None]) -> list[Tile]:
    """A tile for each entry of `previous`, with room for any LANES of `networks`. Large enough ones are reused."""
    slots, edges = tile_size(networks, LANES)
    tiles = []
    for tile in previous:
        if tile is None or len(tile.slots) < slots or len(tile.sources) < edges:
            spare_slots = 0 if networks.uniform else SPARE_SLOTS
            room_for_edges = math.ceil(EDGE_HEADROOM * edges)
            tile = allocate(networks.scaling, networks.inputs, slots + spare_slots, room_for_edges, seats)
            tile.header["forward_address"] = _compiled_forward().address
        if tile.scaling is not networks.scaling:
            tile = tile._replace(scaling=networks.scaling)
        tile.header["recurrent"] = networks.recurrent
        tiles.append(tile)
    return tiles


@rule
def forward(tile: Tile, spilled: int, count: int) -> None:
    """Compute the first `count` lanes. `spilled` is the address of a copy of the tuple `tile`."""
    call_address(tile.header[0].forward_address, (spilled, count))
