"""Reading users' files, and writing ours so that a crash leaves the old or the new, never a mix."""

import errno
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from evolve.errors import DamagedError, EvolveError, InputError, log

Place = str | os.PathLike[str]

FORMAT = 1
"""The version of configs, champions, histories and studies. Snapshots have a version of their own."""
MAX_CONFIG_BYTES = 16 * 2**20
MAX_CHAMPION_BYTES = 128 * 2**20
MAX_NESTING = 32
PARTIAL = ".evolve.partial"
"""Ends the name of a file that is still being written. Other programs use a bare `.partial`."""
RENAME_TRIES = 30
UNWRITABLE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}
SQLITE_UNWRITABLE = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN}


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


def is_too_deep(value: object) -> bool:
    """Whether plain data has lists or tables more than MAX_NESTING levels deep."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list | tuple)]
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
    return bool(containers)


def parse_object(text: str | bytes) -> dict[str, Any]:
    """The JSON object in a stored text. Raises DamagedError with the bare cause."""
    too_deep = DamagedError(f"it is nested more than the limit of {MAX_NESTING} levels deep")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except (ValueError, TypeError) as error:
        raise DamagedError(str(error).partition(";")[0]) from None
    if not isinstance(value, dict):
        raise DamagedError("it is not a JSON object")
    if is_too_deep(value):
        raise too_deep
    return value


def with_checksum(body: dict[str, Any]) -> dict[str, Any]:
    """`body` with a `checksum` entry, which `verify_checksum` tests."""
    return body | {"checksum": _checksum(body)}


def verify_checksum(body: dict[str, Any]) -> None:
    """Take the `checksum` entry out of `body`, if it has one. Raises DamagedError with the bare cause."""
    if "checksum" in body and body.pop("checksum") != _checksum(body):
        raise DamagedError('its checksum is wrong (if you edited it, delete its "checksum" entry)')


def _checksum(body: dict[str, Any]) -> int:
    """It covers the content alone, so that reformatting the file, or a later format's number, does not spoil it."""
    content = json.loads(json.dumps({key: value for key, value in body.items() if key != "format"}), parse_int=float)
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def refuse_newer(path: Path, version: object, newest: int = FORMAT) -> None:
    """Raise if `path` was written in a later format than this Evolve knows."""
    if isinstance(version, int) and version > newest:
        raise InputError(f"{path} has format version {version}, and this Evolve reads up to {newest}. Upgrade Evolve.")


def _rename(source: Path, target: Path) -> None:
    """Windows refuses to replace a file that a viewer or a virus scanner has open, which lasts a moment."""
    for attempt in range(RENAME_TRIES):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.01 * attempt)
    source.replace(target)


def partial_path(path: Path) -> Path:
    """Where the next version of `path` is written before it takes that name."""
    return path.with_name(path.name + PARTIAL)


def create_file(path: Path) -> BinaryIO:
    """Open a new, empty file. Whatever had its name is removed first, so that no link is written through."""
    path.unlink(missing_ok=True)
    return path.open("xb")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write aside, sync, and rename over `path`."""
    aside = partial_path(path)
    try:
        with create_file(aside) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _rename(aside, path)
    except BaseException:
        aside.unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows, and some shared and network file systems, cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def moved_error(folder: Path) -> EvolveError:
    return EvolveError(f"{folder} was moved or deleted while it was being trained. Resume it at its new place.")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turn a full disk, a read-only folder or another refusal by the system into a message."""
    existed = folder.is_dir()
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if existed and not folder.is_dir():
            raise moved_error(folder) from None
        cause = str(error)
        if _is_unwritable(error):
            cause = f"Cannot write to {folder}: {error}. Free some space or make it writable"
        raise EvolveError(f"{cause}. Whatever was saved in {folder} is intact, and will resume.") from None


def sqlite_code(error: sqlite3.Error) -> int:
    """The primary result code of an error, such as `sqlite3.SQLITE_BUSY`."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _is_unwritable(error: OSError | sqlite3.Error) -> bool:
    return error.errno in UNWRITABLE if isinstance(error, OSError) else sqlite_code(error) in SQLITE_UNWRITABLE


def write_text(path: Path, text: str) -> None:
    """Replace a text file in one step."""
    with replacing(path) as file:
        file.write(text.encode())


def set_aside(path: Path, ending: str = "damaged") -> None:
    """Rename a file, so that it is neither used nor lost."""
    names = (path.with_name(f"{path.name}.{ending}{number or ''}") for number in count())
    target = next(name for name in names if not os.path.lexists(name))
    path.rename(target)
    log.warning("It is kept as %s.", target.name)
