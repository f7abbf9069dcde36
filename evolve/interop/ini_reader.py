"""Reading a neat-python config as people really write it, into complete and typed sections."""

import configparser
import math
import re
from difflib import get_close_matches
from typing import Any, NamedTuple

from evolve.errors import InputError
from evolve.interop.ini_keys import KEYS_OF_2_1, OPTIONAL, REQUIRED, Sections, default_sections

RENAMED = {"max_fitness_threshold": "fitness_threshold"}
NEAR = 0.84  # how alike an unknown key and a valid one must be to count as a misspelling
MAX_CHARACTERS = 1_000_000
MAX_SETTING_LINES = 1_000
MAX_SETTING_CHARACTERS = 20_000


class Reading(NamedTuple):
    sections: Sections
    """Every key, under its usual section, and `seed` if the file has one."""
    lines: dict[str, int]
    """Where each key of the file is."""
    notes: list[str]
    problems: list[str]
    newer: dict[str, Any]
    """The keys of neat-python 2.1 that the file has, with their values."""


def _parse(text: str) -> tuple[configparser.ConfigParser, dict[tuple[str, str], int]]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters.")
    lines = [re.sub(r"[#;].*", "", line).rstrip() for line in text.splitlines()]
    if sum(map(bool, lines)) > MAX_SETTING_LINES or sum(map(len, lines)) > MAX_SETTING_CHARACTERS:
        raise InputError(
            f"apart from comments, it is over the limit of {MAX_SETTING_LINES:,} lines or "
            f"{MAX_SETTING_CHARACTERS:,} characters."
        )
    lines = [line.lstrip() if re.search(r"[=:\[]", line) else line for line in lines]  # else it continues a list
    parser, places, section = configparser.ConfigParser(interpolation=None), {}, ""
    try:
        parser.read_string("\n".join(lines), "the file")
    except configparser.Error as error:
        raise InputError(f"it is not in the layout of one. {' '.join(str(error).split()):.300}") from None
    for number, line in enumerate(lines, 1):
        if header := parser.SECTCRE.match(line):
            section = header["header"]
        places[section, re.split("[=:]", line)[0].strip().lower()] = number
    return parser, places


def _typed(text: str, like: Any) -> Any:
    text = " ".join(text.split()).strip("\"'")
    if isinstance(like, str):
        return text
    if isinstance(like, bool):
        return configparser.ConfigParser.BOOLEAN_STATES[text.lower()]
    number = int(text) if re.fullmatch(r"-?\d+", text) else float(text)
    if math.isnan(number) or (isinstance(like, int) and number % 1 != 0):
        raise ValueError
    return type(like)(number)


def _refuse_other_kinds(parser: configparser.ConfigParser) -> None:
    keys = {key for section in parser.values() for key in section}
    if "phenotype" in parser or {"input_nodes", "prob_add_conn"} & keys:
        raise InputError(
            "it has the layout from before neat-python 0.92 ([phenotype], [genetic]), which is not supported."
        )
    if "IZGenome" in parser or {"a_init_mean", "d_init_mean"} <= keys:
        raise InputError("it is for spiking genomes (IZGenome), which are not supported.")


def read_sections(text: str) -> Reading:
    """Keys are known by their names, so a section may be named after the user's own class."""
    parser, places = _parse(text)
    _refuse_other_kinds(parser)
    reading = Reading(default_sections(), {}, [], [], {})
    homes = {key: name for name, keys in reading.sections.items() for key in keys} | {"seed": "NEAT"}
    unknown: dict[int, tuple[str, str]] = {}  # by line, as a key of [DEFAULT] shows in every section
    for section in sorted(parser.sections(), key=lambda name: name not in reading.sections):
        for written, value in parser[section].items():
            key, line = RENAMED.get(written, written), places.get((section, written)) or places["DEFAULT", written]
            if (key not in homes and key not in KEYS_OF_2_1) or (key == "seed" and section != "NEAT"):
                unknown.setdefault(line, (key, section))
            elif key not in reading.lines:
                reading.lines[key] = line
                _take(reading, reading.sections[homes[key]] if key in homes else reading.newer, key, value)
            elif reading.lines[key] != line:
                reading.notes.append(
                    f"line {line}: {key} in [{section}] is not used; line {reading.lines[key]} sets it."
                )
    missing = [key for key in homes if key not in reading.lines and key != "seed"]
    _report_unknown(reading, unknown, missing)
    reading.problems.extend(f"{key} is missing." for key in missing if key in REQUIRED)
    if filled := [f"{key} = {reading.sections[homes[key]][key]}" for key in missing if not key.endswith(OPTIONAL)]:
        reading.notes.append(f"Left out, so taken as: {', '.join(filled)}.")
    return reading


def _take(reading: Reading, home: dict[str, Any], key: str, value: str) -> None:
    like = home.get(key, KEYS_OF_2_1.get(key, 0))
    if key == "seed" and value.strip().lower() in ("", "none"):
        return
    try:
        home[key] = _typed(value, like)
    except (KeyError, ValueError, OverflowError):
        kind = {bool: "true or false", int: "a whole number", float: "a number, with a point for decimals"}[type(like)]
        reading.problems.append(f"line {reading.lines[key]}: {key} must be {kind}, not {value!r:.60}.")


def _report_unknown(reading: Reading, unknown: dict[int, tuple[str, str]], missing: list[str]) -> None:
    """A key that is near one which the file lacks is a misspelling. Any other is the user's own."""
    for line, (key, section) in unknown.items():
        near = get_close_matches(key, [*missing, *reading.lines, *KEYS_OF_2_1], 1, NEAR)
        if key.startswith("time_constant"):
            reading.notes.append(f"line {line}: {key} is not used: continuous-time networks are not supported.")
        elif near and near[0] in missing:
            reading.problems.append(f"line {line}: there is no key {key}. Did you mean {near[0]}?")
        else:
            hint = f" The nearest valid key is {near[0]}." if near else ""
            reading.notes.append(f"line {line}: {key} in [{section}] is not a neat-python key, and is not used.{hint}")
