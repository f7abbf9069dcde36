"""Connecting to a Dask scheduler, or starting a local one, in a way that Ctrl-C can interrupt."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import dask
import distributed

from evolve.backends.local.threads import available_cores
from evolve.errors import InputError

POLL_SECONDS = 0.05
CONNECT_SECONDS = 10
CLOSE_SECONDS = 2
LOOPBACK = "127.0.0.1"
QUIET = {"logging.distributed": "error", "distributed.worker.profile.enabled": False}


def call_interruptibly(call: Callable[[], Any], check: Callable[[], None]) -> Any:
    """Make a call that a stuck worker or scheduler can hold up. If `check` raises, its thread is left behind."""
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
    """A client for a scheduler's address, or for "local". A client that is given is used as it is, and left open."""
    if not isinstance(address, str):
        yield address
        return
    with ExitStack() as stack:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        if address == "local":
            stack.enter_context(dask.config.set(QUIET))
            address = stack.enter_context(_local_cluster(workers or available_cores()))
        connect = partial(distributed.Client, address, timeout=CONNECT_SECONDS, set_as_default=False)
        try:
            client = call_interruptibly(connect, check)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"No Dask scheduler can be reached at {address}: {error}") from None
        try:
            yield client
        finally:
            with suppress(TimeoutError, OSError):
                client.close(timeout=CLOSE_SECONDS)


def _local_cluster(workers: int) -> Any:
    """A cluster that listens on loopback alone, with TLS keys that are made for it."""
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=None,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        security=True,
    )
