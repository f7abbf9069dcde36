"""Playing tables of matches on a GPU, in chunks that fit its memory and in launches that are short."""

import itertools
import math
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from evolve.arenas.arena import Backend
from evolve.arenas.compiled.arena import CompiledArena
from evolve.arenas.compiled.compile_errors import explain
from evolve.arenas.compiled.compiled_game import make_block, start_states
from evolve.arenas.compiled.faults import RuleError
from evolve.arenas.compiled.match_queue import make_queue
from evolve.arenas.matches import Matches, MatchResults, Seeds, solo_matches
from evolve.backends.cuda.kernel import FAILED, SIMULATED, Jobs, Tiles, make_kernel
from evolve.backends.cuda.memory import BlockLayout, block_layout, split_into_chunks
from evolve.compiled.guards import Checks
from evolve.compiled.internals import checking_on_gpu
from evolve.compiled.vectors import LANES
from evolve.errors import InputError, log
from evolve.network.networks import Networks, Records

MOST_BYTES = 2**31
MEMORY_SHARE = 0.5

LAUNCH_SECONDS = 0.1
"""How long a launch should last, so that a stop is prompt."""
LONGEST_NAP = 0.01

# A launch's budget is the number of queries that it answers in each match.
LEAST_BUDGET = 16
FIRST_BUDGET = 256
MOST_OPENING_BUDGET = 16 * FIRST_BUDGET
"""A chunk's last launches have few matches left, so their budget would be too much for the next chunk's first."""
MOST_BUDGET_GROWTH = 4

TRUSTED_FOLDERS = [Path(__file__).parents[2] / name for name in ("arenas", "backends", "network")]
"""The kernel's own code, which has no checks even in a user's game."""

cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # It would warn anew for each size of small population.


def _upload(array: NDArray[Any]) -> Any:
    if SIMULATED:  # The simulator's own arrays do not let a record's fields be read as attributes.
        return array.copy().view(np.recarray) if array.dtype.names else array.copy()
    return cuda.to_device(array)


def _allocate(shape: tuple[int, ...], dtype: Any) -> Any:
    """An array on the device, with anything in it."""
    return _upload(np.ones(shape, dtype)) if SIMULATED else cuda.device_array(shape, dtype)


def _download(array: Any) -> Any:
    return array if SIMULATED else array.copy_to_host()


def _is_checked(file: str) -> bool:
    return not any(Path(file).is_relative_to(folder) for folder in TRUSTED_FOLDERS)


class Arguments(NamedTuple):
    """The kernel's first arguments, on the device."""

    networks: Networks
    jobs: Jobs
    tiles: Tiles


class CudaBackend(Backend):
    """Plays a compiled game's matches on a GPU.

    A single network is played on the CPU, so every score that a run records of one comes from there.
    """

    exact = False

    def __init__(self, arena: CompiledArena) -> None:
        self.arena = arena
        self.kernel = make_kernel(arena.build)
        self.budget = FIRST_BUDGET
        free = MOST_BYTES if SIMULATED else cuda.current_context().get_memory_info().free
        self.room = min(MOST_BYTES, int(MEMORY_SHARE * free))
        """The bytes that one chunk may take."""
        self._tiles: Tiles | None = None
        self._tiles_size: tuple[int, BlockLayout] | None = None

    # Compiling

    def warm_up(self, networks: Networks) -> None:
        self.arena.warm_up(networks)
        log.info("Compiling for the GPU.")
        self._compile(self.example_arguments(networks))

    def example_arguments(self, networks: Networks) -> Arguments:
        """The arguments for one match of the first network, which have the types of any others."""
        network = networks.part(0, 1)
        matches = solo_matches(1, self.arena.seats, np.zeros(1, np.int64))
        queue = make_queue(network, matches, self.arena.seats)
        layout = block_layout(self.arena.compiled(), network, np.array([1]))
        return self._arguments(network, queue, self._starts(matches.seeds), layout)

    def compiling(self) -> AbstractContextManager[None]:
        """The kernel is compiled within this block, so that a user's rules are checked."""
        if self.arena.checks is Checks.NONE:
            return nullcontext()
        return checking_on_gpu(_is_checked)

    def _compile(self, arguments: Arguments) -> None:
        """Compile for these arguments, unless that has been done. A launch would do it with no checks."""
        if SIMULATED:
            return
        kinds = tuple(map(self.kernel.typeof_pyval, (*arguments, 0, 0)))
        if kinds in self.kernel.signatures:
            return
        try:
            with self.compiling():
                self.kernel.compile(kinds)
        except Exception as error:  # A GPU has less of NumPy than numba gives a CPU.
            cause = explain(error, self.arena.game)
            raise InputError(f"{self.arena.name} compiles for the CPU, but not for this GPU:\n  {cause}") from None

    # Playing

    def play_matches(self, networks: Networks, matches: Matches) -> MatchResults:
        arena = self.arena
        if networks.size == 1 or matches.size == 0:
            return arena.play_matches(networks, matches)
        arena.check_shape(networks)
        game = arena.compiled()
        queue = make_queue(networks, matches, arena.seats)
        matches_per_network = np.bincount(queue["network"], minlength=networks.size)
        chunks = split_into_chunks(game, networks, matches_per_network, self.room)
        starts = self._starts(matches.seeds)
        arena.context.share_done = 0.0
        if len(chunks) == 1:
            layout = block_layout(game, networks, matches_per_network)
            return self._play_chunk(networks, matches, queue, starts, layout, share=1.0)

        results = MatchResults(
            rewards=np.empty((matches.size, arena.seats)),
            ticks=np.empty(matches.size, np.int32),
            success=np.empty(matches.size, np.bool_),
            metrics={},
        )
        players = matches.players[:, 0]
        for begin, end in chunks:
            rows = np.flatnonzero((players >= begin) & (players < end))
            if len(rows) == 0:
                continue
            part = networks.part(begin, end)
            table = Matches(matches.players[rows] - begin, matches.seeds, matches.seed_index[rows])
            queue = make_queue(part, table, arena.seats)
            layout = block_layout(game, part, matches_per_network[begin:end])
            played = self._play_chunk(part, table, queue, starts, layout, share=table.size / matches.size)
            results.rewards[rows] = played.rewards
            results.ticks[rows] = played.ticks
            results.success[rows] = played.success
        arena.context.share_done = 1.0
        return results

    def _play_chunk(
        self,
        networks: Networks,
        matches: Matches,
        queue: Records,
        starts: NDArray[np.uint64],
        layout: BlockLayout,
        share: float,
    ) -> MatchResults:
        """Launch the kernel until every match has ended. `share` is how much of the whole table they are."""
        context = self.arena.context
        arguments = self._arguments(networks, queue, starts, layout)
        self._compile(arguments)
        jobs = arguments.jobs
        blocks = len(arguments.tiles.states)
        default_stream = 0
        kernel = self.kernel[blocks, LANES, default_stream, layout.shared_bytes]
        done_before = context.share_done
        self.budget = min(self.budget, MOST_OPENING_BUDGET)
        for launch in itertools.count():
            context.check()
            began = time.perf_counter()
            kernel(*arguments, launch, self.budget)
            self._await_launch(began)
            if _download(jobs.next_launch)[0] <= launch:
                break
            context.share_done = done_before + share * float(np.mean(_download(jobs.ticks) >= 0))
            growth = min(MOST_BUDGET_GROWTH, LAUNCH_SECONDS / (time.perf_counter() - began))
            self.budget = max(LEAST_BUDGET, int(self.budget * growth))
        results = MatchResults(_download(jobs.rewards), _download(jobs.ticks), _download(jobs.success), {})
        failed = np.flatnonzero(results.ticks < 0)
        if len(failed):
            self._raise_failure(networks, matches, int(failed[0]))
        context.share_done = done_before + share
        return results

    def _await_launch(self, began: float) -> None:
        """Wait in Python rather than in the driver, so that a launch that never ends can be left behind."""
        if SIMULATED:
            return
        end = cuda.event(timing=False)
        end.record()
        while not end.query():
            self.arena.context.check()
            time.sleep(min(LONGEST_NAP, (time.perf_counter() - began) / 20))

    def _raise_failure(self, networks: Networks, matches: Matches, match: int) -> None:
        """A GPU does not say why a match failed, so the CPU plays it again."""
        network = networks.single(int(matches.players[match, 0]))
        seed = matches.seeds[matches.seed_index[match]]
        self.arena.play(network, np.array([seed]))
        raise RuleError(
            f"The rules failed on the GPU, with seed {seed}. On the CPU, which rounds differently, "
            "that episode ends well. Leave out --device to have a failure traced to its line."
        )

    # Moving data to the device

    def _starts(self, seeds: Seeds) -> NDArray[np.uint64]:
        """[seed, word]: the state that each seed starts from, which the CPU makes."""
        game = self.arena.compiled()
        block = make_block(game)
        records = start_states(game, block, np.asarray(seeds, np.int64), self.arena.supervise(game, block))
        return records.view(np.uint64).reshape(len(seeds), -1)

    def _arguments(
        self, networks: Networks, queue: Records, starts: NDArray[np.uint64], layout: BlockLayout
    ) -> Arguments:
        """Put a chunk on the device. The last chunk's tiles are reused if they have the same size."""
        count = len(queue)
        blocks = math.ceil(count / LANES)
        if self._tiles is None or self._tiles_size != (blocks, layout):
            self._tiles = None  # The old and the new might not both fit.
            arrays = {name: _allocate((blocks, *part.shape), part.dtype) for name, part in layout.parts.items()}
            self._tiles = Tiles(**arrays)
            self._tiles_size = blocks, layout
        networks_on_device = networks._replace(
            spans=_upload(networks.spans),
            nodes=_upload(networks.nodes),
            sources=_upload(networks.sources),
            parameters=_upload(networks.parameters),
            scaling=_upload(networks.scaling),
        )
        jobs = Jobs(
            queue=_upload(queue),
            starts=_upload(starts),
            options=_upload(self.arena.compiled().options),
            rewards=_allocate((count, self.arena.seats), np.float64),
            ticks=_upload(np.full(count, FAILED, np.int32)),
            success=_allocate((count,), np.bool_),
            next_launch=_upload(np.zeros(1, np.int64)),
        )
        return Arguments(networks_on_device, jobs, self._tiles)
