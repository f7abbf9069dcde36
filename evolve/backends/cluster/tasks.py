"""Functions that Dask calls in its workers and its scheduler. They load nothing heavy until they are called."""

import hashlib
import pickle
import platform
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evolve.errors import EvolveError


def describe_platform(packages: Sequence[str]) -> dict[str, str]:
    """All that must be the same on two machines for them to compute the same bits."""
    from evolve.compiled.jit import environment

    return {
        **environment(),
        "system": platform.system(),
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "evolve": _digest_of_own_code(),
        **{package: _installed_version(package) for package in packages},
    }


def _digest_of_own_code() -> str:
    digest = hashlib.sha256()
    for package in "evolve", "evolve_games":
        folder = Path(find_spec(package).origin).parent  # type: ignore[arg-type, union-attr]
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:8]


def _installed_version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "none"


class _CancelledError(Exception):
    """The trainer no longer wants this result."""


_current = threading.local()


def cancellation_check() -> Callable[[], None]:
    """A function that raises once this thread's task has been given up, so that the worker is free for the next."""
    task = _current.task

    def check() -> None:
        if task.state == "cancelled":
            raise _CancelledError

    return check


def run_task(key: str, pickled_call: bytes) -> Any:
    """Make a pickled call. An EvolveError is returned and not raised, so that Dask logs no traceback for it."""
    from distributed import get_worker

    _current.task = get_worker().state.tasks[key]
    call = pickle.loads(pickled_call)
    try:
        return call()
    except EvolveError as error:
        return error
    except _CancelledError:
        return None


def count_worker_deaths(keys: Sequence[str], dask_scheduler: Any) -> dict[str, int]:
    """In the scheduler: how many workers have died while they held each of these tasks."""
    return {key: dask_scheduler.tasks[key].suspicious for key in keys if key in dask_scheduler.tasks}
