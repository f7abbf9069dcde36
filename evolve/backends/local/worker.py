"""The program that a worker process runs. It builds one host, answers calls on it, and ends when its parent does."""

import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from evolve.errors import EvolveError
from evolve.user_code.importing import SourceFinder, own_traceback

HEARTBEAT_SECONDS = 0.2
STDIN = 0
STDOUT = 1
STDERR = 2


class Host:
    """The object that lives in a worker, such as a game. Every call into the worker is a function of it."""

    progress = 0
    """A count that goes up on every step, so that a hang can be told from a long episode."""
    seed: int | None = None
    """The seed of the episode that is being played, for error messages."""


HostT = TypeVar("HostT", bound=Host)
ResultT = TypeVar("ResultT")


class Reply(NamedTuple):
    """The outcome of one call."""

    result: Any = None
    error: EvolveError | None = None


class Heartbeat:
    """Tells the parent that a call is still making progress."""


def run_jobs(host: HostT, function: Callable[[HostT, int], ResultT], jobs: range) -> list[ResultT]:
    """The results of one chunk of a pool's jobs."""
    return [function(host, job) for job in jobs]


class _Server:
    """Reads requests from stdin and writes replies to stdout, and keeps the game away from both."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(STDIN), "rb")
        self._replies = os.fdopen(os.dup(STDOUT), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
        os.dup2(STDERR, STDOUT)
        sys.stdout = sys.stderr
        self._inbox = queue.SimpleQueue[bytes]()
        self._sending = threading.Lock()
        self._host = Host()

    def run(self) -> None:
        """The first request gives the game's sources, and the second builds the host. Later ones are calls on it."""
        threading.Thread(target=self._read_requests, daemon=True).start()
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        sources = pickle.loads(self._inbox.get())
        if sources is not None:
            SourceFinder(sources).install()
        self._answer(self._build_host)
        while True:
            self._answer(self._call)

    def _build_host(self, make_host: Callable[[], Host]) -> None:
        self._host = make_host()

    def _call(self, call: tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]) -> Any:
        function, arguments, keywords = call
        return function(self._host, *arguments, **keywords)

    def _answer(self, handle: Callable[[Any], Any]) -> None:
        """Reply to the next request. Unpickling it can import the user's code, so that too may fail."""
        try:
            request = pickle.loads(self._inbox.get())
            self._send(Reply(result=handle(request)))
        except EvolveError as error:
            self._send(Reply(error=error))
        except BaseException as error:
            where = "" if self._host.seed is None else f" in the episode with seed {self._host.seed}"
            message = f"The game failed{where}:\n{own_traceback(error)}\nOnce it is fixed, a run can be resumed."
            self._send(Reply(error=EvolveError(message)))

    def _send(self, message: Reply | Heartbeat) -> None:
        with self._sending:
            pickle.dump(message, self._replies, pickle.HIGHEST_PROTOCOL)
            self._replies.flush()

    def _read_requests(self) -> None:
        try:
            while True:
                self._inbox.put(pickle.load(self._requests))
        finally:
            os._exit(0)  # The parent has gone. This thread runs even if the game is stuck in a loop.

    def _send_heartbeats(self) -> None:
        while True:
            progress = self._host.progress
            time.sleep(HEARTBEAT_SECONDS)
            if self._host.progress != progress:
                self._send(Heartbeat())


def serve() -> None:
    """Answer the parent's requests until it ends."""
    _Server().run()
