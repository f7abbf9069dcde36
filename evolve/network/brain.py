"""One network that answers one query at a time, through the same compiled pass as training."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolve.compiled.jit import kernel
from evolve.compiled.pointers import spill_to
from evolve.network.dense import dense
from evolve.network.form import SCALING, Networks
from evolve.network.forward import compiled_forward
from evolve.network.tile import Tile, make_tile, pack

WORDS_PER_ARRAY = 16  # more than numba's description of any array in a tile


@kernel
def pack_lanes(tile: Tile, networks: Networks, genomes: NDArray[np.int64]) -> None:
    """Put network `genomes[i]` in lane i."""
    pack(tile, networks, genomes, len(genomes))


@kernel
def _pin(address: int, tile: Tile) -> None:
    spill_to(address, tile)


class Brain:
    """Network `index` of a batch. A recurrent one remembers from call to call, until `reset`."""

    def __init__(self, networks: Networks, index: int = 0) -> None:
        self.networks, self._tile = networks, make_tile(networks)
        self._inputs, self._outputs = np.split(self._tile.ports[:, 0], [networks.inputs])
        # Handing a tile to numba takes many microseconds. Pinned once, a pass is a plain C call.
        self._pinned = np.zeros(WORDS_PER_ARRAY * len(self._tile), np.intp)
        self._forward = partial(compiled_forward().ctypes, self._pinned.ctypes.data, 1)
        _pin(self._pinned.ctypes.data, self._tile)
        self.become(index)

    @classmethod
    def prepare(cls) -> None:
        """Compile or load the code that every Brain needs."""
        cls(dense(1, [], np.zeros(2, SCALING), ("identity", "identity"), False))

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
        self._inputs[:] = inputs
        self._forward()
        return self._outputs.copy()

    def values(self) -> NDArray[np.float32]:
        """The scaled inputs and then the nodes, after the last call."""
        return self._tile.values[:, 0].take(own_rows(self._tile, self.networks, self._index))


def own_rows(tile: Tile, networks: Networks, index: int) -> NDArray[np.int64]:
    """The rows of a tile's values that hold one network's inputs and nodes."""
    end = networks.inputs + len(tile.slots)
    return np.concatenate([np.arange(networks.inputs), np.arange(end - networks.spans[index]["nodes"], end)])
