"""Lengths of time as people write them, such as "8h" and "1h 30m"."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

UNIT_SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
}
NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"


def parse_duration(text: str) -> float:
    """The seconds in a text such as "8h", "1h 30m" or "90". Raises ValueError."""
    words = text.strip().lower()
    if re.fullmatch(NUMBER, words):
        return float(words)
    parts = re.findall(rf"({NUMBER})\s*([a-z]+)", words)
    is_well_formed = re.fullmatch(rf"(?:{NUMBER}\s*[a-z]+\s*)+", words) is not None
    if not is_well_formed or any(unit not in UNIT_SECONDS for _, unit in parts):
        raise ValueError('this is not a length of time such as "30s", "10m", "1h30m" or "2d"')
    return sum(float(amount) * UNIT_SECONDS[unit] for amount, unit in parts)


def _above_zero(text: str) -> str:
    if parse_duration(text) <= 0:
        raise ValueError("the time must be above zero")
    return text


Duration = Annotated[str, BeforeValidator(str), AfterValidator(_above_zero)]
"""A setting that holds a length of time. It keeps the user's own words."""
