"""How checked code says where it failed: in the 32-bit status that every compiled function returns.

From the lowest bit up, a status holds FATAL, DIVIDED, a line number, and a short hash of the file's name.
"""

import os
import zlib
from collections.abc import Iterable
from types import CodeType

FATAL = 1
"""The function gave up at once. numba's own statuses for failure all have this bit."""
DIVIDED = 2
"""A float was divided by zero. The function may have gone on, since an early exit would stop vectorisation."""
FLAG_BITS = 2
LINE_BITS = 17
FILE_BITS = 12


def place_code(file: str, line: int) -> int:
    """The bits of a status that stand for this place."""
    file_hash = zlib.crc32(os.fsencode(file)) % (1 << FILE_BITS)
    return (file_hash << LINE_BITS | line % (1 << LINE_BITS)) << FLAG_BITS


def find_place(status: int, functions: Iterable[CodeType]) -> tuple[str, int] | None:
    """The file and line within `functions` that a status stands for."""
    wanted = status >> FLAG_BITS << FLAG_BITS
    for code in functions:
        for _, _, line in code.co_lines():
            if line and place_code(code.co_filename, line) == wanted:
                return code.co_filename, line
    return None
