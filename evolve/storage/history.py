"""`history.sqlite`: each generation's figures, past bests, and the run's latest summary.

Viewers read it while training goes on. Every snapshot holds a copy of it, from which resuming
rewrites it, so it can never disagree with the population. This module imports nothing heavy: `status` uses it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from evolve.errors import DamagedError
from evolve.files import FORMAT, refuse_newer

BUSY_SECONDS = 2.0
"""How long a reader waits for the trainer to finish a write."""
SQLITE_HEADER_BYTES = 20
WAL_VERSIONS = b"\x02\x02"
"""The last two of those bytes, in a database that uses a write-ahead log."""


class Row(NamedTuple):
    """One generation. `evaluations`, `steps` and `seconds` are totals since the run began."""

    generation: int
    best: float | None
    mean: float | None
    stdev: float | None
    worst: float | None
    population: int
    species: int
    """How many species there were."""
    evaluations: int
    steps: int
    seconds: float
    success: float
    invalid: int
    """How many genomes had no finite score."""
    nodes: int | None
    """With `edges`, the size of the fittest network."""
    edges: int | None
    distance: float
    """The mean genetic distance between genomes."""
    validation: float | None
    """With `validation_success`, the champion's figures on fresh seeds."""
    validation_success: float | None
    new_champion: int
    """1 if the champion changed in this generation, and otherwise 0."""
    event: str | None
    """A change that came before this generation, such as one of settings, in words."""


class Best(NamedTuple):
    """A generation's best network, or the champion that it crowned, with the seeds on which it earned `fitness`."""

    generation: int
    champion: int
    genome: int | None
    species: int
    fitness: float | None
    first_seed: int
    scores: str
    """A JSON list of its score in each episode. The seeds count up from `first_seed`."""
    options: str
    network: bytes


def _table(name: str, columns: tuple[str, ...]) -> str:
    """The statement that makes a table with a row for each generation."""
    declared = ["generation INTEGER PRIMARY KEY" if column == "generation" else column for column in columns]
    return f"CREATE TABLE {name} ({', '.join(declared)})"


TABLES = (
    _table("generations", Row._fields),
    _table("bests", Best._fields),
    _table("species", ("generation", "sizes")),
    "CREATE TABLE summary (json)",
)
SCHEMA = f"{'; '.join(TABLES)}; INSERT INTO summary VALUES (NULL); PRAGMA user_version = {FORMAT};"


def side_files(path: Path) -> list[Path]:
    """The files that SQLite may keep beside a database."""
    return [_side_file(path, ending) for ending in ("journal", "wal", "shm")]


def _side_file(path: Path, ending: str) -> Path:
    return path.with_name(f"{path.name}-{ending}")


def was_cut_off(path: Path) -> bool:
    """Whether a trainer died in the middle of writing this history, which is no damage."""
    return _side_file(path, "journal").exists()


def database_uri(path: PurePath) -> str:
    """The URI of an absolute path. It names no host, since SQLite refuses one, even for a network drive."""
    text = path.as_posix()
    return "file://" + quote(text if text.startswith("/") else f"/{text}", errors="surrogateescape")


def _would_start_a_log(path: Path) -> bool:
    """Whether this is a history of format 1 at rest. SQLite would put files beside it, only to read it."""
    with path.open("rb") as file:
        uses_log = file.read(SQLITE_HEADER_BYTES).endswith(WAL_VERSIONS)
    return uses_log and not _side_file(path, "wal").exists()


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a history without writing to its folder. Raises DamagedError, also for a query that fails."""
    try:
        mode = "mode=ro&immutable=1" if _would_start_a_log(path) else "mode=ro"
        uri = f"{database_uri(path.absolute())}?{mode}"
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as database:
            refuse_newer(path, database.execute("PRAGMA user_version").fetchone()[0])
            _check_tables(database)
            yield database
    except FileNotFoundError:
        raise DamagedError(f"{path} is missing.") from None
    except (sqlite3.Error, UnicodeDecodeError, IsADirectoryError) as error:
        raise DamagedError(f"{path} is damaged ({error}).") from None


def _check_tables(database: sqlite3.Connection) -> None:
    """Refuse tables that are not ours, and any trigger. A view or a trigger is a program, which might never end."""
    entries = database.execute("SELECT type, sql FROM sqlite_master").fetchall()
    if not set(TABLES) <= {sql for _, sql in entries} or any(kind == "trigger" for kind, _ in entries):
        raise sqlite3.DatabaseError("its tables are not those of a history")


@contextmanager
def reading_image(image: bytes | None, name: str) -> Iterator[sqlite3.Connection]:
    """Open the copy of a history in a snapshot, or an empty history. Raises DamagedError, which starts with `name`."""
    if image is None:
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(SCHEMA)
            yield database
        return
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "history")
        path.write_bytes(image)
        try:
            with reading(path) as database:
                yield database
        except DamagedError as error:
            raise DamagedError(str(error).replace(str(path), name)) from None
