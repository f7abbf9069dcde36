"""Choosing a backend: this machine's cores, its GPU, or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evolve.arenas.arena import Arena
from evolve.backends.cuda.presence import require_gpu
from evolve.backends.local.threads import check_workers
from evolve.errors import InputError, require_extra

if TYPE_CHECKING:
    from evolve.backends.cluster.connection import Cluster

DEVICES = ("cpu", "cuda")


class Shipment(NamedTuple):
    """What another machine needs in order to open a game."""

    script: Path | None
    """The game's Python file, if it has one."""
    assets: Sequence[str]
    """Glob patterns for files beside it that its code does not name."""
    authorise: Callable[[], None]
    """Raises InputError if those files may not leave this machine."""
    opener: Callable[[str], Callable[[], Arena]]
    """From the key of the bundle of those files, a function that opens the game in a worker. It must pickle."""


class Hardware(NamedTuple):
    """None of it is saved with a run. On the CPU and on a cluster, none of it changes a result."""

    workers: int | None = None
    device: str = "cpu"
    cluster: Any = None
    """A scheduler's address, "local", or a `distributed.Client`."""

    def check(self, arena: Arena, shipment: Shipment) -> None:
        """Refuse whatever cannot play this game, without starting any of it."""
        check_workers(self.workers)
        if self.device not in DEVICES:
            raise InputError(f"device must be {' or '.join(DEVICES)}, not {self.device!r}.")
        if self.device == "cuda":
            if self.cluster is not None:
                raise InputError("A cluster's workers use their CPUs. Give --device cuda or --cluster, not both.")
            arena.require_compiled("run on a GPU")
            require_gpu()
        if self.cluster is not None:
            require_extra("distributed", "cluster", "--cluster")
            if not arena.divisible:
                raise InputError(f"{arena.name} scores a whole population at once, so a cluster cannot share it out.")
            shipment.authorise()

    @contextmanager
    def connected(self, arena: Arena, shipment: Shipment) -> "Iterator[Cluster | None]":
        """The cluster, whose workers are given the game's files, or None if this hardware has no cluster."""
        if self.cluster is None:
            yield None
            return
        from evolve.backends.cluster.client import connected
        from evolve.backends.cluster.connection import Cluster
        from evolve.backends.cluster.file_bundle import make_bundle

        def check() -> None:
            arena.context.check()

        bundle = make_bundle(shipment.script, shipment.assets)
        with connected(self.cluster, self.workers, check) as client:
            yield Cluster(client, bundle, arena.libraries, check)

    @contextmanager
    def engaged(self, arena: Arena, shipment: Shipment) -> Iterator[None]:
        """While the block runs, the arena's `score` uses this hardware."""
        with self.connected(arena, shipment) as cluster:
            if cluster is not None:
                from evolve.backends.cluster.backend import ClusterBackend

                arena.backend = ClusterBackend(arena, cluster, shipment.opener(cluster.key))
            elif self.device == "cuda":
                from evolve.backends.cuda.backend import CudaBackend

                arena.backend = CudaBackend(arena.require_compiled("run on a GPU"))
            yield


OWN_CORES = Hardware()
