"""The schema of a config: every setting of a run, with its type, its limits and its default."""

from typing import Annotated, Any, Literal

import tomli_w
from pydantic import AfterValidator, Field, create_model

from evolve.algorithms import ALGORITHMS, DEFAULT
from evolve.algorithms.base import NetworkSettings
from evolve.config.durations import Duration
from evolve.config.tables import Table
from evolve.errors import suggest
from evolve.files import FORMAT
from evolve.settings import MAX_EPISODES, MAX_POPULATION, Settings


def _known_algorithm(name: str) -> str:
    if name not in ALGORITHMS:
        raise ValueError(f"there is no such algorithm. {suggest(name, ALGORITHMS)}")
    return name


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


class Config(Settings):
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
    """Episodes for each genome. A generation's genomes all get the same seeds."""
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

    def table(self, every_algorithm: bool = False) -> Table:
        """Every setting that applies, as plain data. The other algorithms' tables are left out unless asked for."""
        idle = set() if every_algorithm else set(ALGORITHMS) - {self.algorithm}
        table = self.model_dump(mode="json", exclude_none=True, exclude=idle)
        table["options"] = dict(self.options)  # They are plain already, and JSON has no infinity.
        return table

    def toml(self) -> str:
        return tomli_w.dumps(self.table())


_ALGORITHM_TABLES: dict[str, Any] = {
    name: (algorithm.settings_type, algorithm.settings_type()) for name, algorithm in ALGORITHMS.items()
}
FullConfig = create_model("FullConfig", __base__=Config, **_ALGORITHM_TABLES)
"""A config with a table for each algorithm."""
