"""One short run of a search, which is kept in memory. It is played here, or as one errand on a cluster."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from evolve.engine.arena import Arena, Crew
from evolve.errors import InputError
from evolve.network.form import Networks
from evolve.run.champion import Champion
from evolve.run.evaluation import score
from evolve.run.hardware import Hardware, setup_abroad
from evolve.run.recovery import fresh_manager
from evolve.run.setup import Setup, open_setup
from evolve.run.tables import Table
from evolve.run.warming import warm_up

if TYPE_CHECKING:
    from evolve.engine.cluster.connection import Cluster

FINAL_SEEDS, UNSEEN_EPISODES = 6, 200
HASTE = 1e-6  # the share of a score that finding it at once adds, which decides between equals


class Outcome(NamedTuple):
    score: float | None
    """The champion's mean on the validation seeds, or on unseen ones if asked. None if no champion was found."""
    fault: str | None = None


def _play_out(setup: Setup, start: Networks | None, unseen: bool) -> Outcome:
    """Train until a stop rule holds. A generation that would overrun the budget is dropped."""
    setup.check(start)
    manager = fresh_manager(setup, start)
    counters = manager.counters
    found = 0.0

    def note_time_of_champion() -> None:
        nonlocal found
        if counters.improved == counters.generations:
            found = counters.seconds

    manager.train(after_generation=note_time_of_champion, overtime=0)
    champion = manager.champion
    if champion is None:
        return Outcome(None, "no generation was finished in time")
    if unseen:
        return Outcome(unseen_score(setup.arena, champion))
    validation = champion.pedigree.validation or 0.0
    return Outcome(validation + HASTE * abs(validation) / (1 + found))


def unseen_score(arena: Arena, champion: Champion) -> float | None:
    """A game with one fixed start has no unseen episodes, so its validation score stands."""
    if arena.fixed_start:
        return champion.pedigree.validation
    return float(score(arena, champion.network, UNSEEN_EPISODES, 0)["mean"])


def run_trial(opened: Callable[[], AbstractContextManager[Setup]], start: Networks | None, unseen: bool) -> Outcome:
    try:
        with opened() as setup:
            return _play_out(setup, start, unseen)
    except InputError as error:  # settings that are each valid may still not go together
        return Outcome(None, " ".join(str(error).split()))


@contextmanager
def _opened_abroad(key: str, table: Table) -> Iterator[Setup]:
    setup = setup_abroad(key, table, warm_up)
    with setup.arena:
        yield setup


class Desk:
    """Takes runs under a ticket, and hands back their outcomes. With no cluster, each has all of this machine."""

    def __init__(self, hardware: Hardware, crew: Crew, cluster: "Cluster | None", start: Networks | None) -> None:
        self._hardware, self._crew, self._cluster, self._start = hardware, crew, cluster, start
        self._queue: list[tuple[Hashable, Table, bool]] = []
        self.busy = 0

    def slots(self) -> int:
        return self._cluster.slots() if self._cluster else 1

    def submit(self, ticket: Hashable, table: Table, unseen: bool = False) -> None:
        self.busy += 1
        if self._cluster:
            opened = partial(_opened_abroad, self._cluster.key, table)
            self._cluster.submit(ticket, run_trial, opened, self._start, unseen)
        else:
            self._queue.append((ticket, table, unseen))

    def collect(self) -> tuple[Any, Outcome]:
        self.busy -= 1
        if self._cluster:
            return self._cluster.collect()
        ticket, table, unseen = self._queue.pop(0)
        return ticket, run_trial(partial(self._opened, table), self._start, unseen)

    @contextmanager
    def _opened(self, table: Table) -> Iterator[Setup]:
        setup = open_setup(table, self._crew)
        with setup.arena, self._hardware.engaged(setup):
            warm_up(setup)
            yield setup
