"""An environment that is as good as new for every episode, so that no episode can affect the next."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from evolve.arenas.environment.factory import Env
from evolve.arenas.environment.restoring import Snapshot
from evolve.user_code.isolation import replaced


class Instances:
    """Restores one instance to its state after the constructor, or where that cannot be done, calls `make` again.

    Both ways give the same episodes, so a score never shows which way a worker took.
    """

    def __init__(self, make: Callable[[], Env]) -> None:
        self._make = make
        self._uses = 0
        self.env = make()
        self._snapshot = _snapshot_of(self.env)

    def unused(self) -> Env:
        """An instance that bears no trace of any episode."""
        if self._uses == 1 and self._snapshot and not _snapshot_of(self.env):
            self._snapshot = None  # Its first episode opened something that only `close` can release.
        is_unused = _restored(self._snapshot) if self._snapshot else self._uses == 0
        if not is_unused:
            self._snapshot = None
            close_environment(self.env)
            self.env = self._make()
        self._uses += 1
        return self.env


def _snapshot_of(env: Env) -> Snapshot | None:
    try:
        return Snapshot(env)
    except Exception:  # Any object may refuse to be looked into, and the constructor is always right.
        return None


def _restored(snapshot: Snapshot) -> bool:
    try:
        return snapshot.restore()
    except Exception:  # An array has been resized, for instance.
        return False


def close_environment(env: Env) -> None:
    """Release what an instance holds. Many a `close` also quits pygame or Python, which the next instance needs."""
    with ExitStack() as stack, suppress(Exception, SystemExit):
        for name in "pygame", "pygame.display":
            if name in sys.modules:
                stack.enter_context(replaced(sys.modules[name], "quit", lambda: None))
        env.close()
