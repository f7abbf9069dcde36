"""The files that a user's game needs on another machine. Only those that its code names are taken, never its folder."""

import hashlib
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from evolve.errors import InputError
from evolve.user_code.mentions import mentions
from evolve.user_code.sources import matching_files, named_files

MOST_BYTES = 256 * 2**20
MOST_FILES = 20_000


class FileBundle(NamedTuple):
    files: dict[str, bytes]
    """By their path from the game's folder."""

    @property
    def key(self) -> str:
        """A digest of the names and the contents."""
        digests = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in self.files.items())
        return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def _needed_by(script: Path, root: Path) -> Iterator[Path]:
    """The modules and whole packages under `root` that a script imports, and the files that it names."""
    source = script.read_bytes()
    for package in {name.partition(".")[0] for name in mentions(source).modules} - {""}:
        yield from matching_files(root, f"{package}.py")
        yield from matching_files(root, f"{package}/**/*.py")
    yield from named_files(root, script, source)


def make_bundle(script: Path | None, patterns: Sequence[str] = ()) -> FileBundle:
    """`script`, the modules beside it that it imports, the files and folders that they name, and `patterns`."""
    if script is None:
        return FileBundle({})
    root = script.parent
    pending = [script]
    for pattern in patterns:
        matches = list(matching_files(root, pattern))
        if not matches:
            raise InputError(f"assets: {pattern!r} names no file under {root} that may be sent.")
        pending += matches
    taken: set[Path] = set()
    total_bytes = 0
    while pending:
        path = pending.pop()
        if path in taken:
            continue
        taken.add(path)
        total_bytes += path.stat().st_size
        if total_bytes > MOST_BYTES or len(taken) > MOST_FILES:
            raise InputError(
                f"The files that {script.name} names, such as {path}, are more than the {MOST_BYTES // 2**20} MB "
                f"and {MOST_FILES:,} files that are sent to a cluster."
            )
        if path.suffix == ".py":
            pending += _needed_by(path, root)
    return FileBundle({path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(taken)})


_unpacked_bundles: dict[str, tempfile.TemporaryDirectory[str]] = {}
_importing = threading.Lock()


def unpack(key: str, bundle: FileBundle, parent_folder: str) -> None:
    """In a worker: write the files into a new temporary folder, unless that has been done."""
    if key not in _unpacked_bundles:
        folder = tempfile.TemporaryDirectory(prefix="evolve-", dir=parent_folder)
        for name, data in bundle.files.items():
            path = Path(folder.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        _unpacked_bundles[key] = folder


@contextmanager
def unpacked(key: str) -> Iterator[Path]:
    """In a worker: the files' folder. What is imported from it is forgotten again, so no later game meets it."""
    folder = Path(_unpacked_bundles[key].name).resolve()
    with _importing:
        try:
            yield folder
        finally:
            _forget_imports_from(folder)


def _forget_imports_from(folder: Path) -> None:
    sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
    packages = {path.stem for path in folder.iterdir()}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages and folder.name in repr(getattr(module, "__spec__", "")):
            del sys.modules[name]
