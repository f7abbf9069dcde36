"""The `evolve` command: a thin layer on the Python API.

A command imports whatever is slow to load inside its function, so that `--help` and `status` answer at once.
"""

import atexit
import gc
import os
import signal
import sys
from typing import NoReturn

import click

from evolve.cli import authoring, menu, monitoring, results, training, viewing
from evolve.cli.output import say, set_up_streams
from evolve.errors import EvolveError, InputError


class _CommandsInOrder(click.Group):
    """A group whose help lists its commands in the order in which they were added."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_CommandsInOrder, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="evolve-arena", message="%(version)s", help="Print the version.")
@click.pass_context
def app(context: click.Context) -> None:
    """Evolve neural networks that play games, and watch them learn."""
    if context.invoked_subcommand is None:
        menu.open_menu(context)


app.command("demo")(training.demo)
app.command("train")(training.train)
app.command("resume")(training.resume)
app.command("sweep")(training.sweep)
app.command("status")(monitoring.status)
app.command("stop")(monitoring.stop)
app.command("watch")(viewing.watch)
app.command("play")(viewing.play)
app.command("plot")(viewing.plot)
app.command("eval")(results.evaluate)
app.command("export")(results.export)
app.command("import")(results.import_network)
app.command("games")(results.games)
app.command("new")(authoring.new)
app.command("check")(authoring.check)


def main() -> None:
    """Run a command. The exit status is 0 when done, 2 for bad input, 1 for other failures, and 128 + a signal."""
    gc.set_threshold(100_000)  # Importing numba makes so many objects that collecting slows start-up and exit.
    atexit.register(gc.freeze)
    set_up_streams()
    _exit_on_signals()
    try:
        app(prog_name="evolve")
    except EvolveError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        say(f"Error: {error.strerror or error}{where}.")
        sys.exit(1)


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
