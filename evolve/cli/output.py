"""What commands print. Results go to stdout, and everything else to stderr."""

import errno
import io
import json
import logging
import math
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evolve.errors import EvolveError

CONTROL_CODES = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
NOBODY_READS = (errno.EPIPE, errno.EIO, errno.EINVAL)
"""A closed pipe, a closed terminal, and a closed pipe on Windows."""


class _ForgivingStream(io.FileIO):
    """A stream whose reader may go away, which must not end a night's training."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


class _NoteHandler(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def set_up_streams() -> None:
    """Survive closed pipes and narrow encodings, and print the library's notes."""
    if isinstance(sys.stderr, io.TextIOWrapper) and os.name == "posix":
        stream = io.BufferedWriter(_ForgivingStream(2, "w", closefd=False))
        sys.stderr = io.TextIOWrapper(stream, sys.stderr.encoding, "replace", line_buffering=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    notes = logging.getLogger("evolve")
    notes.handlers = [_NoteHandler()]
    notes.propagate = False
    notes.setLevel(logging.INFO)


def _printable(text: str) -> str:
    """Replace control codes, which text from a file may hold and a terminal would obey."""
    return CONTROL_CODES.sub("\ufffd", text)


def say(text: str) -> None:
    """Tell the user something that is not the result."""
    print(_printable(text), file=sys.stderr, flush=True)


def _finite(value: Any) -> Any:
    """The same data with None for every infinity and NaN, which JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def report(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result, as one JSON object or in words. Raises EvolveError if it cannot be written."""
    try:
        print(json.dumps(_finite(result)) if as_json else _printable(text), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Else Python tries again as it exits.
        if error.errno not in NOBODY_READS:
            raise EvolveError(f"Cannot print the result: {error.strerror}.") from None


def table(rows: Sequence[Sequence[object]], indent: str = "") -> str:
    """Rows as aligned columns."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = ("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(indent + line.rstrip() for line in lines)


class Step(NamedTuple):
    """A command that the user may want to type next."""

    command: str
    purpose: str = ""


def next_steps(steps: Sequence[Step]) -> str:
    """The paragraph that ends a command's result."""
    return f"Next:\n{table(steps, '  ')}"


def as_argument(path: str | os.PathLike[str]) -> str:
    """A path as it would be typed here."""
    shown = Path(path).absolute()
    if shown.is_relative_to(Path.cwd()):
        shown = shown.relative_to(Path.cwd())
    return shlex.quote(str(shown)) if os.name == "posix" else subprocess.list2cmdline([str(shown)])
