"""Where a run's episodes are played: on this machine's cores, on its GPU, or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evolve.compiled.threads import Threads, check_workers
from evolve.engine.arena import Arena, Crew
from evolve.engine.cpu import CompiledArena
from evolve.engine.cuda.presence import require_gpu
from evolve.errors import EvolveError, InputError
from evolve.run import trust
from evolve.run.checking import random_networks
from evolve.run.games import SCRIPT, named_by_user
from evolve.run.setup import Setup, open_setup
from evolve.run.tables import Table

if TYPE_CHECKING:
    from evolve.engine.cluster.connection import Cluster

HOSTED_PACKAGES = ("gymnasium", "box2d", "pygame", "pygame-ce", "mujoco", "neat-python")


class Hardware(NamedTuple):
    """None of it is saved with a run. On the CPU and on a cluster, none of it changes a result."""

    workers: int | None = None
    device: str = "cpu"
    cluster: Any = None
    """A scheduler's address, "local", or a `distributed.Client`."""

    def check(self, setup: Setup) -> None:
        """Refuse whatever cannot play this game, without starting any of it."""
        arena = setup.arena
        check_workers(self.workers)
        if self.device not in ("cpu", "cuda"):
            raise InputError(f"device must be cpu or cuda, not {self.device!r}.")
        if self.device == "cuda":
            if self.cluster is not None:
                raise InputError("A cluster's workers use their CPUs. Give --device cuda or --cluster, not both.")
            if not isinstance(arena, CompiledArena):
                raise InputError(f"Only compiled games run on a GPU, and {arena.name} is ordinary Python.")
            require_gpu()
        if self.cluster is not None:
            require_extra("distributed", "cluster", "--cluster")
            if not arena.divisible:
                raise InputError(f"{arena.name} scores a whole population at once, so a cluster cannot share it out.")
            trust.require_assets(setup.config.game, setup.config.assets)

    @contextmanager
    def reaching(self, setup: Setup, check: Callable[[], None]) -> "Iterator[Cluster]":
        """Connect to the cluster, whose workers will be given the files of this game."""
        from evolve.engine.cluster.connection import Cluster, connected
        from evolve.engine.cluster.luggage import pack_luggage

        script = SCRIPT.fullmatch(setup.config.game)
        luggage = pack_luggage(script and Path(script[1]), setup.config.assets or ())
        with connected(self.cluster, self.workers, check) as client:
            yield Cluster(client, luggage, () if isinstance(setup.arena, CompiledArena) else HOSTED_PACKAGES, check)

    @contextmanager
    def engaged(self, setup: Setup) -> Iterator[None]:
        """While the block runs, the arena's `score` uses this hardware."""
        arena = setup.arena
        if self.cluster is not None:
            from evolve.engine.cluster.engine import ClusterEngine

            with self.reaching(setup, lambda: arena.crew.check()) as cluster:
                opener = partial(_arena_abroad, cluster.key, setup.config.table(), arena.fingerprint)
                arena.engine = ClusterEngine(arena, cluster, opener)
                yield
            return
        if self.device == "cuda":
            from evolve.engine.cuda.engine import CudaEngine

            assert isinstance(arena, CompiledArena)
            arena.engine = CudaEngine(arena)
        yield


OWN_CORES = Hardware()


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise EvolveError(f'{purpose} needs the {extra} extra. In Evolve\'s checkout, run: pip install ".[{extra}]"')


def setup_abroad(key: str, table: Table, get_ready: Callable[[Setup], None]) -> Setup:
    """In a cluster's worker: a setup that is ready to play, from the copy of its game that came as luggage."""
    from evolve.engine.cluster.luggage import lodged

    with lodged(key) as folder:
        game = table["game"]
        if script := SCRIPT.fullmatch(game):
            game = str(folder / Path(script[1]).name) + game.removeprefix(script[1])
        setup = open_setup(table | {"game": named_by_user(game)}, Crew(Threads(1)))
        get_ready(setup)
    return setup


def _arena_abroad(key: str, table: Table, fingerprint: str) -> Arena:
    arena = setup_abroad(key, table, lambda setup: setup.arena.warm_up(random_networks(setup.arena, 1))).arena
    if arena.fingerprint != fingerprint:
        raise EvolveError(f"A worker of the cluster has other rules for {arena.name}. Install the same packages there.")
    return arena
