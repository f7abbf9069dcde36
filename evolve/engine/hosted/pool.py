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
from contextlib import suppress
from pathlib import Path
from typing import Any

from evolve.engine.arena import Crew
from evolve.engine.hosted.worker import ALIVE, FAILURE, REFUSAL
from evolve.engine.scripts import HEADLESS
from evolve.errors import EvolveError, log

ATTEMPTS = 3
START_SECONDS = 180.0  # a first start may have to compile
POLL_SECONDS = 0.05
CHUNK_SECONDS = 0.5
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


class WorkerLostError(Exception):
    """The process ended or stopped answering."""


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    with suppress(OSError):
        process.stdin.close()  # type: ignore[union-attr]


def _gather(process: subprocess.Popen[bytes], replies: "queue.SimpleQueue[Any]") -> None:
    assert process.stdout is not None
    with process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(process.stdout))
    replies.put(None)


class Worker:
    """One process, which holds the host that `recipe` (a class and its arguments) builds."""

    def __init__(self, recipe: tuple[Any, tuple[Any, ...]], crew: Crew, patience: float) -> None:
        self._crew, self._patience, self._replies = crew, patience, queue.SimpleQueue[Any]()
        paths = {"PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from evolve.engine.hosted.worker import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | HEADLESS | ONE_THREAD | paths,
            start_new_session=True,  # Ctrl-C is for the trainer alone
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.close = weakref.finalize(self, _end, self._process)
        threading.Thread(target=_gather, args=(self._process, self._replies), daemon=True).start()
        self._request(recipe, max(patience, START_SECONDS))

    def call(self, method: str, *arguments: Any) -> Any:
        return self._request((method, arguments), self._patience)

    def _request(self, request: Any, patience: float) -> Any:
        import cloudpickle  # it can also send a class that a script or a notebook defined

        assert self._process.stdin is not None
        try:
            with suppress(OSError):  # if it has died, the wait finds that out
                pickle.dump(cloudpickle.dumps(request), self._process.stdin)
                self._process.stdin.flush()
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
            self._crew.check()
            try:
                reply = self._replies.get(timeout=POLL_SECONDS)
            except queue.Empty:
                quiet += POLL_SECONDS
                continue
            if reply is None:
                raise WorkerLostError(f"ended with status {self._process.wait()}")
            if reply[0] != ALIVE:
                return reply[0], reply[1]
            quiet = 0
        raise WorkerLostError(f"hung for {patience:g} s (options.hang_seconds)")


class Pool:
    """As many workers as the crew has threads, started when they are first needed."""

    def __init__(self, recipe: tuple[Any, tuple[Any, ...]], crew: Crew, patience: float = math.inf) -> None:
        self.start: Callable[[], Worker] = lambda: Worker(recipe, crew, patience)
        self._crew, self._workers = crew, dict[int, Worker]()
        self._loaded: dict[int, object] = {}
        self._job_seconds = CHUNK_SECONDS

    def call(self, index: int, work: tuple[Any, ...] | None, method: str, *arguments: Any) -> Any:
        """Call a method in worker `index`, once its host has been given `work` through `load`."""
        failures = 0
        while True:
            try:
                if index not in self._workers or not self._workers[index].close.alive:
                    self._workers[index], self._loaded[index] = self.start(), None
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
        self._crew.threads.each(lambda index: self.call(index, None, "play", 0, 0), count)

    def play(self, work: tuple[Any, ...], jobs: int) -> Sequence[Any]:
        """The result of every job, in order. Hosts play them in chunks, which shrink as the end nears."""
        results, taking, taken = [None] * jobs, threading.Lock(), 0
        count = max(1, min(jobs, self._crew.threads.count))

        def take() -> tuple[int, int]:
            nonlocal taken
            with taking:
                size = max(1, min(int(CHUNK_SECONDS / self._job_seconds), (jobs - taken) // (2 * count)))
                begin, taken = taken, min(jobs, taken + size)
                return begin, taken

        def drive(index: int) -> None:
            nonlocal taken
            try:
                while (chunk := take())[0] < jobs:
                    began = time.perf_counter()
                    results[slice(*chunk)] = self.call(index, work, "play", *chunk)
                    self._job_seconds = (time.perf_counter() - began) / (chunk[1] - chunk[0]) + 1e-9
            finally:
                taken = jobs  # after a failure, the others should take no more

        self._crew.threads.each(drive, count)
        return results

    def close(self) -> None:
        for worker in list(self._workers.values()):
            worker.close()
