"""The `evolve` command: a thin layer on the Python API.

A command imports whatever is slow to load inside its function, so that `--help` and `status` answer at once.
"""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import NoReturn

import typer

from evolve.cli.menu import menu
from evolve.cli.output import say, set_up_streams
from evolve.errors import EvolveError, InputError

COMMANDS = {
    "demo": "evolve.cli.training:demo",
    "train": "evolve.cli.training:train",
    "resume": "evolve.cli.training:resume",
    "sweep": "evolve.cli.training:sweep",
    "status": "evolve.cli.monitoring:status",
    "stop": "evolve.cli.monitoring:stop",
    "watch": "evolve.cli.viewing:watch",
    "play": "evolve.cli.viewing:play",
    "plot": "evolve.cli.viewing:plot",
    "eval": "evolve.cli.results:evaluate",
    "export": "evolve.cli.results:export",
    "import": "evolve.cli.results:import_network",
    "games": "evolve.cli.results:games",
    "new": "evolve.cli.authoring:new",
    "check": "evolve.cli.authoring:check",
}
"""The function of each command, in the order in which `--help` lists them."""


def main() -> None:
    """Run a command. The exit status is 0 when done, 2 for bad input, 1 for other failures, and 128 + a signal."""
    gc.set_threshold(100_000)  # Importing numba makes so many objects that collecting slows start-up and exit.
    atexit.register(gc.freeze)
    set_up_streams()
    _exit_on_signals()
    try:
        app = make_app(commands_needed(sys.argv[1:]))
        app(prog_name="evolve")
    except EvolveError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        say(f"Error: {error.strerror or error}{where}.")
        sys.exit(1)


def commands_needed(arguments: list[str]) -> list[str]:
    """The command that the arguments start with, or else all of them, for the help and for suggestions."""
    if arguments and arguments[0] in COMMANDS:
        return [arguments[0]]
    return list(COMMANDS)


def make_app(names: Iterable[str]) -> typer.Typer:
    """The application with these commands. Only their modules are imported."""
    app = typer.Typer(
        help="Evolve neural networks that play games, and watch them learn.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(menu)
    for name in names:
        app.command(name)(resolve_name(COMMANDS[name]))
    return app


def _exit_on_signals() -> None:
    """Make Ctrl-C, SIGTERM and a closed terminal end the command, with the status 128 + the signal."""
    sys.unraisablehook = _exit_anyway
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, _raise_exit)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it.
        signal.signal(signal.SIGHUP, _raise_exit)


def _raise_exit(number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + number)


def _exit_anyway(swallowed: "sys.UnraisableHookArgs") -> None:
    """Exit even though Python has dropped the SystemExit.

    It drops any exception that is raised in a finalizer or a C callback, and LLVM runs many while it compiles.
    """
    if isinstance(swallowed.exc_value, SystemExit):
        os._exit(int(swallowed.exc_value.code or 0))
    sys.__unraisablehook__(swallowed)
