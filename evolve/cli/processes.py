"""Starting a trainer or a viewer that outlives this command and its terminal."""

import subprocess
import sys
import time
from typing import IO, Any

from evolve.cli.output import say
from evolve.errors import EvolveError, InputError
from evolve.run.folder import Folder, Run

DETACHED_PROCESS, NEW_PROCESS_GROUP = 0x8, 0x200  # Windows


def launch(arguments: list[str], log: IO[Any] | int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    """Run `evolve` with these arguments, apart from this process's terminal and signals."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "evolve", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
        creationflags=DETACHED_PROCESS | NEW_PROCESS_GROUP if sys.platform == "win32" else 0,
    )


def open_viewer(run: Run) -> None:
    """Watch `run` in a window of its own, if there is a display."""
    from evolve_viewer.window import has_display

    if has_display():
        launch(["watch", str(run.path)])
    else:
        say("There is no display, so training goes on without a window. `evolve watch --record FILE` needs none.")


def detach(run: Folder, flags: list[str]) -> None:
    """Resume `run` in the background, and return once it has taken its settings or refused them."""
    run.refuse_if_running()
    before = run.recorded_summary().get("started")
    with run.log_file.open("ab") as log:
        offset, trainer = log.tell(), launch(["resume", str(run.path), *flags], log)
    while trainer.poll() is None and run.recorded_summary().get("started") == before:
        time.sleep(0.05)
    if trainer.returncode:
        message = run.log_file.read_bytes()[offset:].decode(errors="replace").strip().removeprefix("Error: ")
        raise (InputError if trainer.returncode == 2 else EvolveError)(message)
    say(f"Training in the background. Its log is {run.log_file}.")
