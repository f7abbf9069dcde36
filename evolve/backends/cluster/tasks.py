"""What runs in a Dask worker. The scheduler imports this too, so it loads nothing heavy until it is called."""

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


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "none"


def make_up(packages: Sequence[str]) -> dict[str, str]:
    """All that must be the same on two machines for them to compute the same bits."""
    from evolve.compiled.jit import environment

    digest = hashlib.sha256()
    for name in "evolve", "evolve_games":
        for path in sorted(Path(find_spec(name).origin).parent.rglob("*.py")):  # type: ignore[arg-type, union-attr]
            digest.update(path.read_text("utf-8").encode())
    own = {"system": platform.system(), "python": "{}.{}".format(*sys.version_info), "evolve": digest.hexdigest()[:8]}
    return environment() | own | {package: _installed(package) for package in packages}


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


def perform(key: str, task: bytes) -> Any:
    """Call a pickled function with its arguments. A message for the user is returned, so Dask logs no traceback."""
    from distributed import get_worker

    _current.task = get_worker().state.tasks[key]
    function, *arguments = pickle.loads(task)
    try:
        return function(*arguments)
    except EvolveError as error:
        return error
    except _CancelledError:
        return None


def deaths_caused(keys: Sequence[str], dask_scheduler: Any) -> dict[str, int]:
    """In the scheduler: how many workers have died while they held each of these tasks."""
    return {key: dask_scheduler.tasks[key].suspicious for key in keys if key in dask_scheduler.tasks}
