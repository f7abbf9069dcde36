"""One network that answers one query at a time, through the same compiled pass as training."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolve.compiled.jit import kernel
from evolve.compiled.pointers import spill
from evolve.network.form import Networks
from evolve.network.forward import compiled_forward, forward
from evolve.network.tile import Tile, make_tile, pack


@kernel
def pack_lanes(tile: Tile, networks: Networks, genomes: NDArray[np.int64]) -> None:
    """Put network `genomes[i]` in lane i."""
    pack(tile, networks, genomes, len(genomes))


@kernel
def _forward_one(address: int, tile: Tile) -> None:
    forward(address, spill(tile), 1)


class Brain:
    """Network `index` of a batch. A recurrent one remembers from call to call, until `reset`."""

    def __init__(self, networks: Networks, index: int = 0) -> None:
        self.networks, self.tile = networks, make_tile(networks)
        self._address = compiled_forward().address
        self._inputs, self._outputs = np.split(self.tile.ports[:, 0], [networks.inputs])
        self.become(index)

    def become(self, index: int) -> None:
        """Switch to another network of the batch, with no memory."""
        pack_lanes(self.tile, self.networks, np.array([index], np.int64))
        self.reset()

    def reset(self) -> None:
        """Forget the episode so far."""
        self.tile.values[:] = 0

    def activate(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The outputs for these inputs."""
        self._inputs[:] = inputs
        _forward_one(self._address, self.tile)
        return self._outputs.copy()
