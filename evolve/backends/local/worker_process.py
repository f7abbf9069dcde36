"""The parent's handle on one worker process: starting it, calling into it, and noticing that it has died or hung.

A worker is a plain subprocess, so a script needs no `__main__` guard, and a notebook works.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from evolve.backends.local.worker import Heartbeat, Host, Reply
from evolve.user_code.isolation import HEADLESS
from evolve.user_code.sources import Sources

START_SECONDS = 180.0  # A first start may have to compile.
POLL_SECONDS = 0.05
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SAME_HASHES = {"PYTHONHASHSEED": "0"}  # Otherwise the order of a set of strings would differ between workers.
CREATE_NEW_PROCESS_GROUP = 0x00000200
CREATE_NO_WINDOW = 0x08000000

Process = subprocess.Popen[bytes]
Requests = queue.SimpleQueue[bytes | None]
"""Pickled requests, and then None once the worker is closed."""
Replies = queue.SimpleQueue[Reply | Heartbeat]


class WorkerLostError(Exception):
    """The process ended or stopped answering. The message completes the words "A worker"."""


class WorkerProcess:
    """One process, which holds the host that `make_host` builds there.

    Args:
        make_host: It is pickled, and called once in the new process.
        sources: The texts from which the process imports the user's modules.
        check: Is called often during every wait. If it raises, the process is ended.
        hang_seconds: How long a call may go without progress.
    """

    def __init__(
        self, make_host: Callable[[], Host], sources: Sources | None, check: Callable[[], None], hang_seconds: float
    ) -> None:
        self._check = check
        self._hang_seconds = hang_seconds
        self._requests = Requests()
        self._replies = Replies()
        self._process = _launch()
        self._finalizer = weakref.finalize(self, _kill, self._process, self._requests)
        threading.Thread(target=_read_replies, args=(self._process, self._replies), daemon=True).start()
        threading.Thread(target=_write_requests, args=(self._process, self._requests), daemon=True).start()
        self._requests.put(pickle.dumps(sources))
        self._request(make_host, max(hang_seconds, START_SECONDS))

    @property
    def is_open(self) -> bool:
        return self._finalizer.alive

    def close(self) -> None:
        self._finalizer()

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """The result of `function(host, *arguments, **keywords)` in the process.

        Raises:
            EvolveError: If the function raised anything.
            WorkerLostError: If the process ended or hung.
        """
        return self._request((function, arguments, keywords), self._hang_seconds)

    def _request(self, request: object, hang_seconds: float) -> Any:
        import cloudpickle  # Unlike pickle, it can send a class that a script or a notebook defined.

        try:
            self._requests.put(cloudpickle.dumps(request))
            reply = self._wait_for_reply(hang_seconds)
        except BaseException:
            self.close()
            raise
        if reply.error is not None:
            raise reply.error
        return reply.result

    def _wait_for_reply(self, hang_seconds: float) -> Reply:
        silent_seconds = 0.0  # It is counted in polls, so that a suspended machine does not look like a hang.
        while silent_seconds < hang_seconds:
            self._check()
            try:
                message = self._replies.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if self._process.poll() is not None:
                    raise WorkerLostError(_describe_exit(self._process.returncode)) from None
                silent_seconds += POLL_SECONDS
                continue
            if isinstance(message, Reply):
                return message
            silent_seconds = 0.0
        raise WorkerLostError(f"hung for {hang_seconds:g} s (options.hang_seconds)")


def _launch() -> Process:
    """Start a worker that Ctrl-C does not reach. On Windows it has no console, so its prints come through a pipe."""
    is_windows = sys.platform == "win32"
    environment = os.environ | HEADLESS | ONE_THREAD | SAME_HASHES
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    if is_windows:
        environment["PYTHONIOENCODING"] = "utf-8"
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", "from evolve.backends.local.worker import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if is_windows else None,
        env=environment,
        start_new_session=not is_windows,
        creationflags=CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW if is_windows else 0,
    )
    if process.stderr:
        threading.Thread(target=_relay_prints, args=(process.stderr,), daemon=True).start()
    return process


def _relay_prints(prints: IO[bytes]) -> None:
    with prints:
        for line in prints:
            with suppress(OSError, ValueError):
                print(line.decode(errors="replace").rstrip("\r\n"), file=sys.stderr)


def _write_requests(process: Process, requests: Requests) -> None:
    """A write blocks while the worker is starting or stuck, so it has a thread of its own."""
    assert process.stdin is not None
    with suppress(OSError), process.stdin:  # If the worker has died, the wait for its reply finds that out.
        for request in iter(requests.get, None):
            pickle.dump(request, process.stdin)
            process.stdin.flush()


def _read_replies(process: Process, replies: Replies) -> None:
    assert process.stdout is not None
    with process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(process.stdout))


def _kill(process: Process, requests: Requests) -> None:
    process.kill()
    process.wait()
    requests.put(None)


def _describe_exit(status: int) -> str:
    """A negative status is the number of a signal."""
    if status < 0:
        return f"ended with status {status}"
    return f"ended with status {status}, as it does when the game calls os._exit"
