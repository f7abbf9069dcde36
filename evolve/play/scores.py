"""A user's scores, and what opponents have learned of them. Both are kept for each game and set of options."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypedDict

from evolve.errors import DamagedError, log
from evolve.files import parse_object, set_aside, sqlite_code, user_folder

SCHEMA = """
    CREATE TABLE IF NOT EXISTS scores (game, options, fitness, success, played DEFAULT CURRENT_TIMESTAMP);
    CREATE TABLE IF NOT EXISTS memories (game, options, memory, PRIMARY KEY (game, options));
"""
DAMAGE_CODES = {sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR}


class PersonalRecord(TypedDict):
    """How a person has done at one game, with one set of options."""

    games: int
    mean: float
    best: float
    success_rate: float


def _path() -> Path:
    return user_folder() / "scores.sqlite"


def _execute_once(sql: str, parameters: Sequence[object]) -> list[Any]:
    user_folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(_path())) as database, database:
        database.executescript(SCHEMA)
        return database.execute(sql, parameters).fetchall()


def _execute(sql: str, *parameters: object) -> list[Any]:
    """Run one statement. A damaged file is set aside, and no fault of the file ends a game or an evaluation."""
    try:
        try:
            return _execute_once(sql, parameters)
        except sqlite3.Error as error:
            if sqlite_code(error) not in DAMAGE_CODES:
                raise
            log.warning("Your scores in %s are damaged (%s), and start afresh.", _path(), error)
        set_aside(_path())
        return _execute_once(sql, parameters)
    except (sqlite3.Error, OSError) as error:
        log.warning("Your scores in %s cannot be read or saved: %s.", _path(), error)
        return []


def _key(options: Mapping[str, Any]) -> str:
    return json.dumps(options, sort_keys=True)


def save_score(game: str, options: Mapping[str, Any], fitness: float, success: bool) -> None:
    """Record one game that this user has finished."""
    sql = "INSERT INTO scores (game, options, fitness, success) VALUES (?, ?, ?, ?)"
    _execute(sql, game, _key(options), fitness, success)


def personal_record(game: str, options: Mapping[str, Any]) -> PersonalRecord | None:
    """The number of games that this user has played with these options, and their scores."""
    if not _path().exists():
        return None
    sql = "SELECT count(*), avg(fitness), max(fitness), avg(success) FROM scores WHERE game = ? AND options = ?"
    for games, mean, best, success_rate in _execute(sql, game, _key(options)):
        if games:
            return PersonalRecord(games=games, mean=mean, best=best, success_rate=success_rate)
    return None


def save_memory(game: str, options: Mapping[str, Any], memory: Mapping[str, Any]) -> None:
    """Keep what an opponent has learned about this user."""
    _execute("INSERT OR REPLACE INTO memories VALUES (?, ?, ?)", game, _key(options), json.dumps(memory))


def load_memory(game: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """What an opponent has learned about this user, which may be nothing."""
    for (text,) in _execute("SELECT memory FROM memories WHERE game = ? AND options = ?", game, _key(options)):
        try:
            return parse_object(text)
        except DamagedError as error:
            log.warning("What the opponents had learned of you is damaged (%s), and starts afresh.", error)
    return {}


def forget(game: str) -> None:
    """Wipe what a game's opponents have learned about this user. The scores stay."""
    _execute("DELETE FROM memories WHERE game = ?", game)
