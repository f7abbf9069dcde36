"""Compiled code on disk. Nothing that happens to these files can do more harm than a wait for the compiler."""

import hashlib
import os
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs

from evolve.compiled.internals import target_description
from evolve.errors import log

CHECKSUM_BYTES = 32


@cache
def cache_folder() -> Path:
    """Where compiled code is kept: per user, so that a read-only install caches too.

    Each kind of processor, and each version of anything that generates code, has a folder of its own.
    """
    root = os.environ.get("EVOLVE_CACHE") or platformdirs.user_cache_dir("evolve-arena", appauthor=False)
    versions = sys.implementation.cache_tag, llvmlite.__version__, np.__version__
    settings = numba.config.BOUNDSCHECK, numba.config.OPT
    digest = hashlib.sha256(repr((target_description(), versions, settings)).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return Path(root) / f"numba-{numba.__version__}-{digest.hexdigest()[:12]}"


@cache
def announce_compiling() -> None:
    """Say why there will be a wait, once."""
    log.info("Compiling. This can take half a minute, and the result is kept for next time.")


@cache
def _warn_uncached(cause: str | None) -> None:
    log.warning(
        "Cannot write to %s (%s), so every run must compile. Set EVOLVE_CACHE to another folder.", cache_folder(), cause
    )


class CodeStore:
    """The compiled forms of one function, each in a file that starts with a checksum of its name and its code."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load(self, arguments: tuple[Any, ...]) -> bytes | None:
        """The code for these argument types, unless it is missing or damaged."""
        path = self._path(arguments)
        with suppress(OSError):
            content = path.read_bytes()
            code = content[CHECKSUM_BYTES:]
            if content[:CHECKSUM_BYTES] == _checksum(path, code):
                return code
        announce_compiling()
        return None

    def save(self, arguments: tuple[Any, ...], code: bytes) -> None:
        """Keep the code if the disk allows."""
        path = self._path(arguments)
        draft = path.with_name(f"{uuid.uuid4().hex}.draft")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(path, code) + code)
            draft.replace(path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            _warn_uncached(error.strerror)

    def _path(self, arguments: tuple[Any, ...]) -> Path:
        digest = hashlib.sha256(repr([_describe(kind) for kind in arguments]).encode())
        return cache_folder() / f"{self._name}-{digest.hexdigest()[:16]}.code"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _describe(kind: Any) -> object:
    """A numba type in full. Its name leaves out the fields of named tuples."""
    if isinstance(kind, numba.types.BaseNamedTuple):
        return kind.instance_class.__module__, str(kind), kind.fields, [_describe(item) for item in kind]
    return str(kind)
