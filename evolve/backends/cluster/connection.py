"""A Dask cluster as a set of slots for tasks. Only workers that compute the same bits as this machine get any."""

import pickle
import secrets
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import distributed

from evolve.backends.cluster.client import POLL_SECONDS, call_interruptibly
from evolve.backends.cluster.file_bundle import FileBundle, unpack
from evolve.backends.cluster.tasks import count_worker_deaths, describe_platform, run_task
from evolve.errors import EvolveError, log

REFRESH_SECONDS = 0.5
WAIT_AFTER_REFUSAL_SECONDS = 20
ATTEMPTS = 3
KILLS_WORKERS = (
    "The same work has killed several of the cluster's workers, so the game itself is the cause. "
    "Once it is fixed, the run can be resumed."
)
SCHEDULER_LOST = "The cluster's scheduler is lost. The work so far is saved, and resume without --cluster goes on here."


class _Task(NamedTuple):
    ticket: Hashable
    """The name by which the caller knows it."""
    pickled_call: bytes
    key: str = ""
    """The name by which Dask knows it. It gets a new one each time that it is sent."""
    deaths: int = 0
    """How many workers died while they held it under its earlier keys."""


class Cluster:
    """Tasks are submitted under a ticket, and come back in any order. Those of a lost worker are done again.

    Args:
        client: A `distributed.Client`.
        bundle: The game's files, which every accepted worker is given.
        packages: The packages, beyond Evolve's own, whose versions a worker must share with this machine.
        check: Is called often during every wait, and raises to end it.
    """

    def __init__(self, client: Any, bundle: FileBundle, packages: Sequence[str], check: Callable[[], None]) -> None:
        self.key = bundle.key
        """The name under which workers keep the bundle."""
        self._client = client
        self._bundle = bundle
        self._packages = packages
        self._check = check
        self._platform = describe_platform(packages)
        self._accepted: dict[str, int] = {}
        """The number of threads of each worker in use, by its address."""
        self._refused: dict[str, str] = {}
        """The reason for each refusal, by the worker's address."""
        self._tasks: dict[futures.Future[Any], _Task] = {}
        self._next_refresh = 0.0
        self._no_workers_since: float | None = None

    def slots(self) -> int:
        """How many tasks can run at once. This waits until there is a worker."""
        self._refresh_workers()
        while not self._accepted:
            time.sleep(POLL_SECONDS)
            self._refresh_workers()
        return sum(self._accepted.values())

    def submit(self, ticket: Hashable, function: Callable[..., Any], *arguments: Any) -> None:
        """Have a worker call `function(*arguments)`."""
        self._send(_Task(ticket, pickle.dumps(partial(function, *arguments))))

    def collect(self) -> tuple[Any, Any]:
        """Wait for a task to finish, and return its ticket and its result."""
        done: set[futures.Future[Any]] = set()
        while not done:
            self._refresh_workers()
            done = futures.wait(self._tasks, POLL_SECONDS, futures.FIRST_COMPLETED).done
        future = done.pop()
        task = self._tasks.pop(future)
        with self._translating_errors():
            result = future.result()
        if isinstance(result, EvolveError):
            raise result
        return task.ticket, result

    def abandon(self) -> None:
        """Give up every task that is under way."""
        while self._tasks:
            future, _ = self._tasks.popitem()
            future.cancel()

    def _send(self, task: _Task) -> None:
        self.slots()  # This waits for a worker.
        key = f"evolve-{secrets.token_hex(16)}"
        with self._translating_errors():
            executor = self._client.get_executor(workers=list(self._accepted), pure=False)
            future = executor.submit(partial(run_task, key), task.pickled_call, key=key)
        self._tasks[future] = task._replace(key=key)

    def _call(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        return call_interruptibly(partial(method, *arguments, **keywords), self._check)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """Turn the failures of Dask into messages for the user."""
        if self._client.status != "running":
            raise EvolveError(SCHEDULER_LOST)
        try:
            yield
        except distributed.KilledWorker:
            raise EvolveError(KILLS_WORKERS) from None
        except (OSError, futures.CancelledError, distributed.client.ClosedClientError):
            raise EvolveError(SCHEDULER_LOST) from None

    # Workers that come and go

    def _refresh_workers(self) -> None:
        """From time to time, admit the workers that have joined, and forget those that have left."""
        self._check()
        if time.monotonic() < self._next_refresh:
            return
        with self._translating_errors():
            present: dict[str, int] = self._call(self._client.nthreads)
            known = self._accepted.keys() | self._refused.keys()
            joined = self._admit([address for address in present if address not in known])
            left = self._accepted.keys() - present.keys()
            deaths = self._count_deaths() if joined or left else {}
        usable = {*self._accepted, *joined}
        self._accepted = {address: threads for address, threads in present.items() if address in usable}
        self._next_refresh = time.monotonic() + REFRESH_SECONDS
        self._report_lack_of_workers([self._refused[address] for address in present if address in self._refused])
        if joined:
            self._resend_tasks(deaths)

    def _admit(self, addresses: list[str]) -> list[str]:
        """Refuse the workers whose platform differs from ours. Give the others the bundle, and return them."""
        if not addresses:
            return []
        platforms = self._call(
            self._client.run, describe_platform, self._packages, workers=addresses, on_error="return"
        )
        details = self._call(self._client.scheduler_info, n_workers=-1)["workers"]
        alike = []
        for address, platform in platforms.items():
            if platform == self._platform:
                alike.append(address)
            elif not isinstance(platform, OSError):  # One that could not be reached is asked again next time.
                name = details.get(address, {}).get("name", address)
                reason = _differences(platform, self._platform)
                self._refused[address] = f"Worker {name} at {address} is refused: {reason}."
                log.warning("%s", self._refused[address])
        if not alike:
            return []
        unpacked = self._call(
            self._client.run, _unpack_bundle, self.key, self._bundle, workers=alike, on_error="ignore"
        )
        return list(unpacked)

    def _count_deaths(self) -> dict[str, int]:
        """How many workers each task has lost, by its key. Dask's own count starts again with every new key."""
        keys = [task.key for task in self._tasks.values()]
        if not keys:
            return {}
        latest = self._call(self._client.run_on_scheduler, count_worker_deaths, keys)
        deaths = {task.key: task.deaths + latest.get(task.key, 0) for task in self._tasks.values()}
        if max(deaths.values()) >= ATTEMPTS:
            raise EvolveError(KILLS_WORKERS)
        return deaths

    def _resend_tasks(self, deaths: dict[str, int]) -> None:
        """A task can only go to the workers that were known when it was sent, so new workers need it sent again."""
        cancelled = [future for future in self._tasks if future.cancel()]
        tasks = [self._tasks.pop(future) for future in cancelled]
        for task in tasks:
            self._send(task._replace(deaths=deaths[task.key]))

    def _report_lack_of_workers(self, refusals: list[str]) -> None:
        """An empty cluster is waited for without limit. One with only refused workers soon ends the run."""
        if self._accepted:
            self._no_workers_since = None
        elif self._no_workers_since is None:
            self._no_workers_since = time.monotonic()
            log.info("Waiting for a worker to join the cluster.")
        elif refusals and time.monotonic() > self._no_workers_since + WAIT_AFTER_REFUSAL_SECONDS:
            raise EvolveError(f"No worker of the cluster can be used. {' '.join(refusals)}")


def _unpack_bundle(key: str, bundle: FileBundle, dask_worker: Any) -> None:
    """Runs in a worker. Dask fills in `dask_worker`."""
    unpack(key, bundle, dask_worker.local_directory)


def _differences(theirs: dict[str, str] | Exception, ours: dict[str, str]) -> str:
    if isinstance(theirs, Exception):
        return f"it cannot run Evolve ({theirs!r:.200})"
    different = [key for key in ours if theirs.get(key) != ours[key]]
    return ", and ".join(f"its {key} is {theirs.get(key)}, not {ours[key]}" for key in different)
