"""Scoring whole populations on a GPU, in chunks that fit its memory and in launches that are short."""

import math
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from evolve.arenas.arena import Backend
from evolve.arenas.compiled.arena import CompiledArena
from evolve.arenas.compiled.compile_errors import explain
from evolve.arenas.compiled.compiled_game import make_block, start_states
from evolve.arenas.compiled.faults import RuleError
from evolve.arenas.matches import Scores, Seeds, stacked
from evolve.backends.cuda.kernel import FAILED, SIMULATED, Jobs, Tiles, float_rows, make_kernel
from evolve.compiled.guards import Checks
from evolve.compiled.internals import checking_on_gpu
from evolve.compiled.vectors import LANES
from evolve.errors import EvolveError, InputError, log
from evolve.network.form import Networks
from evolve.network.tile import HEADER, SLOT, tile_size

SHARED_BYTES = 48 * 1024  # what any card gives a block without being asked
MOST_BYTES, MEMORY_SHARE = 2**31, 0.5
LAUNCH_SECONDS, LEAST_BUDGET, FIRST_BUDGET = 0.1, 16, 256
LONGEST_NAP = 0.01
TRUSTED_FOLDERS = [Path(__file__).parents[2] / name for name in ("engine", "network")]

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


class CudaBackend(Backend):
    """A single network is played on the CPU, so every score that a run records of one comes from there."""

    exact = False

    def __init__(self, arena: CompiledArena) -> None:
        self.arena = arena
        self.kernel = make_kernel(arena.build)
        self.budget = FIRST_BUDGET
        free = MOST_BYTES if SIMULATED else cuda.current_context().get_memory_info().free
        self.room = min(MOST_BYTES, int(MEMORY_SHARE * free))
        """The bytes that one chunk may take."""
        self._kept: tuple[object, Tiles] | None = None

    def warm_up(self, networks: Networks) -> None:
        self.arena.warm_up(networks)
        log.info("Compiling for the GPU.")
        self._compile(self.arguments(networks.part(0, 1), self.starts([0]))[0])

    def compiling(self) -> AbstractContextManager[None]:
        """The kernel is compiled within this block, so that a user's rules are checked."""
        if self.arena.checks is Checks.NONE:
            return nullcontext()
        return checking_on_gpu(lambda file: not any(map(Path(file).is_relative_to, TRUSTED_FOLDERS)))

    def _compile(self, arguments: tuple[Networks, Jobs, Tiles]) -> None:
        """Compile for these arguments, unless that has been done. A launch would do it with no checks."""
        if SIMULATED:
            return
        kinds = tuple(map(self.kernel.typeof_pyval, (*arguments, 0, 0)))
        if kinds in self.kernel.signatures:
            return
        try:
            with self.compiling():
                self.kernel.compile(kinds)
        except Exception as error:  # a GPU has less of NumPy than numba gives a CPU
            cause = explain(error, self.arena.game)
            raise InputError(f"{self.arena.name} compiles for the CPU, but not for this GPU:\n  {cause}") from None

    def starts(self, seeds: Any) -> NDArray[np.uint64]:
        compiled = self.arena.compiled()
        block = make_block(compiled)
        records = start_states(compiled, block, np.asarray(seeds, np.int64), self.arena.supervise(compiled, block))
        return records.view(np.uint64).reshape(len(seeds), -1)

    def _shapes(self, networks: Networks, courses: int) -> tuple[list[tuple[tuple[int, ...], Any]], int]:
        """The shape and type of one block's part of each array in `Tiles`, and the shared memory that it takes."""
        (slots, edges), compiled = tile_size(networks, math.ceil((LANES - 1) / courses) + 1), self.arena.compiled()
        floats = float_rows(slots, edges, networks.inputs, len(networks.scaling)) * LANES
        shared = 4 * floats if 4 * floats <= SHARED_BYTES else 0
        return [
            ((LANES, compiled.state_size // 8), np.uint64),
            ((), np.int64),
            ((LANES,), np.int64),
            ((1,), HEADER),
            ((slots,), SLOT),
            ((edges,), np.int32),
            ((slots, networks.inputs + 2 * slots), np.int32),
            ((compiled.seats * slots, LANES), np.float32),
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
        scores = []
        for begin in range(0, networks.size, chunk):
            part = networks.part(begin, begin + chunk)
            self.arena.context.share_done = begin / networks.size
            scores.append(self._play_chunk(part, starts, part.size / networks.size))
            self._raise_failure(part, seeds, scores[-1])
        self.arena.context.share_done = 1.0
        return stacked(scores, axis=0)

    def _raise_failure(self, networks: Networks, seeds: Seeds, scores: Scores) -> None:
        """A GPU does not say why an episode failed, so the CPU plays it again."""
        for network, episode in np.argwhere(scores.ticks < 0)[:1]:
            self.arena.play(networks.single(int(network)), seeds[episode : episode + 1])
            raise RuleError(
                f"The rules failed on the GPU, with seed {seeds[episode]}. On the CPU, which rounds differently, "
                "that episode ends well. Leave out --device to have a failure traced to its line."
            )

    def arguments(self, networks: Networks, starts: NDArray[np.uint64]) -> tuple[tuple[Networks, Jobs, Tiles], int]:
        """The kernel's first arguments, on the device, and the shared memory that a block takes."""
        shape, (parts, shared) = (networks.size, len(starts)), self._shapes(networks, len(starts))
        blocks = math.ceil(math.prod(shape) / LANES)
        if self._kept is None or self._kept[0] != (blocks, parts):
            self._kept = None  # so that the old and the new are not both held
            self._kept = (blocks, parts), Tiles(*(allocate((blocks, *part), dtype) for part, dtype in parts))
        there = networks._replace(**{name: upload(getattr(networks, name)) for name in networks._fields[:5]})
        inputs = upload(networks.by_size()), upload(starts), upload(self.arena.compiled().options)
        results = allocate(shape, np.float64), upload(np.full(shape, FAILED, np.int32)), allocate(shape, np.bool_)
        jobs = Jobs(*inputs, *results, upload(np.zeros(1, np.int64)))
        return (there, jobs, self._kept[1]), shared

    def _play_chunk(self, networks: Networks, starts: NDArray[np.uint64], share: float) -> Scores:
        """`share` is how much of the work in hand this chunk is."""
        (there, jobs, tiles), shared = self.arguments(networks, starts)
        self._compile((there, jobs, tiles))
        done_before = self.arena.context.share_done
        kernel, launch = self.kernel[len(tiles.busy), LANES, 0, shared], 0
        self.budget = min(self.budget, 16 * FIRST_BUDGET)  # the last launches of a chunk had few episodes left
        while True:
            self.arena.context.check()
            began = time.perf_counter()
            kernel(there, jobs, tiles, launch, self.budget)
            self._await_launch(began)
            if download(jobs.unfinished)[0] <= launch:
                return Scores(download(jobs.fitness), download(jobs.ticks), download(jobs.success), {})
            self.arena.context.share_done = done_before + share * float(np.mean(download(jobs.ticks) >= 0))
            growth = min(4, LAUNCH_SECONDS / (time.perf_counter() - began))
            launch, self.budget = launch + 1, max(LEAST_BUDGET, int(self.budget * growth))

    def _await_launch(self, began: float) -> None:
        """Wait in Python rather than in the driver, so that a launch that never ends can be left behind."""
        if SIMULATED:
            return
        end = cuda.event(timing=False)
        end.record()
        while not end.query():
            self.arena.context.check()
            time.sleep(min(LONGEST_NAP, (time.perf_counter() - began) / 20))
