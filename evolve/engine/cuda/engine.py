"""Scoring whole populations on a GPU, in chunks that fit its memory and in launches that are short."""

import math
import time
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from evolve.compiled.vectors import LANES
from evolve.engine.arena import Engine, Scores, Seeds, stacked
from evolve.engine.cpu import CompiledArena
from evolve.engine.cuda.kernel import SIMULATED, Jobs, Tiles, float_rows, make_kernel
from evolve.engine.explain import explain
from evolve.engine.machine import make_block, start_states
from evolve.errors import EvolveError, InputError, log
from evolve.network.form import Networks
from evolve.network.tile import HEADER, SLOT, tile_size

SHARED_BYTES = 48 * 1024  # what any card gives a block without being asked
MOST_BYTES, MEMORY_SHARE = 2**31, 0.5
LAUNCH_SECONDS, LEAST_BUDGET, FIRST_BUDGET = 0.1, 16, 256

cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # it would speak of grids, for each size of small population


def upload(array: NDArray[Any]) -> Any:
    if SIMULATED:  # its own arrays do not let a record's fields be read as attributes
        return array.copy().view(np.recarray) if array.dtype.names else array.copy()
    return cuda.to_device(array)


def allocate(shape: tuple[int, ...], dtype: Any) -> Any:
    """An array on the device, with anything in it."""
    return upload(np.ones(shape, dtype)) if SIMULATED else cuda.device_array(shape, dtype)


def download(array: Any) -> Any:
    return array if SIMULATED else array.copy_to_host()


class CudaEngine(Engine):
    """A single network is played on the CPU, so every score that a run records of one comes from there."""

    exact = False

    def __init__(self, arena: CompiledArena) -> None:
        self.arena, self.kernel, self.budget = arena, make_kernel(arena.game, arena.options), FIRST_BUDGET
        free = MOST_BYTES if SIMULATED else cuda.current_context().get_memory_info().free
        self.room = min(MOST_BYTES, int(MEMORY_SHARE * free))
        """The bytes that one chunk may take."""
        self._kept: tuple[object, Tiles] | None = None

    def warm_up(self, networks: Networks) -> None:
        self.arena.warm_up(networks)
        if SIMULATED:
            return
        log.info("Compiling for the GPU.")
        arguments, _ = self.arguments(networks.part(0, 1), self.starts([0]))
        try:
            self.kernel.compile(tuple(map(self.kernel.typeof_pyval, (*arguments, 0, 0))))
        except Exception as error:  # a GPU has less of NumPy than numba gives a CPU
            cause = explain(error, self.arena.game)
            raise InputError(f"{self.arena.name} compiles for the CPU, but not for this GPU:\n  {cause}") from None

    def starts(self, seeds: Any) -> NDArray[np.uint64]:
        machine = self.arena.machine()
        records = start_states(machine, make_block(machine), np.asarray(seeds, np.int64))
        return records.view(np.uint64).reshape(len(seeds), -1)

    def _shapes(self, networks: Networks, courses: int) -> tuple[list[tuple[tuple[int, ...], Any]], int]:
        """The shape and type of one block's part of each array in `Tiles`, and the shared memory that it takes."""
        (slots, edges), machine = tile_size(networks, math.ceil((LANES - 1) / courses) + 1), self.arena.machine()
        floats = float_rows(slots, edges, networks.inputs, len(networks.scaling)) * LANES
        shared = 4 * floats if 4 * floats <= SHARED_BYTES else 0
        return [
            ((LANES, machine.state_size // 8), np.uint64),
            ((), np.int64),
            ((LANES,), np.int64),
            ((1,), HEADER),
            ((slots,), SLOT),
            ((edges,), np.int32),
            ((slots, networks.inputs + 2 * slots), np.int32),
            ((machine.seats * slots, LANES), np.float32),
            ((0 if shared else floats,), np.float32),
        ], shared

    def tile_bytes(self, networks: Networks, courses: int) -> int:
        return sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in self._shapes(networks, courses)[0])

    def play(self, networks: Networks, seeds: Seeds) -> Scores:
        if networks.size == 1:
            return self.arena.play(networks, seeds)
        self.arena.check_shape(networks)
        tile = self.tile_bytes(networks, len(seeds))
        own = sum(array.nbytes for array in networks[:4]) / networks.size
        chunk, starts = int((self.room - tile) / (own + len(seeds) * (tile / LANES + 16))), self.starts(seeds)
        if chunk < 1:
            raise EvolveError("One network's episodes do not fit in the GPU's free memory. Use fewer, or the CPU.")
        parts = (networks.part(begin, begin + chunk) for begin in range(0, networks.size, chunk))
        return stacked([self._play_chunk(part, starts) for part in parts], axis=0)

    def arguments(self, networks: Networks, starts: NDArray[np.uint64]) -> tuple[tuple[Networks, Jobs, Tiles], int]:
        """The kernel's first arguments, on the device, and the shared memory that a block takes."""
        shape, (parts, shared) = (networks.size, len(starts)), self._shapes(networks, len(starts))
        blocks = math.ceil(math.prod(shape) / LANES)
        if self._kept is None or self._kept[0] != (blocks, parts):
            self._kept = None  # so that the old and the new are not both held
            self._kept = (blocks, parts), Tiles(*(allocate((blocks, *part), dtype) for part, dtype in parts))
        there = networks._replace(**{name: upload(getattr(networks, name)) for name in networks._fields[:5]})
        inputs = upload(networks.by_size()), upload(starts), upload(self.arena.machine().options)
        results = (allocate(shape, dtype) for dtype in (np.float64, np.int32, np.bool_))
        jobs = Jobs(*inputs, *results, upload(np.zeros(1, np.int64)))  # type: ignore[call-arg]
        return (there, jobs, self._kept[1]), shared

    def _play_chunk(self, networks: Networks, starts: NDArray[np.uint64]) -> Scores:
        (there, jobs, tiles), shared = self.arguments(networks, starts)
        kernel, launch = self.kernel[len(tiles.busy), LANES, 0, shared], 0
        self.budget = min(self.budget, 16 * FIRST_BUDGET)  # the last launches of a chunk had few episodes left
        while True:
            self.arena.crew.check()
            began = time.perf_counter()
            kernel(there, jobs, tiles, launch, self.budget)
            if download(jobs.unfinished)[0] <= launch:
                return Scores(download(jobs.fitness), download(jobs.ticks), download(jobs.success), {})
            growth = min(4, LAUNCH_SECONDS / (time.perf_counter() - began))
            launch, self.budget = launch + 1, max(LEAST_BUDGET, int(self.budget * growth))
