"""Starting a trainer or a viewer that outlives this command and its terminal."""

import subprocess
import sys
import time
from collections.abc import Mapping
from typing import IO, Any

from evolve.cli.output import say
from evolve.errors import EvolveError, InputError
from evolve.files import writing
from evolve.storage.folder import Folder
from evolve.storage.run import Run

# On Windows, a process with no console at all would have one opened for it by a virtual environment's launcher, and
# closing that would end the training. So it gets a console of its own that has no window.
CREATE_NO_WINDOW = 0x0800_0000
CREATE_NEW_PROCESS_GROUP = 0x200

POLL_SECONDS = 0.05
PROVEN_SECONDS = 5.0
"""A trainer that has played this long without failing has started, even if its first generation is not over."""
LONGEST_WAIT_SECONDS = 60.0
"""After this long, a trainer that still compiles or waits for a cluster is left to it."""


def launch(arguments: list[str], log: IO[Any] | int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    """Run `evolve` with these arguments, apart from this process's terminal and signals."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "evolve", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
        creationflags=CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP if sys.platform == "win32" else 0,
    )


def open_viewer(run: Run) -> None:
    """Watch `run` in a window of its own, if there is a display."""
    from evolve_viewer.window import has_display

    if has_display():
        launch(["watch", str(run.path)])
    else:
        say("There is no display, so training goes on without a window. `evolve watch --record FILE` needs none.")


def detach(folder: Folder, flags: list[str]) -> None:
    """Resume a run or a study in the background. Return once it is seen to train, or raise why it could not."""
    folder.check_writable()
    folder.refuse_if_running()
    before = folder.summary()
    with writing(folder.path), folder.log_file.open("ab") as log:
        log.write(time.strftime("Started at %Y-%m-%d %H:%M:%S.\n").encode())
        log.flush()
        offset = log.tell()
        trainer = launch(["resume", str(folder.path), *flags], log)
    while trainer.poll() is None and not _is_training(before, folder.summary()):
        time.sleep(POLL_SECONDS)
    if trainer.returncode:
        printed = folder.log_file.read_bytes()[offset:].decode(errors="replace")
        raise _failure(trainer.returncode, printed)
    say(f"Training in the background. Its log is {folder.log_file}.")


def _failure(status: int, printed: str) -> EvolveError:
    """The error that a trainer ended with, from its exit status and what it printed."""
    _, has_message, message = f"\n{printed}".rpartition("\nError: ")
    if not has_message:
        message = f"The trainer ended with status {status}, and no message. Is the disk full?\n{printed}"
    error_type = InputError if status == 2 else EvolveError
    return error_type(message.strip())


def _is_training(before: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """Whether a new trainer has played something, by the summaries from before it was started and from now."""
    if "runs" in now:  # It is a repeat or a grid.
        return any(map(_is_training, before["runs"], now["runs"]))
    if now["started"] == before["started"] or now.get("error"):
        return False
    if time.time() > now["started"] + LONGEST_WAIT_SECONDS:
        return True
    if "trials" in now:  # It is a search.
        return bool(now["seconds"] > before["seconds"])
    return bool(now["trainer_generations"] or now["generation_seconds"] > PROVEN_SECONDS)
