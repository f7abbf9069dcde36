"""Requests to stop: Ctrl-C, SIGTERM, a closed terminal, and `evolve stop`."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from evolve.errors import EvolveError
from evolve.storage.folder import Folder
from evolve.training.console_window import stopping_on_close

POLL_SECONDS = 0.05
SIGNALS = ("SIGINT", "SIGBREAK", "SIGTERM", "SIGHUP")


class Interrupted(Exception):
    """Abandons the generation in progress."""


class Interrupts:
    """A signal only sets a flag. Work stops where `check` is called, so the run's state is always whole."""

    def __init__(self) -> None:
        self.cause: str | None = None
        """The name of the signal, or "evolve stop"."""
        self.signal: int | None = None
        self._stop_files: list[Path] = []
        self._next_poll = 0.0

    @contextmanager
    def listening(self, stop_file: Path) -> Iterator[None]:
        """Catch the signals, and watch for `stop_file`, while the block runs. Blocks may be nested."""
        stop_file.unlink(missing_ok=True)
        self._stop_files = [*self._stop_files, stop_file]  # A new list, since other threads may be reading the old one.
        previous = {number: signal.signal(number, self._caught) for number in _signals_to_catch()}
        try:
            with stopping_on_close(self._console_closed):
                yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
            self._stop_files = self._stop_files[:-1]
            _withdraw(stop_file)

    def _console_closed(self) -> None:
        self.cause = "a closed terminal"

    def _caught(self, number: int, frame: object) -> None:
        self.signal = number
        self.cause = signal.Signals(number).name

    def check(self) -> None:
        """Raise Interrupted if a stop has been asked for. Any thread may call this."""
        now = time.monotonic()
        if self.cause is None and now > self._next_poll:
            self._next_poll = now + POLL_SECONDS
            if any(file.exists() for file in self._stop_files):
                self.cause = "evolve stop"
        if self.cause:
            raise Interrupted

    def await_work(self, work: Callable[[], object]) -> None:
        """Do work that never calls `check`, such as compiling, on a thread that a stop can leave behind."""
        outcome: Future[object] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=attempt, daemon=True).start()
        while not wait([outcome], POLL_SECONDS).done:
            self.check()
        outcome.result()

    def pass_on(self) -> None:
        """Give a caught signal to the program's own handler, now that the run is saved."""
        if self.signal is not None:
            signal.raise_signal(self.signal)


def _signals_to_catch() -> list[signal.Signals]:
    """Only the main thread can catch any. SIGHUP is left alone if `nohup` has had it ignored."""
    if threading.current_thread() is not threading.main_thread():
        return []
    known = [signal.Signals[name] for name in SIGNALS if hasattr(signal, name)]
    return [number for number in known if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN]


def _withdraw(stop_file: Path) -> None:
    with suppress(PermissionError):  # Windows refuses while the other process touches it. That one then removes it.
        stop_file.unlink(missing_ok=True)


def request_stop(run: Folder, patience: float = 60.0) -> bool:
    """Ask a run's trainer to save and end, and wait until it has. False if none was running."""
    deadline = time.monotonic() + patience
    asked = False
    while run.is_running():
        if time.monotonic() > deadline:
            raise EvolveError(f"The trainer of {run.path} has not answered in {patience:.0f} s. It is safe to kill it.")
        with suppress(FileExistsError):
            run.stop_file.touch(exist_ok=False)  # this way it follows no link
        asked = True
        time.sleep(POLL_SECONDS)
    if asked:
        _withdraw(run.stop_file)
    return asked
