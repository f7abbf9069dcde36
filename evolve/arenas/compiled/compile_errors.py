"""Finding the user's line and the cause in one of numba's typing errors, which run to pages."""

import inspect
import linecache
import re
from pathlib import Path
from typing import Any

import numba

from evolve.game import Game
from evolve.user_code.importing import OUR_FOLDER

LIBRARY_FOLDERS = (OUR_FOLDER + "/", OUR_FOLDER + "\\", str(Path(numba.__file__).parent))
LONGEST_CAUSE = 300
CLUTTER = re.compile(r'\x1b\[\d*m|#[0-9a-f]{10}|: %".*')
"""Colour codes, the digests in the names of our types, and LLVM's instructions."""
PLACE = re.compile(
    r'File "(?P<quoted_file>.+?)", line (?P<quoted_line>\d+)|(?:^|\s)at (?P<file>.+?\.py) \((?P<line>\d+)\)'
)
CAUSE = re.compile(
    r"^\s*(?:\w+Error: )?((?:Untyped global|Unknown attribute|Cannot |No implementation|No conversion|Invalid use|"
    r"NameError|Only accept|NRT required|Use of unsupported|Unsupported|Can't unify|The |\S+ cannot be).*)",
    re.MULTILINE,
)
UNMARKED = re.compile(r"Untyped global name '(?P<rule>reset|observe|step|answer|finish)'")
HINTS = {
    "Untyped global": "Rules can read numbers, tuples and arrays, and call functions that are marked with @rule.",
    "Unknown attribute": "Every field must be declared in the state's or the options' class.",
    "Cannot resolve setattr": "Every field must be declared in the state's class, with a type that fits.",
    "NRT required": "Rules cannot make lists, strings or arrays. Keep arrays in the state.",
    "No conversion from none": "step must return the reward.",
    "Cannot cast none": "step must return the reward.",
}


def explain(error: Exception, game: Game[Any, Any]) -> str:
    """A few lines on why a game does not compile: the place, the line itself, the cause, and any hint."""
    message = CLUTTER.sub("", str(error))
    unmarked = UNMARKED.search(message)
    unmarked_rule = getattr(game, unmarked["rule"]) if unmarked else None
    if unmarked_rule:
        code = inspect.unwrap(unmarked_rule).__code__
        return f'File "{code.co_filename}", line {code.co_firstlineno}\n  {code.co_name} must be marked with @rule.'

    linecache.checkcache()
    file, line = _users_place(message) or _guess_place(message, game)
    source = linecache.getline(file, line).strip()
    cause = _cause(message)
    hints = [hint for start, hint in HINTS.items() if cause.startswith(start)]
    return "\n  ".join([f'File "{file}", line {line}', f"  {source}", cause[:LONGEST_CAUSE], *hints])


def _users_place(message: str) -> tuple[str, int] | None:
    """The first file and line in the message that is neither Evolve's nor numba's."""
    for match in PLACE.finditer(message):
        file = Path(match["quoted_file"] or match["file"]).resolve()
        if not str(file).startswith(LIBRARY_FOLDERS) and file.is_file():
            return str(file), int(match["quoted_line"] or match["line"])
    return None


def _guess_place(message: str, game: Game[Any, Any]) -> tuple[str, int]:
    """The first use of a name that is not defined, for which numba gives no place. Failing that, the game's `step`."""
    code = inspect.unwrap(game.step).__code__
    missing = re.search(r"name '(\w+)' is not defined", message)
    if missing:
        for number, text in enumerate(linecache.getlines(code.co_filename), 1):
            if re.search(rf"\b{missing[1]}\b", text):
                return code.co_filename, number
    return code.co_filename, code.co_firstlineno


def _cause(message: str) -> str:
    """The most telling line of the message. numba gives the innermost cause last."""
    causes: list[str] = CAUSE.findall(message)
    specific_causes = [cause for cause in causes if not cause.startswith("No implementation")]
    failed_calls = re.findall(r">>> (.*)", message)
    if specific_causes:
        cause = specific_causes[-1]
    elif failed_calls:
        cause = f"There is no compiled form of {failed_calls[-1]}"
    elif causes:
        cause = causes[-1]
    else:
        cause = message.strip().partition("\n")[0]
    return re.sub(r"Function\(<function (\S+) at 0x\w+>\)", r"\1", cause)
