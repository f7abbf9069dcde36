"""A pool of worker processes. One that dies or hangs is replaced, and its work is done again."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec

from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.worker import HostT, ResultT, run_jobs
from evolve.backends.local.worker_process import POLL_SECONDS, WorkerLostError, WorkerProcess
from evolve.errors import EvolveError, log
from evolve.user_code.sources import Sources

ATTEMPTS = 3
CHUNK_SECONDS = 0.5

Arguments = ParamSpec("Arguments")


class _AbandonedError(Exception):
    """A worker's share of some work is dropped, because another share has failed."""


class _JobQueue:
    """Hands out the jobs `range(total)` in chunks, which shrink near the end so that the workers finish together."""

    def __init__(self, total: int, workers: int, context: ExecutionContext) -> None:
        self._total = total
        self._workers = workers
        self._context = context
        self._taken = 0
        self._finished = 0
        self._lock = threading.Lock()
        context.share_done = 0.0

    def take(self, most: int) -> range:
        """The next chunk. It is empty when no job is left."""
        with self._lock:
            begin = self._taken
            half_share = (self._total - begin) // (2 * self._workers)
            self._taken = min(self._total, begin + max(1, min(most, half_share)))
            return range(begin, self._taken)

    def finish(self, chunk: range) -> None:
        with self._lock:
            self._finished += len(chunk)
            self._context.share_done = self._finished / self._total


class ProcessPool(Generic[HostT]):
    """Numbered workers, each with a host of its own. A worker starts when it is first needed.

    Args:
        make_host: It is pickled, and called once in each worker.
        context: `map` uses as many workers as this has threads.
        hang_seconds: How long a host may go without progress before its worker is replaced.
        sources: The texts from which the workers import the user's modules.
    """

    def __init__(
        self,
        make_host: Callable[[], HostT],
        context: ExecutionContext,
        hang_seconds: float = math.inf,
        sources: Sources | None = None,
    ) -> None:
        self._context = context
        self._abandoned = threading.Event()
        # A method of the pool as `check` would tie it and its workers into a cycle, and keep dropped workers alive.
        check = partial(_check, context, self._abandoned)
        self._start_worker = partial(WorkerProcess, make_host, sources, check, hang_seconds)
        self._workers: dict[int, WorkerProcess] = {}
        self._job_seconds = CHUNK_SECONDS

    def call(
        self,
        index: int,
        function: Callable[Concatenate[HostT, Arguments], ResultT],
        /,
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> ResultT:
        """The result of `function(host, *arguments, **keywords)` in worker `index`."""
        result: ResultT = self._with_retries(index, lambda worker: worker.call(function, *arguments, **keywords))
        return result

    def map(
        self, function: Callable[[HostT, int], ResultT], jobs: int, setup: Callable[[HostT], None]
    ) -> list[ResultT]:
        """The result of `function(host, job)` for each job in `range(jobs)`, in order.

        `setup(host)` runs once in each worker before its first job, so data that the jobs share is sent only once.
        """
        results: list[Any] = [None] * jobs
        workers = max(1, min(jobs, self._context.threads.count))
        queue = _JobQueue(jobs, workers, self._context)
        prepared: dict[int, WorkerProcess] = {}

        def run_chunk(index: int, chunk: range, worker: WorkerProcess) -> None:
            if prepared.get(index) is not worker:
                worker.call(setup)
                prepared[index] = worker
            results[chunk.start : chunk.stop] = worker.call(run_jobs, function, chunk)

        def keep_busy(index: int) -> None:
            while chunk := queue.take(int(CHUNK_SECONDS / self._job_seconds)):
                began = time.perf_counter()
                self._with_retries(index, partial(run_chunk, index, chunk))
                self._job_seconds = (time.perf_counter() - began) / len(chunk) + 1e-9
                queue.finish(chunk)

        self._in_parallel(keep_busy, workers)
        return results

    def start(self, count: int) -> None:
        """Start the first `count` workers side by side, and wait until their hosts are built."""
        self._in_parallel(lambda index: self._with_retries(index, lambda worker: None), count)

    def close(self) -> None:
        """End every worker. A later call starts new ones."""
        for worker in list(self._workers.values()):
            worker.close()

    def _with_retries(self, index: int, use: Callable[[WorkerProcess], Any]) -> Any:
        """Call `use` with worker `index`, and again with a new worker if that one is lost."""
        failures = 0
        while True:
            try:
                if index not in self._workers or not self._workers[index].is_open:
                    self._workers[index] = self._start_worker()
                return use(self._workers[index])
            except WorkerLostError as lost:
                failures += 1
                if failures == ATTEMPTS:
                    raise EvolveError(
                        f"A worker {lost}. That is {ATTEMPTS} times on the same work, so the game itself is the cause. "
                        "Once it is fixed, the run can be resumed."
                    ) from None
                log.warning("A worker %s. Starting another, to do its work again.", lost)

    def _in_parallel(self, task: Callable[[int], object], count: int) -> None:
        """Run `task(0)` to `task(count - 1)` side by side. The first failure, or Ctrl-C, ends the others at once."""
        if count == 1:
            task(0)
            return
        with ThreadPoolExecutor(count, thread_name_prefix="evolve-pool") as executor:
            try:
                pending = {executor.submit(task, index) for index in range(count)}
                while pending:
                    finished, pending = wait(pending, POLL_SECONDS, FIRST_EXCEPTION)
                    for future in finished:
                        future.result()
            except BaseException:
                self._abandoned.set()
                raise
            finally:
                executor.shutdown()
                self._abandoned.clear()


def _check(context: ExecutionContext, abandoned: threading.Event) -> None:
    context.check()
    if abandoned.is_set():
        raise _AbandonedError
