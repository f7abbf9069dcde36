"""Reading users' files, and writing ours so that a crash leaves the old or the new, never a mix."""

import errno
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from evolve.errors import EvolveError, InputError, log

Place = str | os.PathLike[str]

FORMAT = 1
"""The version of run folders and champion files."""
MAX_CONFIG_BYTES = 16 * 2**20
MAX_CHAMPION_BYTES = 128 * 2**20
PARTIAL = ".partial"
RENAME_TRIES = 30
UNWRITABLE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}


def user_folder() -> Path:
    """Where this user's own data is kept, outside all runs."""
    import platformdirs

    return Path(os.environ.get("EVOLVE_DATA") or platformdirs.user_data_dir("evolve-arena", appauthor=False))


def name_of(place: Place) -> str:
    """The text of a name or a path that came through the Python API."""
    if not isinstance(place, str | os.PathLike):
        raise InputError(f'Give a name or a path, such as "racing", "my_game.py:Name" or a run, not {place!r:.60}.')
    return os.fspath(place)


def read_text(path: Path, limit: int = MAX_CONFIG_BYTES) -> str:
    """The text of a file as any editor may have saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return data.decode(json.detect_encoding(data), errors="replace")


def refuse_newer(path: Path, version: object) -> None:
    """Raise if `path` was written in a later format than this one."""
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} has format version {version}, and this Evolve reads up to {FORMAT}. Upgrade Evolve.")


def _rename(source: Path, target: Path) -> None:
    """Windows refuses to replace a file that a viewer or a virus scanner has open, which lasts a moment."""
    for attempt in range(RENAME_TRIES):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.01 * attempt)
    source.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write aside, sync, and rename over `path`."""
    aside = path.with_name(path.name + PARTIAL)
    try:
        with aside.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _rename(aside, path)
    except BaseException:
        aside.unlink(missing_ok=True)
        raise
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turn a full disk, a read-only folder or another refusal by the system into a message."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = str(error)
        if isinstance(error, sqlite3.Error) or error.errno in UNWRITABLE:
            cause = f"Cannot write to {folder}: {error}. Free some space or make it writable"
        raise EvolveError(f"{cause}. Whatever was saved in {folder} is intact, and will resume.") from None


def write_text(path: Path, text: str) -> None:
    """Replace a text file in one step."""
    with replacing(path) as file:
        file.write(text.encode())


def set_aside(path: Path) -> None:
    """Rename a damaged file, so that it is neither used nor lost."""
    names = (path.with_name(f"{path.name}.damaged{number or ''}") for number in count())
    target = next(name for name in names if not name.exists())
    path.rename(target)
    log.warning("It is kept as %s.", target.name)
