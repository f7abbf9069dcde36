"""The short runs of a search, which are kept in memory. Each is played here, or as one task on a cluster."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from evolve.arenas.arena import Arena
from evolve.backends.hardware import Hardware
from evolve.backends.local.context import ExecutionContext
from evolve.champions.evaluation import score
from evolve.config.plan import RunPlan
from evolve.config.tables import Table
from evolve.errors import InputError
from evolve.network.networks import Networks
from evolve.storage.champion import Champion
from evolve.targets.target import plan_from_table
from evolve.training.recovery import fresh_manager
from evolve.training.remote import plan_in_worker, shipment_for
from evolve.training.warming import warm_up

if TYPE_CHECKING:
    from evolve.backends.cluster.connection import Cluster

FINAL_SEEDS = 6
UNSEEN_EPISODES = 200
HASTE = 1e-6
"""The share of a score that finding it at once adds, which decides between equals."""


class Outcome(NamedTuple):
    score: float | None
    """The champion's validation score, or its mean on unseen episodes if asked. None if no champion was found."""
    fault: str | None = None


def unseen_score(arena: Arena, champion: Champion) -> float:
    """A champion's mean on episodes that no run has trained or been chosen on."""
    return score(arena, champion.network, UNSEEN_EPISODES, 0)["mean"]


def run_trial(opened: Callable[[], AbstractContextManager[RunPlan]], start: Networks | None, unseen: bool) -> Outcome:
    """Open a plan, and train until one of its stop rules holds."""
    try:
        with opened() as plan:
            return _train(plan, start, unseen)
    except InputError as error:  # Settings that are each valid may still not go together.
        return Outcome(None, " ".join(str(error).split()))


def _train(plan: RunPlan, start: Networks | None, unseen: bool) -> Outcome:
    plan.check(start)
    manager = fresh_manager(plan, start)
    counters = manager.counters
    seconds_to_champion = 0.0

    def note_new_champion() -> None:
        nonlocal seconds_to_champion
        if counters.improved == counters.generations:
            seconds_to_champion = counters.seconds

    manager.train(after_generation=note_new_champion, overtime=0)
    champion = manager.champion
    if champion is None:
        return Outcome(None, "no generation was finished in time")
    if unseen:
        return Outcome(unseen_score(plan.arena, champion))
    validation = champion.info.validation or 0.0
    return Outcome(validation + HASTE * abs(validation) / (1 + seconds_to_champion))


class TrialExecutor(ABC):
    """Takes runs under a ticket, and hands back their outcomes in any order."""

    @abstractmethod
    def slots(self) -> int:
        """How many runs can be under way at once."""

    @abstractmethod
    def submit(self, ticket: Hashable, table: Table, unseen: bool = False) -> None:
        """Queue a run with these complete settings. With `unseen`, its champion is scored on unseen episodes."""

    @abstractmethod
    def collect(self) -> tuple[Any, Outcome]:
        """Wait for a run to end, and return its ticket and its outcome."""


class LocalTrials(TrialExecutor):
    """Each run in turn has all of this machine."""

    def __init__(self, hardware: Hardware, context: ExecutionContext, start: Networks | None) -> None:
        self._hardware = hardware
        self._context = context
        self._start = start
        self._queue: deque[tuple[Hashable, Table, bool]] = deque()

    def slots(self) -> int:
        return 1

    def submit(self, ticket: Hashable, table: Table, unseen: bool = False) -> None:
        self._queue.append((ticket, table, unseen))

    def collect(self) -> tuple[Any, Outcome]:
        ticket, table, unseen = self._queue.popleft()
        return ticket, run_trial(partial(self._opened, table), self._start, unseen)

    @contextmanager
    def _opened(self, table: Table) -> Iterator[RunPlan]:
        plan = plan_from_table(table, self._context)
        with plan.arena, self._hardware.engaged(plan.arena, shipment_for(plan)):
            warm_up(plan)
            yield plan


class ClusterTrials(TrialExecutor):
    """Each run goes to one worker of a cluster."""

    def __init__(self, cluster: "Cluster", start: Networks | None) -> None:
        self._cluster = cluster
        self._start = start

    def slots(self) -> int:
        return self._cluster.slots()

    def submit(self, ticket: Hashable, table: Table, unseen: bool = False) -> None:
        opened = partial(_opened_in_worker, self._cluster.key, table)
        self._cluster.submit(ticket, run_trial, opened, self._start, unseen)

    def collect(self) -> tuple[Any, Outcome]:
        return self._cluster.collect()


@contextmanager
def _opened_in_worker(bundle_key: str, table: Table) -> Iterator[RunPlan]:
    plan = plan_in_worker(bundle_key, table, warm_up)
    with plan.arena:
        yield plan
