"""Importing a user's Python file."""

import hashlib
import os
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import numpy as np

from evolve.errors import InputError

HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
OUR_FOLDER = str(Path(__file__).parents[1])


class _StartsTraining(BaseException):
    """A script with no `__main__` guard has got as far as its own call of `Population.run`."""


@contextmanager
def sheltered(folder: Path | None = None) -> Iterator[None]:
    """Run a user's code with no window, its prints kept off stdout, and the global random state put back."""
    states, pygame = (random.getstate(), np.random.get_state()), sys.modules.get("pygame")
    had_display = pygame is not None and pygame.display.get_init()
    try:
        with patch.dict(os.environ, HEADLESS), redirect_stdout(sys.stderr), chdir(folder or Path.cwd()):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if "pygame" in sys.modules and not had_display:
            sys.modules["pygame"].display.quit()


def own_traceback(error: BaseException) -> str:
    """The traceback of `error`, from where it enters the user's code, and without the insides of `Options`."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(OUR_FOLDER):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    report.stack[:] = [frame for frame in report.stack if "pydantic" not in Path(frame.filename).parts]
    return "".join(report.format()).rstrip()


def read_script(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. If it has moved, name it with --game.") from None


def run_script(path: Path, source: bytes) -> ModuleType:
    """Run `source` as a module. Its name holds a hash, so that compiled code of two versions cannot be confused."""
    import neat

    module = ModuleType(f"evolve_script_{hashlib.sha256(os.fsencode(path) + source).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        with (
            patch.object(neat.Population, "run", side_effect=_StartsTraining),
            patch.object(sys, "argv", [str(path)]),
            suppress(_StartsTraining),
        ):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        raise InputError(f"{path} cannot be imported:\n{own_traceback(error)}") from None
    return module


@cache
def import_script(path: Path, source: bytes) -> ModuleType:
    """Run each version of a file once, sheltered."""
    with sheltered(path.parent):
        return run_script(path, source)
