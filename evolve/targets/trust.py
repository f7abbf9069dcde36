"""What a user has named themselves: code that may run, and files that may be read or sent.

A stored run, study or champion may be a stranger's, and gets none of these by naming it. The list is kept per user,
outside all runs.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from evolve.errors import InputError, log
from evolve.files import user_folder

_named_now: set[str] = set()


def _token(name: str) -> Path:
    return user_folder() / "trusted" / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


def allow(name: str, remember: bool) -> None:
    """The user has named this file or module. With `remember`, as when they train from it, runs may name it later."""
    _named_now.add(name)
    if remember:
        try:
            _token(name).parent.mkdir(parents=True, exist_ok=True)
            _token(name).write_bytes(os.fsencode(name))
        except OSError as error:
            log.warning("Cannot note that you trust %s (%s), so you will have to name it again.", name, error.strerror)


def is_allowed(name: str) -> bool:
    return name in _named_now or _token(name).exists()


def require(code: str, game: str) -> None:
    """Refuse to run code that only a file has named."""
    if not is_allowed(code):
        raise InputError(
            f"This would run the Python code in {code}, which you have not trained from. "
            f'If you trust it, name it yourself: --game "{game}"'
        )


def _asset(game: str, pattern: str) -> str:
    return f"the files {pattern!r} of {game}"


def allow_assets(game: str, patterns: Sequence[str] | None) -> None:
    """The user has said that these files beside a game may be sent to a cluster."""
    for pattern in patterns or ():
        allow(_asset(game, pattern), remember=True)


def require_assets(game: str, patterns: Sequence[str] | None) -> None:
    """Refuse to send files that only a stored config has picked."""
    if not all(is_allowed(_asset(game, pattern)) for pattern in patterns or ()):
        listed = json.dumps(list(patterns or ()))
        raise InputError(
            f"These settings would send your files {listed}, from the folder of {game}, to the cluster. You have not "
            f"named them. If they should go, name them yourself: --set 'assets={listed}'. If not: --set 'assets=[]'"
        )
