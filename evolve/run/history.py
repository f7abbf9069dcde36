"""`history.sqlite`: each generation's figures, past bests, and the run's latest summary.

It is the feed that viewers read while training goes on. Every snapshot holds a copy of it, from which resuming
rewrites it, so it can never disagree with the population. This module imports nothing heavy: `status` uses it.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from evolve.errors import DamagedError
from evolve.run.files import FORMAT, refuse_newer

KEPT_ROWS, RECENT_ROWS = 50_000, 1_000
KEPT_BESTS, KEPT_CENSUSES, KEPT_CHAMPIONS = 256, 1024, 1024
BESTS_BYTES = 8 * 2**20  # for past bests, and as much again for past champions


class Row(NamedTuple):
    """One generation. `evaluations`, `steps` and `seconds` are totals since the run began."""

    generation: int
    best: float | None
    mean: float | None
    stdev: float | None
    worst: float | None
    population: int
    species: int
    evaluations: int
    steps: int
    seconds: float
    success: float
    invalid: int
    nodes: int | None
    edges: int | None
    distance: float
    validation: float | None
    validation_success: float | None
    new_champion: int
    event: str | None


class Best(NamedTuple):
    """A generation's best network, or the champion that it crowned, with the courses on which it earned `fitness`."""

    generation: int
    champion: int
    genome: int | None
    species: int
    fitness: float | None
    first_seed: int
    scores: str
    """A JSON list of its score on each course. Their seeds count up from `first_seed`."""
    options: str
    network: bytes


def _table(name: str, columns: tuple[str, ...]) -> str:
    return f"CREATE TABLE {name} (generation INTEGER PRIMARY KEY, {', '.join(columns[1:])});"


SCHEMA = f"""
    {_table("generations", Row._fields)} {_table("bests", Best._fields)} {_table("species", ("generation", "sizes"))}
    CREATE TABLE summary (json); INSERT INTO summary VALUES (NULL); PRAGMA user_version = {FORMAT};
"""


def stride(generations: int, kept: int) -> int:
    """The power of two at which sampling leaves at most `kept` of the generations."""
    return 1 << (max(0, generations - 1) // kept).bit_length()


def bests_kept(network_bytes: int, most: int = KEPT_BESTS) -> int:
    """How many networks of this size are kept. It is a power of two, so strides nest."""
    return min(most, 1 << max(3, (BESTS_BYTES // network_bytes).bit_length() - 1))


def in_memory(image: bytes | None) -> sqlite3.Connection:
    """A database from the copy in a snapshot, or an empty one."""
    connection = sqlite3.connect(":memory:")
    if image is None:
        connection.executescript(SCHEMA)
    else:
        connection.deserialize(image[:18] + b"\x01\x01" + image[20:])  # these two bytes would ask for a log on disk
    return connection


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a history without writing to its folder or delaying its trainer. Raises DamagedError."""
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as connection:
            refuse_newer(path, connection.execute("PRAGMA user_version").fetchone()[0])
            yield connection
    except (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise DamagedError(f"{path} is {f'damaged ({error})' if path.exists() else 'missing'}.") from None


class HistoryWriter:
    """Gathers generations in memory, and writes them in batches. What is kept never depends on the batching."""

    def __init__(self, path: Path, image: bytes | None) -> None:
        self._connection = sqlite3.connect(path, timeout=10)
        self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;")
        with closing(in_memory(image)) as saved:
            saved.backup(self._connection)
        self._connection.execute(f"PRAGMA journal_size_limit = {4 * 2**20}")
        self._rows: list[Row] = []
        self._bests: list[Best] = []
        self._censuses: list[tuple[int, str]] = []
        self._thinned_to = 0

    def add(self, row: Row) -> None:
        self._rows.append(row)

    def add_best(self, best: Best) -> None:
        self._bests.append(best)

    def add_census(self, generation: int, sizes: list[tuple[int, int]]) -> None:
        self._censuses.append((generation, json.dumps(sizes)))

    def flush(self, summary: dict[str, Any]) -> None:
        """Write what has gathered and the run's summary, as one transaction."""
        with self._connection as database:
            for table, rows in (("generations", self._rows), ("species", self._censuses)):
                if rows:
                    database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
            for best in self._bests:
                self._insert_best(best)
            self._thin(summary["generations"])
            database.execute("UPDATE summary SET json = ?", [json.dumps(summary)])
        self._rows, self._bests, self._censuses = [], [], []

    def _insert_best(self, best: Best) -> None:
        database, size = self._connection, len(best.network) + len(best.options) + len(best.scores)
        database.execute(f"INSERT INTO bests VALUES ({', '.join('?' * len(best))})", best)
        every = stride(best.generation + 1, bests_kept(size))
        database.execute("DELETE FROM bests WHERE NOT champion AND generation % ?", [every])
        if best.champion:
            crowned = database.execute("SELECT generation FROM bests WHERE champion ORDER BY 1").fetchall()
            if len(crowned) > bests_kept(size, KEPT_CHAMPIONS):
                database.executemany("DELETE FROM bests WHERE generation = ?", crowned[1:-1:2])

    def _thin(self, generations: int) -> None:
        every, done = stride(generations, KEPT_ROWS), self._thinned_to
        begin = done - RECENT_ROWS if stride(done, KEPT_ROWS) == every else 0
        if every > 1:
            self._connection.execute(
                "DELETE FROM generations WHERE generation >= ? AND generation < ? AND generation % ?"
                " AND NOT new_champion AND event IS NULL",
                [begin, generations - RECENT_ROWS, every],
            )
        if stride(done, KEPT_CENSUSES) != stride(generations, KEPT_CENSUSES):
            self._connection.execute("DELETE FROM species WHERE generation % ?", [stride(generations, KEPT_CENSUSES)])
        self._thinned_to = generations

    def image(self) -> bytes:
        """The whole database, for a snapshot."""
        return self._connection.serialize()

    def close(self) -> None:
        self._connection.close()
