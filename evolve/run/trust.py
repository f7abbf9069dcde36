"""Which of a user's own files and modules a run may execute. The list is kept per user, outside all runs."""

import hashlib
import os
from pathlib import Path

from evolve.errors import InputError, log
from evolve.run.files import user_folder

_named_now: set[str] = set()


def _token(code: str) -> Path:
    return user_folder() / "trusted" / hashlib.sha256(os.fsencode(code)).hexdigest()[:32]


def allow(code: str, remember: bool) -> None:
    """The user has named this file or module. If they train from it, runs may name it from now on."""
    _named_now.add(code)
    if remember:
        try:
            _token(code).parent.mkdir(parents=True, exist_ok=True)
            _token(code).write_bytes(os.fsencode(code))
        except OSError as error:
            log.warning("Cannot note that you trust %s (%s), so later commands will need --game.", code, error.strerror)


def require(code: str, game: str) -> None:
    """Refuse to run code that only a file has named."""
    if code not in _named_now and not _token(code).exists():
        raise InputError(
            f"This would run the Python code in {code}, which you have not trained from. "
            f'If you trust it, name it yourself: --game "{game}"'
        )
