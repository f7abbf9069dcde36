"""A pool of threads for kernels, which release the GIL. Results never depend on how work is shared out."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path, PurePosixPath

from evolve.errors import InputError

MAX_WORKERS = 1024
WAKE_SECONDS = 0.05
OWN_GROUPS = Path("/proc/self/cgroup")
GROUP_ROOT = Path("/sys/fs/cgroup")


def available_cores() -> int:
    """The cores that this process may use, which in a container may be set by a quota of processor time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for quota in _quotas())])


def _quotas() -> Iterator[float]:
    """The CPU quota, in cores, of each control group that holds this process."""
    try:
        memberships = OWN_GROUPS.read_text(errors="replace").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, _, rest = membership.partition(":")  # Each line is NUMBER:CONTROLLERS:GROUP.
        controllers, _, name = rest.partition(":")
        if not controllers:  # cgroup v2
            root = GROUP_ROOT
            files = ["cpu.max"]
        elif "cpu" in controllers.split(","):  # cgroup v1
            root = GROUP_ROOT / controllers if (GROUP_ROOT / controllers).exists() else GROUP_ROOT / "cpu"
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = PurePosixPath(name.lstrip("/"))
        for folder in group, *group.parents:  # A container sees its own group as the root.
            with suppress(OSError, ValueError):  # There is no such group, or its quota is "max".
                text = " ".join((root / folder / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0 and period > 0:
                    yield quota / period


def check_workers(count: int | None) -> None:
    """Raise InputError for a bad number of workers. None stands for every core."""
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {count}.")


def _wait_for(helper: Future[object]) -> None:
    """Wait in short spells, because on Windows no signal handler runs during a wait."""
    while not helper.done():
        with suppress(TimeoutError):
            helper.exception(WAKE_SECONDS)
    helper.result()


class Threads:
    """The calling thread and `count` - 1 helpers."""

    def __init__(self, count: int | None = None) -> None:
        check_workers(count)
        self.count = count or available_cores()
        self._pool = ThreadPoolExecutor(max(1, self.count - 1), thread_name_prefix="evolve")

    def each(
        self, task: Callable[[int], object], count: int, on_error: Callable[[BaseException], None] | None = None
    ) -> None:
        """Run `task(0)` to `task(count - 1)` side by side, the first on the calling thread.

        An error is raised only once no task is running. `on_error` hears of it first, and can tell the tasks to end.
        """
        helpers = [self._pool.submit(task, index) for index in range(1, count)]
        try:
            task(0)
            for index, helper in enumerate(helpers, 1):
                if helper.cancel():  # It has not woken yet, and doing its share is quicker than waiting.
                    task(index)
                else:
                    _wait_for(helper)
        except BaseException as error:
            if on_error:
                on_error(error)
            wait([helper for helper in helpers if not helper.cancel()])
            raise

    def split(self, task: Callable[[int, int], object], total: int, least: int) -> None:
        """Run `task(begin, end)` over `range(total)`, in shares of at least `least` items."""
        shares = max(1, min(self.count, total // max(1, least)))
        self.each(lambda index: task(total * index // shares, total * (index + 1) // shares), shares)

    def close(self) -> None:
        self._pool.shutdown()
