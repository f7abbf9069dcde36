"""The trainer's side of the worker processes. One that dies or hangs is replaced, and its work is done again.

They are plain subprocesses, so a script needs no `__main__` guard, and a notebook works.
"""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.worker import ALIVE, FAILURE, REFUSAL
from evolve.errors import EvolveError, log
from evolve.user_code.shelter import HEADLESS
from evolve.user_code.sources import Sources

ATTEMPTS = 3
START_SECONDS = 180.0  # a first start may have to compile
POLL_SECONDS = 0.05
CHUNK_SECONDS = 0.5
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
SAME_HASHES = {"PYTHONHASHSEED": "0"}  # Otherwise the order of a set of strings would differ between workers.
CREATE_NEW_PROCESS_GROUP = 0x00000200
CREATE_NO_WINDOW = 0x08000000

Recipe = tuple[Any, tuple[Any, ...]]
"""A host's class and its arguments."""


class WorkerLostError(Exception):
    """The process ended or stopped answering."""


class _AbandonedError(Exception):
    """Work is dropped because another share of it has failed."""


def _launch() -> subprocess.Popen[bytes]:
    """Start a worker that Ctrl-C does not reach. On Windows it has no console, so its prints come through a pipe."""
    windows = sys.platform == "win32"
    paths = {"PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path)}
    encoding = {"PYTHONIOENCODING": "utf-8"} if windows else {}
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", "from evolve.backends.local.worker import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if windows else None,
        env=os.environ | HEADLESS | ONE_THREAD | SAME_HASHES | paths | encoding,
        start_new_session=not windows,
        creationflags=CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW if windows else 0,
    )
    if process.stderr:
        threading.Thread(target=_relay, args=(process.stderr,), daemon=True).start()
    return process


def _relay(prints: IO[bytes]) -> None:
    with prints:
        for line in prints:
            with suppress(OSError, ValueError):
                print(line.decode(errors="replace").rstrip("\r\n"), file=sys.stderr)


def _end(process: subprocess.Popen[bytes], requests: "queue.SimpleQueue[bytes | None]") -> None:
    process.kill()
    process.wait()
    requests.put(None)


def _send(process: subprocess.Popen[bytes], requests: "queue.SimpleQueue[bytes | None]") -> None:
    """A write blocks while the worker is starting or stuck, so it has a thread of its own."""
    assert process.stdin is not None
    with suppress(OSError), process.stdin:  # If the worker has died, the wait for its reply finds that out.
        for request in iter(requests.get, None):
            pickle.dump(request, process.stdin)
            process.stdin.flush()


def _gather(process: subprocess.Popen[bytes], replies: "queue.SimpleQueue[Any]") -> None:
    assert process.stdout is not None
    with process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(process.stdout))


class Worker:
    """One process, which holds the host that `recipe` builds. It imports the user's modules from `sources`."""

    def __init__(self, recipe: Recipe, sources: Sources | None, check: Callable[[], None], patience: float) -> None:
        self._check = check
        self._patience = patience
        self._requests = queue.SimpleQueue[bytes | None]()
        self._replies = queue.SimpleQueue[Any]()
        self._process = _launch()
        self.close = weakref.finalize(self, _end, self._process, self._requests)
        threading.Thread(target=_gather, args=(self._process, self._replies), daemon=True).start()
        threading.Thread(target=_send, args=(self._process, self._requests), daemon=True).start()
        self._requests.put(pickle.dumps(sources))
        self._request(recipe, max(patience, START_SECONDS))

    def call(self, method: str, *arguments: Any) -> Any:
        return self._request((method, arguments), self._patience)

    def _request(self, request: Any, patience: float) -> Any:
        import cloudpickle  # it can also send a class that a script or a notebook defined

        try:
            self._requests.put(cloudpickle.dumps(request))
            kind, content = self._wait(patience)
        except BaseException:
            self.close()
            raise
        if kind == REFUSAL:
            raise content
        if kind == FAILURE:
            seed, trace = content
            where = "" if seed is None else f" in the episode with seed {seed}"
            raise EvolveError(f"The game failed{where}:\n{trace}\nOnce it is fixed, a run can be resumed.")
        return content

    def _wait(self, patience: float) -> tuple[int, Any]:
        quiet = 0.0  # counted in polls, so that a suspended machine does not look like a hang
        while quiet < patience:
            self._check()
            try:
                kind, content = self._replies.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if self._process.poll() is not None:
                    raise WorkerLostError(_ending(self._process.returncode)) from None
                quiet += POLL_SECONDS
                continue
            if kind != ALIVE:
                return kind, content
            quiet = 0
        raise WorkerLostError(f"hung for {patience:g} s (options.hang_seconds)")


def _ending(status: int) -> str:
    return f"ended with status {status}" + (", as it does when the game calls os._exit" if status >= 0 else "")


class Pool:
    """As many workers as the context has threads, started when they are first needed."""

    def __init__(
        self, recipe: Recipe, context: ExecutionContext, patience: float = math.inf, sources: Sources | None = None
    ) -> None:
        self._recipe = recipe
        self._context = context
        self._patience = patience
        self._sources = sources
        self._workers: dict[int, Worker] = {}
        self._loaded: dict[int, object] = {}
        self._job_seconds = CHUNK_SECONDS
        self._abandoned = abandoned = threading.Event()

        def check() -> None:
            context.check()
            if abandoned.is_set():
                raise _AbandonedError

        self._check = check  # A method would tie workers and pool into a cycle, and so keep dropped workers alive.

    def call(self, index: int, work: tuple[Any, ...] | None, method: str, *arguments: Any) -> Any:
        """Call a method in worker `index`, once its host has been given `work` through `load`."""
        failures = 0
        while True:
            try:
                if index not in self._workers or not self._workers[index].close.alive:
                    self._loaded[index] = None
                    self._workers[index] = Worker(self._recipe, self._sources, self._check, self._patience)
                if work is not None and self._loaded[index] is not work:
                    self._workers[index].call("load", *work)
                    self._loaded[index] = work
                return self._workers[index].call(method, *arguments)
            except WorkerLostError as lost:
                if (failures := failures + 1) == ATTEMPTS:
                    raise EvolveError(
                        f"A worker {lost}. That is {ATTEMPTS} times on the same work, so the game itself is the cause. "
                        "Once it is fixed, the run can be resumed."
                    ) from None
                log.warning("A worker %s. Starting another, to do its work again.", lost)

    def warm_up(self, count: int) -> None:
        self._side_by_side(lambda index: self.call(index, None, "play", 0, 0), count)

    def play(self, work: tuple[Any, ...], jobs: int) -> Sequence[Any]:
        """The result of every job, in order. Hosts play them in chunks, which shrink as the end nears."""
        results = [None] * jobs
        counting = threading.Lock()
        taken = done = 0
        self._context.share_done = 0.0
        count = max(1, min(jobs, self._context.threads.count))

        def take() -> tuple[int, int]:
            nonlocal taken
            with counting:
                size = max(1, min(int(CHUNK_SECONDS / self._job_seconds), (jobs - taken) // (2 * count)))
                begin, taken = taken, min(jobs, taken + size)
                return begin, taken

        def drive(index: int) -> None:
            nonlocal done
            for begin, end in iter(take, (jobs, jobs)):
                began = time.perf_counter()
                results[begin:end] = self.call(index, work, "play", begin, end)
                self._job_seconds = (time.perf_counter() - began) / (end - begin) + 1e-9
                with counting:
                    done += end - begin
                    self._context.share_done = done / jobs

        self._side_by_side(drive, count)
        return results

    def _side_by_side(self, task: Callable[[int], object], count: int) -> None:
        """Run `task` for `count` workers. The first failure, or Ctrl-C, ends the others at once."""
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

    def close(self) -> None:
        for worker in list(self._workers.values()):
            worker.close()
