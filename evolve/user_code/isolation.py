"""Running a user's code in the trainer's own process, without letting it end or disturb that process."""

import io
import os
import random
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
GRACE_SECONDS = 1.0


@dataclass
class FileActivity:
    """What a user's code did with files while it was isolated."""

    read: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    modules: dict[str, Path] = field(default_factory=dict)
    """The user's own modules that it imported, by name."""

    def __or__(self, other: "FileActivity") -> "FileActivity":
        return FileActivity(self.read | other.read, self.written | other.written, self.modules | other.modules)


def seed_globals(seed: int) -> None:
    """Seed the global generators of `random` and NumPy, from which many games draw."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Give an attribute another value while the block runs."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def isolated(folder: Path | None = None) -> Iterator[FileActivity]:
    """Run a user's code in `folder`, with no window and no keyboard, and with its prints kept off stdout.

    `os._exit` raises SystemExit. The global random state is put back afterwards. This guards against accidents, and
    is no defence against hostile code.
    """
    with (
        _headless(),
        _random_state_kept(),
        _stoppable(),
        redirect_stdout(sys.stderr),
        replaced(sys, "stdin", io.StringIO()),
        replaced(os, "_exit", _catchable_exit()),
        chdir(folder or Path.cwd()),
        _recording_files() as activity,
    ):
        yield activity


@contextmanager
def _headless() -> Iterator[None]:
    """Give pygame no screen and no sound, and afterwards undo any change to the environment variables."""
    had_display = "pygame" in sys.modules and sys.modules["pygame"].display.get_init()
    environment = os.environ.copy()
    os.environ.update(HEADLESS)
    try:
        yield
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        if "pygame" in sys.modules and not had_display:
            sys.modules["pygame"].display.quit()


@contextmanager
def _random_state_kept() -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        yield


def _catchable_exit() -> Callable[[int], None]:
    real_exit = os._exit
    process = os.getpid()

    def exit_now(status: int) -> None:
        if os.getpid() != process:  # A child that the code has forked must really end.
            real_exit(status)
        raise SystemExit(status)

    return exit_now


@contextmanager
def _stoppable() -> Iterator[None]:
    """If the block is still running a moment after a signal to stop, let that signal have its default effect.

    A run's own handlers only set a flag, which code that is stuck never reads.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)):
                stack.enter_context(_escalating(number))
        yield


@contextmanager
def _escalating(number: int) -> Iterator[None]:
    """Handle a signal as usual, and then send it again after a moment, with its default handler in place."""
    handler = signal.getsignal(number)
    repeat_signal = threading.Timer(GRACE_SECONDS, os.kill, (os.getpid(), number))

    def handle_then_escalate(number: int, frame: Any) -> None:
        assert callable(handler)
        handler(number, frame)
        signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
        repeat_signal.start()

    if callable(handler):
        signal.signal(number, handle_then_escalate)
    try:
        yield
    finally:
        repeat_signal.cancel()
        if handler is not None:
            signal.signal(number, handler)


_recordings: dict[int, FileActivity] = {}
"""The record that is being made, for each thread that is running a user's code."""


@contextmanager
def _recording_files() -> Iterator[FileActivity]:
    _install_audit_hook()
    activity = FileActivity()
    _recordings[threading.get_ident()] = activity
    try:
        yield activity
    finally:
        _recordings.pop(threading.get_ident(), None)


@cache
def _install_audit_hook() -> None:
    """An audit hook cannot be removed, so there is only ever one."""
    sys.addaudithook(_record_open)


def _record_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or threading.get_ident() not in _recordings:
        return
    name, _, flags = arguments
    if isinstance(name, str | bytes | os.PathLike):
        activity = _recordings[threading.get_ident()]
        files = activity.written if flags & (os.O_WRONLY | os.O_RDWR) else activity.read
        files.add(Path(os.fsdecode(name)).absolute())
