"""One network that answers one query at a time, through the same compiled pass as training."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolve.compiled.jit import kernel
from evolve.compiled.pointers import spill_to
from evolve.errors import InputError
from evolve.network.dense import dense
from evolve.network.form import SCALING, Networks
from evolve.network.forward import compiled_forward, forward, tile_at
from evolve.network.packing import pack
from evolve.network.tile import Tile, make_tile

WORDS_PER_ARRAY = 16  # more than numba's description of any array in a tile


@kernel
def pack_lanes(tile: Tile, networks: Networks, genomes: NDArray[np.int64]) -> None:
    """Put network `genomes[i]` in lane i."""
    pack(tile, networks, genomes, len(genomes))


@kernel
def _pin(address: int, tile: Tile) -> None:
    spill_to(address, tile)


@kernel
def _respond(address: int, pinned: int, inputs: NDArray[np.float32]) -> int:
    """Run lane 0 of a pinned tile. Return the index of its largest output, or -1 if `inputs` has the wrong size."""
    tile, count, largest = tile_at(pinned), len(inputs), 0
    if count != tile.header[0].inputs:
        return -1
    for port in range(count):
        tile.ports[port, 0] = inputs[port]
    forward(address, pinned, 1)
    for output in range(1, len(tile.ports) - count):
        largest = output if tile.ports[count + output, 0] > tile.ports[count + largest, 0] else largest
    return largest


class Policy:
    """Network `index` of a batch. A recurrent one remembers from call to call, until `reset`."""

    def __init__(self, networks: Networks, index: int = 0) -> None:
        self.networks, self._tile = networks, make_tile(networks)
        self.outputs = self._tile.ports[networks.inputs :, 0]
        """A live view of the last answer."""
        # Handing a tile to numba takes many microseconds. Pinned once, it is only an address.
        self._pinned = np.zeros(WORDS_PER_ARRAY * len(self._tile), np.intp)
        self._respond = partial(_respond.compiled, compiled_forward().address, self._pinned.ctypes.data)
        _pin(self._pinned.ctypes.data, self._tile)
        self.become(index)

    @classmethod
    def prepare(cls) -> None:
        """Compile or load the code that every Policy needs."""
        cls(dense(1, [], np.zeros(2, SCALING), ("identity", "identity"), False)).respond([0])

    def become(self, index: int) -> None:
        """Switch to another network of the batch, with no memory."""
        pack_lanes(self._tile, self.networks, np.array([index], np.int64))
        self._index = index
        self.reset()

    def reset(self) -> None:
        """Forget the episode so far."""
        self._tile.values[:] = 0

    def activate(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The outputs for these inputs."""
        self.respond(inputs)
        return self.outputs.copy()

    def respond(self, inputs: ArrayLike) -> int:
        """Compute `outputs` for these inputs, and return the index of the largest."""
        values = np.ascontiguousarray(inputs, np.float32)
        if values.ndim != 1 or (largest := self._respond(values)) < 0:
            raise InputError(f"This network takes {self.networks.inputs} inputs, not an array of shape {values.shape}.")
        return largest

    def values(self) -> NDArray[np.float32]:
        """The scaled inputs and then the nodes, after the last call."""
        return self._tile.values[:, 0].take(own_rows(self._tile, self.networks, self._index))


def own_rows(tile: Tile, networks: Networks, index: int) -> NDArray[np.int64]:
    """The rows of a tile's values that hold one network's inputs and nodes."""
    end = networks.inputs + len(tile.slots)
    return np.concatenate([np.arange(networks.inputs), np.arange(end - networks.spans[index]["nodes"], end)])
