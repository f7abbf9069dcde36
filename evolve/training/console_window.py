"""On Windows, saving a run when its console window is closed.

Windows sends no signal then. It calls a handler on a thread of its own, and ends the process as soon as that returns,
or after five seconds. So the handler asks for a stop, and waits until the run has been saved.
"""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CLOSE_EVENT = 2
LOGOFF_EVENT = 5
SHUTDOWN_EVENT = 6
SAVING_SECONDS = 4.5


@contextmanager
def stopping_on_close(request_stop: Callable[[], None]) -> Iterator[None]:
    """If the console closes while the block runs, call `request_stop`, and keep the process until the block ends."""
    if sys.platform != "win32":
        yield
        return
    saved = threading.Event()

    def handle(event: int) -> bool:
        if event not in (CLOSE_EVENT, LOGOFF_EVENT, SHUTDOWN_EVENT):
            return False
        request_stop()
        saved.wait(SAVING_SECONDS)
        return True

    handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(handle)
    ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    try:
        yield
    finally:
        saved.set()
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
