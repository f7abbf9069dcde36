"""The `evolve` command: a thin layer on the Python API. Commands import what they need when they run."""

import atexit
import gc
import os
import signal
import sys
from typing import NoReturn

import typer

from evolve.cli import authoring, results, training, viewing
from evolve.cli.output import say, set_up_streams
from evolve.errors import EvolveError, InputError

app = typer.Typer(
    help="Evolve neural networks that play games, and watch them learn.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(viewing.menu)
app.command()(viewing.demo)
app.command()(training.train)
app.command()(training.resume)
app.command()(training.sweep)
app.command()(training.status)
app.command()(training.stop)
app.command()(viewing.watch)
app.command()(viewing.play)
app.command()(viewing.plot)
app.command("eval")(results.evaluate)
app.command()(results.export)
app.command("import")(results.import_network)
app.command()(results.games)
app.command()(authoring.new)
app.command()(authoring.check)


def _exit_on_signal(number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + number)


def _exit_anyway(swallowed: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception in a finalizer or a C callback, which is often where a signal finds LLVM."""
    if isinstance(swallowed.exc_value, SystemExit):
        os._exit(int(swallowed.exc_value.code or 0))
    sys.__unraisablehook__(swallowed)


def _dispatch(words: list[str]) -> None:
    """Scripts poll `status`, and typer would double its time just to build the converters for two arguments."""
    command, *rest = [word for word in words if word != "--json"] or [""]
    if command == "status" and len(rest) <= 1 and not any(word.startswith("-") for word in rest):
        training.status(next(iter(rest), None), "--json" in words)
    else:
        app(prog_name="evolve")


def main() -> None:
    """Run a command. The exit status is 0 when done, 2 for bad input, 1 for other failures, and 128 + a signal."""
    gc.set_threshold(100_000)  # importing numba makes so many objects that collecting slows start-up and exit
    atexit.register(gc.freeze)
    set_up_streams()
    sys.unraisablehook = _exit_anyway
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, _exit_on_signal)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        signal.signal(signal.SIGHUP, _exit_on_signal)
    try:
        _dispatch(sys.argv[1:])
    except EvolveError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        say(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(1)
