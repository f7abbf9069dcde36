"""A Dask cluster as a set of slots for tasks. Only workers that compute the same bits as this machine get any."""

import logging
import pickle
import secrets
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import dask
import distributed

from evolve.backends.cluster.file_bundle import FileBundle, unpack
from evolve.backends.cluster.tasks import deaths_caused, make_up, perform
from evolve.backends.local.threads import available_cores
from evolve.errors import EvolveError, InputError, log

POLL_SECONDS, ROLL_CALL_SECONDS, CONNECT_SECONDS, REFUSED_SECONDS = 0.05, 0.5, 10, 20
ATTEMPTS = 3
KILLS_WORKERS = (
    "The same work has killed several of the cluster's workers, so the game itself is the cause. "
    "Once it is fixed, the run can be resumed."
)
QUIET = {"logging.distributed": "error", "distributed.worker.profile.enabled": False}


def _awaited(call: Callable[[], Any], check: Callable[[], None]) -> Any:
    """Make a call that a stuck worker or scheduler can hold up, on a thread that `check` can leave behind."""
    outcome = futures.Future[Any]()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    while not futures.wait([outcome], POLL_SECONDS).done:
        check()
    return outcome.result()


@contextmanager
def connected(address: Any, workers: int | None, check: Callable[[], None] = lambda: None) -> Iterator[Any]:
    """A client for a scheduler's address, or for "local": a cluster on loopback, with keys made for the occasion."""
    if not isinstance(address, str):
        yield address
        return
    with ExitStack() as stack:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        if address == "local":
            stack.enter_context(dask.config.set(QUIET))
            sizes = {"n_workers": workers or available_cores(), "threads_per_worker": 1, "memory_limit": None}
            places = {
                "host": "127.0.0.1",
                "dashboard_address": "127.0.0.1:0",
                "worker_dashboard_address": "127.0.0.1:0",
            }
            hushed = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL, "security": True}
            address = stack.enter_context(distributed.LocalCluster(**sizes, **places, **hushed))
        try:
            client = _awaited(
                partial(distributed.Client, address, timeout=CONNECT_SECONDS, set_as_default=False), check
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"No Dask scheduler can be reached at {address}: {error}") from None
        try:
            yield client
        finally:
            with suppress(TimeoutError, OSError):
                client.close(timeout=2)


def _welcome(key: str, bundle: FileBundle, dask_worker: Any) -> None:
    unpack(key, bundle, dask_worker.local_directory)


class _Task(NamedTuple):
    ticket: Hashable
    work: bytes
    key: str = ""
    """The name of its task in Dask. Each sending makes a new task."""
    deaths: int = 0
    """The workers that died while they held its earlier tasks."""


class Cluster:
    """Tasks are handed in under a ticket, and come back in any order. A lost worker's are done again."""

    def __init__(self, client: Any, bundle: FileBundle, packages: Sequence[str], check: Callable[[], None]) -> None:
        self._client, self._bundle, self._check, self.key = client, bundle, check, bundle.key
        self._packages, self._ours = packages, make_up(packages)
        self._threads: dict[str, int] = {}
        self._refused: dict[str, str] = {}
        self._tasks: dict[futures.Future[Any], _Task] = {}
        self._next_roll_call = 0.0
        self._idle_since: float | None = None

    def slots(self) -> int:
        """How many tasks can run at once. This waits until there is a worker."""
        while not self._roll_call():
            time.sleep(POLL_SECONDS)
        return sum(self._threads.values())

    def submit(self, ticket: Hashable, function: Callable[..., Any], *arguments: Any) -> None:
        self._send(_Task(ticket, pickle.dumps((function, *arguments))))

    def _send(self, task: _Task) -> None:
        self.slots()
        key = f"evolve-{secrets.token_hex(16)}"
        with self._talking():
            executor = self._client.get_executor(workers=list(self._threads), pure=False)
            future = executor.submit(partial(perform, key), task.work, key=key)
        self._tasks[future] = task._replace(key=key)

    def _ask(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        return _awaited(partial(method, *arguments, **keywords), self._check)

    def collect(self) -> tuple[Any, Any]:
        """Wait for an task to finish, and return its ticket and its result."""
        done: set[futures.Future[Any]] = set()
        while not done:
            self._roll_call()
            done = futures.wait(self._tasks, POLL_SECONDS, futures.FIRST_COMPLETED).done
        future = done.pop()
        ticket = self._tasks.pop(future).ticket
        with self._talking():
            result = future.result()
        if isinstance(result, EvolveError):
            raise result
        return ticket, result

    def abandon(self) -> None:
        """Give up every task that is under way."""
        while self._tasks:
            self._tasks.popitem()[0].cancel()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        lost = "The cluster's scheduler is lost. The work so far is saved, and resume without --cluster goes on here."
        try:
            if self._client.status != "running":
                raise OSError
            yield
        except distributed.KilledWorker:
            raise EvolveError(KILLS_WORKERS) from None
        except (OSError, futures.CancelledError, distributed.client.ClosedClientError):
            raise EvolveError(lost) from None

    def _roll_call(self) -> bool:
        """Vet the workers that have joined. Say whether any can be used."""
        self._check()
        if time.monotonic() < self._next_roll_call:
            return bool(self._threads)
        with self._talking():
            present = self._ask(self._client.nthreads)
            before = set(self._threads)
            accepted = self._vet([address for address in present if address not in {*before, *self._refused}])
            deaths = self._deaths() if accepted or before - present.keys() else {}
        self._threads = {address: count for address, count in present.items() if address in {*before, *accepted}}
        self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
        self._endure([self._refused[address] for address in present if address in self._refused])
        if accepted:  # tasks are tied to the workers that were known when they were sent
            for task in [self._tasks.pop(future) for future in list(self._tasks) if future.cancel()]:
                self._send(task._replace(deaths=deaths[task.key]))
        return bool(self._threads)

    def _deaths(self) -> dict[str, int]:
        """How many workers each task has lost, by its key. Dask's own count starts again with every new task."""
        keys = [task.key for task in self._tasks.values()]
        latest = self._ask(self._client.run_on_scheduler, deaths_caused, keys) if keys else {}
        deaths = {task.key: task.deaths + latest.get(task.key, 0) for task in self._tasks.values()}
        if max(deaths.values(), default=0) >= ATTEMPTS:
            raise EvolveError(KILLS_WORKERS)
        return deaths

    def _endure(self, refusals: list[str]) -> None:
        """With no worker, wait for one. With only refused ones, wait a little."""
        if self._threads:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
            log.info("Waiting for a worker to join the cluster.")
        elif refusals and time.monotonic() > self._idle_since + REFUSED_SECONDS:
            raise EvolveError(f"No worker of the cluster can be used. {' '.join(refusals)}")

    def _vet(self, addresses: list[str]) -> list[str]:
        if not addresses:
            return []
        answers = self._ask(self._client.run, make_up, self._packages, workers=addresses, on_error="return")
        names = self._ask(self._client.scheduler_info, n_workers=-1)["workers"]
        for address, theirs in answers.items():
            if theirs != self._ours and not isinstance(theirs, OSError):
                name = names.get(address, {}).get("name", address)
                self._refused[address] = f"Worker {name} at {address} is refused: {_differences(theirs, self._ours)}."
                log.warning("%s", self._refused[address])
        alike = [address for address, theirs in answers.items() if theirs == self._ours]
        return alike and list(
            self._ask(self._client.run, _welcome, self.key, self._bundle, workers=alike, on_error="ignore")
        )


def _differences(theirs: dict[str, str] | Exception, ours: dict[str, str]) -> str:
    if isinstance(theirs, Exception):
        return f"it cannot run Evolve ({theirs!r:.200})"
    return ", and ".join(
        f"its {key} is {theirs.get(key)}, not {ours[key]}" for key in ours if theirs.get(key) != ours[key]
    )
