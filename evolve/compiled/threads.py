"""A pool of threads for kernels, which release the GIL. Results never depend on how work is shared out."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from evolve.errors import InputError

MAX_WORKERS = 1024


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_workers(count: int | None) -> None:
    """None stands for every core."""
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {count}.")


class Threads:
    """The calling thread and `count` - 1 helpers."""

    def __init__(self, count: int | None = None) -> None:
        check_workers(count)
        self.count = count or available_cores()
        self._pool = ThreadPoolExecutor(max(1, self.count - 1), thread_name_prefix="evolve")

    def each(self, task: Callable[[int], object], count: int) -> None:
        """Run `task(0)` to `task(count - 1)` side by side, the first on the calling thread."""
        helpers = [self._pool.submit(task, index) for index in range(1, count)]
        try:
            task(0)
            for index, helper in enumerate(helpers, 1):
                if helper.cancel():  # it has not woken yet, and doing its share is quicker than waiting
                    task(index)
                else:
                    helper.result()
        except BaseException:
            wait([helper for helper in helpers if not helper.cancel()])
            raise

    def split(self, task: Callable[[int, int], object], total: int, least: int) -> None:
        """Run `task(begin, end)` over `range(total)`, in shares of at least `least` items."""
        shares = max(1, min(self.count, total // max(1, least)))
        self.each(lambda index: task(total * index // shares, total * (index + 1) // shares), shares)

    def close(self) -> None:
        self._pool.shutdown()
