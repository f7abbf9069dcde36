"""The failures that users see as a message, never as a traceback."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

log = logging.getLogger("evolve")
"""Notes and warnings for the user. The command line prints them on stderr."""


class EvolveError(Exception):
    """Something failed for a reason that the message names. The command line exits with 1."""


class InputError(EvolveError, ValueError):
    """A bad argument, setting or file. The command line exits with 2."""


class DamagedError(InputError):
    """A stored file does not hold what was written to it."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that names the valid word nearest to `word`, or all of them if none is near."""
    names = sorted(valid)
    nearest = get_close_matches(word.lower() if word.isupper() else word, names, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Valid names: {', '.join(names) or 'none'}."


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Raise unless `module` is installed. `purpose` names the feature that needs this extra."""
    if find_spec(module) is None:
        raise EvolveError(f'{purpose} needs the {extra} extra. In Evolve\'s checkout, run: pip install ".[{extra}]"')
