"""Reading a neat-python config as people really write it, into complete and typed sections."""

import configparser
import math
import re
from difflib import get_close_matches
from typing import Any, NamedTuple

from evolve.errors import InputError
from evolve.interop.ini_keys import KEYS_OF_2_1, OPTIONAL_ENDINGS, REQUIRED, Sections, default_sections

RENAMED = {"max_fitness_threshold": "fitness_threshold"}
LEAST_SIMILARITY = 0.84  # An unknown key that is this like a valid one counts as a misspelling.
MAX_CHARACTERS = 1_000_000
MAX_SETTING_LINES = 1_000
MAX_SETTING_CHARACTERS = 20_000
TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number, with a point for decimals"}


class ParsedConfig(NamedTuple):
    """A config's values, and what the user should be told about them."""

    sections: Sections
    """Every key, under its usual section, and `seed` if the file has one."""
    lines: dict[str, int]
    """The line number of each key that the file sets."""
    notes: list[str]
    problems: list[str]
    keys_of_2_1: dict[str, Any]
    """The keys of neat-python 2.1 that the file has, with their values."""


class _Entry(NamedTuple):
    """One `key = value` of the file."""

    section: str
    key: str
    value: str
    line: int


def _read_entries(text: str) -> list[_Entry]:
    """Every entry, with those of the usual sections first. One under [DEFAULT] comes once for every section."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters.")
    lines = [re.sub(r"[#;].*", "", line).rstrip() for line in text.splitlines()]
    if sum(map(bool, lines)) > MAX_SETTING_LINES or sum(map(len, lines)) > MAX_SETTING_CHARACTERS:
        raise InputError(
            f"apart from comments, it is over the limit of {MAX_SETTING_LINES:,} lines or "
            f"{MAX_SETTING_CHARACTERS:,} characters."
        )
    # An indented line continues the last value only if it holds no key and no header.
    lines = [line.lstrip() if re.search(r"[=:\[]", line) else line for line in lines]
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string("\n".join(lines), "the file")
    except configparser.Error as error:
        raise InputError(f"it is not in the layout of one. {' '.join(str(error).split()):.300}") from None
    _refuse_other_kinds(parser)
    numbers = _line_numbers(lines)
    usual_sections = default_sections()
    entries = []
    for section in sorted(parser.sections(), key=lambda name: name not in usual_sections):
        for key, value in parser[section].items():
            line = numbers.get((section, key)) or numbers["DEFAULT", key]
            entries.append(_Entry(section, RENAMED.get(key, key), value, line))
    return entries


def _line_numbers(lines: list[str]) -> dict[tuple[str, str], int]:
    """The number of each line, by its section and its key."""
    numbers = {}
    section = ""
    for number, line in enumerate(lines, 1):
        header = configparser.ConfigParser.SECTCRE.match(line)
        if header:
            section = header["header"]
        key = re.split("[=:]", line)[0].strip().lower()
        numbers[section, key] = number
    return numbers


def _convert(text: str, default: Any) -> Any:
    """The value that a text gives, in the type of `default`."""
    text = " ".join(text.split()).strip("\"'")
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        return configparser.ConfigParser.BOOLEAN_STATES[text.lower()]
    number = int(text) if re.fullmatch(r"-?\d+", text) else float(text)
    if math.isnan(number) or (isinstance(default, int) and number % 1 != 0):
        raise ValueError
    return type(default)(number)


def _refuse_other_kinds(parser: configparser.ConfigParser) -> None:
    keys = {key for section in parser.values() for key in section}
    if "phenotype" in parser or {"input_nodes", "prob_add_conn"} & keys:
        raise InputError(
            "it has the layout from before neat-python 0.92 ([phenotype], [genetic]), which is not supported."
        )
    if "IZGenome" in parser or {"a_init_mean", "d_init_mean"} <= keys:
        raise InputError("it is for spiking genomes (IZGenome), which are not supported.")


def parse_config(text: str) -> ParsedConfig:
    """Read a config. Keys are known by their names, so a section may be named after the user's own class."""
    config = ParsedConfig(sections=default_sections(), lines={}, notes=[], problems=[], keys_of_2_1={})
    section_of = {key: section for section in config.sections.values() for key in section}
    defaults = {key: section[key] for key, section in section_of.items()}
    section_of["seed"] = config.sections["NEAT"]
    section_of |= dict.fromkeys(KEYS_OF_2_1, config.keys_of_2_1)

    unknown: dict[int, _Entry] = {}  # They are kept by line, so that one under [DEFAULT] is reported once.
    for entry in _read_entries(text):
        if entry.key not in section_of or (entry.key == "seed" and entry.section != "NEAT"):
            unknown.setdefault(entry.line, entry)
        elif entry.key not in config.lines:
            config.lines[entry.key] = entry.line
            _store(config, section_of[entry.key], entry)
        elif config.lines[entry.key] != entry.line:
            config.notes.append(
                f"line {entry.line}: {entry.key} in [{entry.section}] is not used; "
                f"line {config.lines[entry.key]} sets it."
            )

    missing = [key for key in defaults if key not in config.lines]
    for entry in unknown.values():
        _report_unknown(config, entry, missing)
    config.problems.extend(f"{key} is missing." for key in missing if key in REQUIRED)
    filled_in = [f"{key} = {defaults[key]}" for key in missing if not key.endswith(OPTIONAL_ENDINGS)]
    if filled_in:
        config.notes.append(f"Left out, so taken as: {', '.join(filled_in)}.")
    return config


def _store(config: ParsedConfig, section: dict[str, Any], entry: _Entry) -> None:
    """Put an entry's value in `section`, or report that it has the wrong type."""
    if entry.key == "seed" and entry.value.strip().lower() in ("", "none"):
        return
    default = section.get(entry.key, KEYS_OF_2_1.get(entry.key, 0))  # Only `seed` is in neither.
    try:
        section[entry.key] = _convert(entry.value, default)
    except (KeyError, ValueError, OverflowError):
        wanted = TYPE_NAMES[type(default)]
        config.problems.append(f"line {entry.line}: {entry.key} must be {wanted}, not {entry.value!r:.60}.")


def _report_unknown(config: ParsedConfig, entry: _Entry, missing: list[str]) -> None:
    """A key that is near one which the file lacks is a misspelling. Any other is the user's own."""
    where = f"line {entry.line}:"
    near = get_close_matches(entry.key, [*missing, *config.lines, *KEYS_OF_2_1], 1, LEAST_SIMILARITY)
    if entry.key.startswith("time_constant"):
        config.notes.append(f"{where} {entry.key} is not used: continuous-time networks are not supported.")
    elif near and near[0] in missing:
        config.problems.append(f"{where} there is no key {entry.key}. Did you mean {near[0]}?")
    else:
        hint = f" The nearest valid key is {near[0]}." if near else ""
        config.notes.append(
            f"{where} {entry.key} in [{entry.section}] is not a neat-python key, and is not used.{hint}"
        )
