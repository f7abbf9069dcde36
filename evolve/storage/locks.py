"""The lock that makes one process a folder's only trainer. The system frees it when its holder dies."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LOCK_PATIENCE = 1.0  # seconds; a reader holds the lock for an instant to see whether it is free
PROBE_SECONDS = 0.02


class LockedError(Exception):
    """Another process holds the lock."""


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Hold the lock while the block runs. Raises LockedError."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(path).acquire(timeout=LOCK_PATIENCE)
    except Timeout:
        raise LockedError from None
    with held:
        yield


def is_held(path: Path) -> bool:
    """Whether a process holds the lock. This only reads, so it works for a user who cannot write the folder."""
    if not _is_blocked(path):
        return False
    time.sleep(PROBE_SECONDS)  # on Windows, another reader's look blocks too
    return _is_blocked(path)


def _is_blocked(path: Path) -> bool:
    try:
        file = path.open("rb")
    except OSError:
        return False
    with file:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False
