"""The files that a user's game needs on another machine. Only those that its code names are taken, never its folder."""

import ast
import glob
import hashlib
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from evolve.errors import InputError

MOST_BYTES, MOST_FILES = 256 * 2**20, 20_000


class Luggage(NamedTuple):
    files: dict[str, bytes]
    """By their path from the game's folder."""

    @property
    def key(self) -> str:
        digests = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in self.files.items())
        return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def _named(script: Path, root: Path) -> Iterator[str]:
    """Glob patterns for whatever a script imports, and for each of its strings, in case that is a path."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(script.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for module in [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]:
                    yield from (module.partition(".")[0] + ending for ending in (".py", "/**/*.py") if module)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from (glob.escape(str(base / node.value)) for base in (Path(), script.parent.relative_to(root)))
            elif isinstance(node, ast.JoinedStr):
                parts = [
                    glob.escape(str(part.value)) if isinstance(part, ast.Constant) else "*" for part in node.values
                ]
                if (pattern := "".join(parts))[:1] != "*" and PurePosixPath(pattern).suffix.strip(".*"):
                    yield pattern


def _matches(root: Path, pattern: str) -> Iterator[Path]:
    """The files that a pattern names under `root`. Hidden ones, links that lead outside, and runs never count."""
    parts = Path(pattern).parts
    if not parts or Path(pattern).anchor or ".." in parts or "\0" in pattern:
        return
    search = partial(glob.glob, root_dir=root, recursive=True)  # unlike Path.glob, it takes any text as a pattern
    for found in *search(pattern), *search(f"{pattern}/**/*"):
        hidden = any(part.startswith(".") or part in ("__pycache__", "checkpoints") for part in Path(found).parts)
        if not hidden and (path := root / found).is_file() and path.resolve().is_relative_to(root):
            yield path


def pack_luggage(script: Path | None, patterns: Sequence[str] = ()) -> Luggage:
    """`script`, the modules beside it that it imports, the files and folders that they name, and `patterns`."""
    if script is None:
        return Luggage({})
    root, taken, size = script.parent, dict[Path, None](), 0
    pending = [script]
    for pattern in patterns:
        if not (matches := list(_matches(root, pattern))):
            raise InputError(f"assets: {pattern!r} names no file under {root} that may be sent.")
        pending += matches
    while pending:
        if (path := pending.pop()) not in taken:
            taken[path], size = None, size + path.stat().st_size
            if size > MOST_BYTES or len(taken) > MOST_FILES:
                raise InputError(
                    f"The files that {script.name} names, such as {path}, are more than the {MOST_BYTES >> 20} MB "
                    f"and {MOST_FILES:,} files that are sent to a cluster."
                )
            if path.suffix == ".py":
                pending += [found for pattern in set(_named(path, root)) for found in _matches(root, pattern)]
    return Luggage({path.relative_to(root).as_posix(): path.read_bytes() for path in taken})


_lodgings: dict[str, tempfile.TemporaryDirectory[str]] = {}
_importing = threading.Lock()


def unpack(key: str, luggage: Luggage, under: str) -> None:
    """In a worker: write the files out, unless they are there."""
    if key not in _lodgings:
        folder = tempfile.TemporaryDirectory(prefix="evolve-", dir=under)
        for name, data in luggage.files.items():
            (path := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        _lodgings[key] = folder


@contextmanager
def lodged(key: str) -> Iterator[Path]:
    """In a worker: the files' folder. What is imported from it is forgotten again, so no later game meets it."""
    folder = Path(_lodgings[key].name).resolve()
    with _importing:
        try:
            yield folder
        finally:
            sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
            own = {path.stem for path in folder.iterdir()}
            for name, module in list(sys.modules.items()):
                if name.partition(".")[0] in own and folder.name in repr(getattr(module, "__spec__", "")):
                    del sys.modules[name]
