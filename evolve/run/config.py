"""The settings of a run, and their validation."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeVar

import tomli_w
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, create_model

from evolve.algorithms import ALGORITHMS, DEFAULT
from evolve.algorithms.base import NetworkSettings
from evolve.errors import InputError, suggest
from evolve.run.files import FORMAT
from evolve.run.tables import Table
from evolve.settings import MAX_EPISODES, MAX_POPULATION, Settings

Model = TypeVar("Model", bound=BaseModel)

UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
}
NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"


def parse_duration(text: str) -> float:
    """The seconds in a text such as "8h", "1h 30m" or "90"."""
    words = text.strip().lower()
    if re.fullmatch(NUMBER, words):
        return float(words)
    parts = re.findall(rf"({NUMBER})\s*([a-z]+)", words)
    if not re.fullmatch(rf"(?:{NUMBER}\s*[a-z]+\s*)+", words) or any(unit not in UNITS for _, unit in parts):
        raise ValueError('this is not a length of time such as "30s", "10m", "1h30m" or "2d"')
    return sum(float(amount) * UNITS[unit] for amount, unit in parts)


def _valid_duration(text: str) -> str:
    if parse_duration(text) <= 0:
        raise ValueError("the time must be above zero")
    return text


def _known_algorithm(name: str) -> str:
    if name not in ALGORITHMS:
        raise ValueError(f"there is no such algorithm. {suggest(name, ALGORITHMS)}")
    return name


Duration = Annotated[str, BeforeValidator(str), AfterValidator(_valid_duration)]
Count = Annotated[int, Field(ge=1, lt=2**63)]


class Stop(Settings):
    """The `[stop]` table. Training ends when any rule holds; with none, it goes on until it is stopped."""

    time: Duration | None = None
    """Training time, such as "8h". Start-up and compiling do not count."""
    generations: Count | None = None
    """The total number of generations."""
    evaluations: Count | None = None
    """The total number of genomes scored."""
    solved: bool = False
    """Stop when the champion passes the game's test: by default, success on every one of its fresh seeds."""
    fitness: float | None = None
    """Stop when a generation's training fitness reaches this."""
    fitness_of: Literal["best", "mean", "worst"] = "best"
    """Whose fitness that is."""
    validation: float | None = None
    """Stop when the champion's mean validation score reaches this."""
    plateau: Count | None = None
    """Stop after this many generations with no new champion."""


class CommonConfig(Settings):
    """The keys at the top of a config."""

    format: Literal[1] = FORMAT  # type: ignore[assignment]
    """The version of the run folder's format."""
    game: str
    """A built-in game or preset, `FILE.py`, `FILE.py:Name` or `gym:ID`."""
    algorithm: Annotated[str, AfterValidator(_known_algorithm)] = DEFAULT
    """`neat`, `mutation`, `es` or `cma`."""
    seed: int = Field(0, ge=-(2**63), lt=2**63)
    """Fixes everything that is random. Left out, it is drawn at random and saved."""
    population: int = Field(256, ge=1, le=MAX_POPULATION)
    """Genomes in each generation."""
    episodes: int = Field(4, ge=1, le=MAX_EPISODES)
    """Episodes for each genome. A generation's genomes all get the same courses."""
    validation_episodes: int = Field(100, ge=1, le=MAX_EPISODES)
    """The least number of fresh seeds for a champion's figures, and for a close contest. Long runs play more."""
    snapshot_seconds: float = Field(15.0, ge=0, le=86400)
    """The longest time between snapshots. It never changes a result."""
    assets: tuple[str, ...] | None = None
    """Glob patterns, from a game file's folder, for what `--cluster` must send besides what its code names."""
    options: Table = Field(default_factory=dict)
    """The game's own settings."""
    network: NetworkSettings = NetworkSettings()
    stop: Stop = Stop()

    @property
    def breeding(self) -> Any:
        """The table of the chosen algorithm."""
        return getattr(self, self.algorithm)

    def table(self) -> Table:
        """Every setting that applies, as plain data."""
        table = self.model_dump(mode="json", exclude_none=True, exclude=set(ALGORITHMS) - {self.algorithm})
        return table | {"options": dict(self.options)}  # they are plain already, and JSON has no infinity

    def toml(self) -> str:
        return tomli_w.dumps(self.table())


_TABLES: dict[str, Any] = {name: (kind.settings_type, kind.settings_type()) for name, kind in ALGORITHMS.items()}
FullConfig = create_model("FullConfig", __base__=CommonConfig, **_TABLES)
Config = CommonConfig


def valid_keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting and table in `model`."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from valid_keys(field.annotation, f"{prefix}{name}.")


def validate(
    model: type[Model], table: Any, problems: list[str], prefix: str = "", others: tuple[str, ...] = ()
) -> Model | None:
    """`table` as a `model`, or None after listing each fault in `problems`. `others` are valid keys too."""
    try:
        return model.model_validate(table)
    except ValidationError as failure:
        keys, found = [*valid_keys(model, prefix), *others], dict[str, str]()
        for error in failure.errors():
            key = prefix + ".".join(str(part) for part in error["loc"] if "[" not in str(part))
            found.setdefault(key.rstrip("."), _describe(key, error, keys))
        problems += [f"{key or 'settings'}: {text}" for key, text in found.items()]
        return None


def _describe(key: str, error: Any, keys: list[str]) -> str:
    if error["type"] == "extra_forbidden":
        table, _, name = key.rpartition(".")
        misplaced = [valid for valid in keys if valid.rpartition(".")[2] == name]
        siblings = {valid.rpartition(".")[2] for valid in keys if valid.rpartition(".")[0] == table}
        return f"there is no such setting. {suggest(key, misplaced) if misplaced else suggest(name, siblings)}"
    if error["type"] == "missing":
        return "this setting is required."
    given = f"{error['input']!r:.60}"
    if error["type"] == "literal_error" and (words := re.findall(r"'([^']+)'", error["ctx"]["expected"])):
        return f"{given} is not a choice. {suggest(str(error['input']), words)}"
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    return f"{message} (got {given})."


def refuse(problems: list[str], heading: str = "Bad settings") -> None:
    """Raise one error that lists every problem, if there are any."""
    if problems:
        raise InputError("\n  ".join([f"{heading}:", *problems]))
