"""A worker process. It calls methods of one host object on request, and dies when its trainer does."""

import os
import pickle
import queue
import sys
import threading
import time
from typing import Any, BinaryIO

from evolve.errors import EvolveError
from evolve.user_code.importing import SourceFinder, own_traceback

HEARTBEAT_SECONDS = 0.2
RESULT, ALIVE, FAILURE, REFUSAL = range(4)


class Host:
    """The part of a game that lives in a worker."""

    pulse = 0
    """Raised on every step, so that a hang can be told from a long episode."""
    seed: int | None = None
    """The episode in progress."""


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)  # the trainer has gone, and this thread runs even if the game is stuck in a loop


def serve() -> None:
    """The first request gives the game's sources, and the second builds the host. Later ones call its methods."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the game may print
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    host, speaking = Host(), threading.Lock()

    def reply(*message: Any) -> None:
        with speaking:
            pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()

    def beat() -> None:
        while True:
            pulse = host.pulse
            time.sleep(HEARTBEAT_SECONDS)
            if host.pulse != pulse:
                reply(ALIVE, host.seed)

    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    threading.Thread(target=beat, daemon=True).start()
    if sources := pickle.loads(inbox.get()):
        SourceFinder(sources).install()
    while True:
        try:
            method, arguments = pickle.loads(inbox.get())
            if isinstance(method, str):
                reply(RESULT, getattr(host, method)(*arguments))
            else:
                host = method(*arguments)
                reply(RESULT, None)
        except EvolveError as error:
            reply(REFUSAL, error)
        except BaseException as error:
            reply(FAILURE, (host.seed, own_traceback(error)))
