"""numba's typing errors run to pages. This finds the user's line and the cause."""

import inspect
import linecache
import re
from pathlib import Path
from typing import Any

import numba

from evolve.game import Game
from evolve.user_code.importing import OUR_FOLDER

LIBRARY_FOLDERS = (OUR_FOLDER + "/", OUR_FOLDER + "\\", str(Path(numba.__file__).parent))
PLACE = re.compile(r'File "(.+?)", line (\d+)|(?:^|\s)at (.+?\.py) \((\d+)\)')
CAUSE = re.compile(
    r"^\s*(?:\w+Error: )?((?:Untyped global|Unknown attribute|Cannot |No implementation|No conversion|Invalid use|"
    r"NameError|Only accept|NRT required|Use of unsupported|Unsupported|Can't unify|The |\S+ cannot be).*)",
    re.MULTILINE,
)
UNMARKED = re.compile(r"Untyped global name '(reset|observe|step|answer|finish)'")
HINTS = {
    "Untyped global": "Rules can read numbers, tuples and arrays, and call functions that are marked with @rule.",
    "Unknown attribute": "Every field must be declared in the state's or the options' class.",
    "Cannot resolve setattr": "Every field must be declared in the state's class, with a type that fits.",
    "NRT required": "Rules cannot make lists, strings or arrays. Keep arrays in the state.",
    "No conversion from none": "step must return the reward.",
    "Cannot cast none": "step must return the reward.",
}


def explain(error: Exception, game: Game[Any, Any]) -> str:
    """A few lines on why a game does not compile. Its `step` is the place to name if the message has none."""
    text = re.sub(r'\x1b\[\d*m|#[0-9a-f]{10}|: %".*', "", str(error))
    if (unmarked := UNMARKED.search(text)) and (function := getattr(game, unmarked[1])):
        code = inspect.unwrap(function).__code__
        return f'File "{code.co_filename}", line {code.co_firstlineno}\n  {code.co_name} must be marked with @rule.'
    places = [(str(Path(match[1] or match[3]).resolve()), int(match[2] or match[4])) for match in PLACE.finditer(text)]
    own = (place for place in places if not place[0].startswith(LIBRARY_FOLDERS) and Path(place[0]).is_file())
    linecache.checkcache()
    code = inspect.unwrap(game.step).__code__
    file, line = next(own, None) or _first_use(text, code.co_filename, code.co_firstlineno)
    causes = list(CAUSE.finditer(text))
    specific = [match for match in causes if not match[1].startswith("No implementation")]
    cause = text.strip().partition("\n")[0] if not causes else (specific or causes)[-1][1]
    if not specific and (calls := re.findall(r">>> (.*)", text)):
        cause = f"There is no compiled form of {calls[-1]}"
    cause = re.sub(r"Function\(<function (\S+) at 0x\w+>\)", r"\1", cause)
    hints = [hint for start, hint in HINTS.items() if cause.startswith(start)]
    return "\n  ".join(
        [f'File "{file}", line {line}', f"  {linecache.getline(file, line).strip()}", cause[:300], *hints]
    )


def _first_use(message: str, file: str, line: int) -> tuple[str, int]:
    """numba gives no place for a name that is not defined, so look for the name."""
    missing = re.search(r"name '(\w+)' is not defined", message)
    lines = enumerate(linecache.getlines(file), 1) if missing else ()
    return file, next((number for number, text in lines if missing and re.search(rf"\b{missing[1]}\b", text)), line)
