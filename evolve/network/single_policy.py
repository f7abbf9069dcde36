"""One network that answers one query at a time, through the same compiled pass as training."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolve.compiled.jit import kernel
from evolve.compiled.pointers import spill_to
from evolve.errors import InputError
from evolve.network.dense import dense
from evolve.network.forward import tile_at
from evolve.network.networks import SCALING, Networks
from evolve.network.policy_interface import LanePolicy, forward, load_lanes
from evolve.network.tile import Tile, copy_values
from evolve.network.tile_policy import make_tiles

WORDS_PER_ARRAY = 16
"""More machine words than numba's description of any array in a tile takes."""
WRONG_SIZE = -1


@kernel
def pack_lanes(policy: LanePolicy, networks: Networks, indices: NDArray[np.int64]) -> None:
    """Put network `indices[lane]` in each lane."""
    load_lanes(policy, networks, indices, len(indices))


@kernel
def _spill(address: int, tile: Tile) -> None:
    spill_to(address, tile)


@kernel
def _respond(spilled: int, inputs: NDArray[np.float32]) -> int:
    """Run lane 0 of the tile at `spilled`. Return the index of its largest output, or WRONG_SIZE."""
    tile = tile_at(spilled)
    first_output = len(inputs)
    if first_output != tile.header[0].inputs:
        return WRONG_SIZE
    for port in range(len(inputs)):
        tile.ports[port, 0] = inputs[port]
    forward(tile, spilled, 1)
    largest = 0
    for output in range(1, len(tile.ports) - first_output):
        if tile.ports[first_output + output, 0] > tile.ports[first_output + largest, 0]:
            largest = output
    return largest


class Policy:
    """One network of a batch, to be called from Python. A recurrent one remembers from call to call, until `reset`.

    Args:
        networks: The batch.
        index: Which of its networks answers, until `become` chooses another.

    Example:
        >>> policy = Policy(champion.network)
        >>> outputs = policy.activate([0.0, 1.0])
    """

    def __init__(self, networks: Networks, index: int = 0) -> None:
        self.networks = networks
        (self._tile,) = make_tiles(networks, seats=1, previous=[None])
        self.outputs = self._tile.ports[networks.inputs :, 0]
        """A live view of the last answer."""
        # Handing a tile to numba takes many microseconds. Once it has been spilled, it is only an address.
        self._spilled = np.zeros(WORDS_PER_ARRAY * len(Tile._fields), np.intp)
        _spill(self._spilled.ctypes.data, self._tile)
        self._respond = partial(_respond.compiled, self._spilled.ctypes.data)
        self.become(index)

    @classmethod
    def prepare(cls) -> None:
        """Compile or load the code that every Policy needs."""
        smallest = dense(1, [], np.zeros(2, SCALING), ("identity", "identity"), recurrent=False)
        cls(smallest).respond([0])

    def become(self, index: int) -> None:
        """Switch to another network of the batch, with no memory."""
        pack_lanes(self._tile, self.networks, np.array([index], np.int64))
        self._index = index
        self.reset()

    def reset(self) -> None:
        """Forget the episode so far."""
        self._tile.values[:] = 0

    def activate(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The outputs for these inputs, in a new array.

        Raises:
            InputError: `inputs` is not one number for each of the network's inputs.
        """
        self.respond(inputs)
        return self.outputs.copy()

    def respond(self, inputs: ArrayLike) -> int:
        """Like `activate`, but leave the answer in `outputs`, and return the index of the largest."""
        values = np.ascontiguousarray(inputs, np.float32)
        largest = self._respond(values) if values.ndim == 1 else WRONG_SIZE
        if largest == WRONG_SIZE:
            raise InputError(f"This network takes {self.networks.inputs} inputs, not an array of shape {values.shape}.")
        return largest

    def values(self) -> NDArray[np.float32]:
        """The scaled inputs and then the nodes, after the last call."""
        nodes = self.networks.spans[self._index]["nodes"]
        values = np.empty(self.networks.inputs + nodes, np.float32)
        copy_values(self._tile, 0, values)
        return values
