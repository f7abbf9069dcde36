"""Writing `history.sqlite` while training goes on, and thinning it so that it stays small."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path

from evolve.files import create_file, partial_path, sqlite_code
from evolve.storage.history import SCHEMA, Best, Row, side_files
from evolve.storage.summary import Summary

KEPT_ROWS = 50_000
RECENT_ROWS = 1_000
KEPT_BESTS = 256
KEPT_CENSUSES = 1024
KEPT_CHAMPIONS = 1024
BESTS_BYTES = 8 * 2**20  # for past bests, and as much again for past champions
READER_PATIENCE = 0.25  # seconds


def stride(generations: int, kept: int) -> int:
    """The power of two at which sampling leaves at most `kept` of the generations."""
    return 1 << (max(0, generations - 1) // kept).bit_length()


def bests_kept(network_bytes: int, most: int = KEPT_BESTS) -> int:
    """How many networks of this size are kept. It is a power of two, so strides nest."""
    return min(most, 1 << max(3, (BESTS_BYTES // network_bytes).bit_length() - 1))


class HistoryWriter:
    """Gathers generations in memory, and writes them in batches. What is kept never depends on the batching.

    It uses SQLite's rollback journal, which works on a network drive, where the write-ahead log does not. A reader
    can then block a write. So the writer leaves such a reader with the old file, and goes on in a copy.
    """

    def __init__(self, path: Path, image: bytes | None) -> None:
        """Replace the history at `path` with `image`, the copy in a snapshot, or with an empty one."""
        self._path = path
        self._rows: list[Row] = []
        self._bests: list[Best] = []
        self._censuses: list[tuple[int, str]] = []
        self._thinned_to = 0
        self._start_copy(image or b"")
        if not image:
            self._connection.executescript(SCHEMA)
        self._publish_copy()

    def _connect(self, path: Path) -> None:
        self._current = path
        self._connection = sqlite3.connect(path, timeout=READER_PATIENCE)
        self._connection.execute("PRAGMA synchronous = OFF")  # after a power cut, resuming rewrites the file

    def _start_copy(self, image: bytes) -> None:
        copy = partial_path(self._path)
        for leftover in side_files(copy):
            leftover.unlink(missing_ok=True)
        with create_file(copy) as file:
            file.write(image)
        self._connect(copy)

    def _publish_copy(self) -> None:
        """Give the copy the history's name. Windows refuses while a reader has the old file, so this is retried."""
        self._connection.close()
        with suppress(PermissionError):
            for leftover in side_files(self._path):
                leftover.unlink(missing_ok=True)
            self._current.replace(self._path)
            self._current = self._path
        self._connect(self._current)

    def add(self, row: Row) -> None:
        self._rows.append(row)

    def add_best(self, best: Best) -> None:
        self._bests.append(best)

    def add_census(self, generation: int, sizes: list[tuple[int, int]]) -> None:
        self._censuses.append((generation, json.dumps(sizes)))

    def flush(self, summary: Summary) -> None:
        """Write what has gathered and the run's summary, as one transaction."""
        try:
            self._write(summary)
        except sqlite3.OperationalError as error:
            if sqlite_code(error) != sqlite3.SQLITE_BUSY:
                raise
            self._connection.close()
            self._start_copy(self.image())
            self._write(summary)
        if self._current != self._path:
            self._publish_copy()
        self._rows = []
        self._bests = []
        self._censuses = []
        self._thinned_to = summary["generations"]

    def _write(self, summary: Summary) -> None:
        with self._connection as database:
            database.executemany(_insertion("generations", len(Row._fields)), self._rows)
            database.executemany(_insertion("species", 2), self._censuses)
            for best in self._bests:
                self._insert_best(best)
            self._thin(summary["generations"])
            database.execute("UPDATE summary SET json = ?", [json.dumps(summary)])

    def _insert_best(self, best: Best) -> None:
        database = self._connection
        size = len(best.network) + len(best.options) + len(best.scores)
        database.execute(_insertion("bests", len(best)), best)
        every = stride(best.generation + 1, bests_kept(size))
        database.execute("DELETE FROM bests WHERE NOT champion AND generation % ?", [every])
        if best.champion:
            crowned = database.execute("SELECT generation FROM bests WHERE champion ORDER BY 1").fetchall()
            if len(crowned) > bests_kept(size, KEPT_CHAMPIONS):
                database.executemany("DELETE FROM bests WHERE generation = ?", crowned[1:-1:2])

    def _thin(self, generations: int) -> None:
        done = self._thinned_to
        every = stride(generations, KEPT_ROWS)
        begin = done - RECENT_ROWS if stride(done, KEPT_ROWS) == every else 0
        if every > 1:
            self._connection.execute(
                "DELETE FROM generations WHERE generation >= ? AND generation < ? AND generation % ?"
                " AND NOT new_champion AND event IS NULL",
                [begin, generations - RECENT_ROWS, every],
            )
        if stride(done, KEPT_CENSUSES) != stride(generations, KEPT_CENSUSES):
            self._connection.execute("DELETE FROM species WHERE generation % ?", [stride(generations, KEPT_CENSUSES)])

    def image(self) -> bytes:
        """The whole database as of the last flush, for a snapshot."""
        return self._current.read_bytes()

    def close(self) -> None:
        self._connection.close()


def _insertion(table: str, columns: int) -> str:
    return f"INSERT INTO {table} VALUES ({', '.join('?' * columns)})"
