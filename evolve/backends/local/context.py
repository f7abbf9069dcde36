"""What long work needs from whoever asked for it: threads, a way to be stopped, and a place to report progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from evolve.backends.local.threads import Threads


@dataclass
class ExecutionContext:
    """None of it ever changes a result."""

    threads: Threads = field(default_factory=Threads)
    check: Callable[[], None] = lambda: None
    """Is called often, from any worker, during long work. It raises to abandon that work."""
    share_done: float = 0.0
    """How much of the work in hand is done, from 0 to 1. An arena keeps it current while it plays."""

    @contextmanager
    def also_checking(self, extra: Callable[[], None]) -> Iterator[None]:
        """While the block runs, `check` calls `extra` too."""
        outer = self.check

        def check() -> None:
            outer()
            extra()

        self.check = check
        try:
            yield
        finally:
            self.check = outer
