"""A person's scores, and what opponents have learned of them: per user, apart for each game and set of options."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from evolve.run.files import user_folder


def _open() -> sqlite3.Connection:
    user_folder().mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(user_folder() / "scores.sqlite")
    database.execute(
        "CREATE TABLE IF NOT EXISTS scores (game, options, fitness, success, played DEFAULT CURRENT_TIMESTAMP)"
    )
    database.execute("CREATE TABLE IF NOT EXISTS memories (game, options, memory, PRIMARY KEY (game, options))")
    return database


def save_score(game: str, options: Mapping[str, Any], fitness: float, success: bool) -> None:
    with closing(_open()) as database, database:
        row = game, json.dumps(options, sort_keys=True), fitness, success
        database.execute("INSERT INTO scores (game, options, fitness, success) VALUES (?, ?, ?, ?)", row)


def personal_record(game: str, options: Mapping[str, Any]) -> dict[str, float] | None:
    """The number of games that this user has played with these options, and their scores."""
    if not (user_folder() / "scores.sqlite").exists():
        return None
    with closing(_open()) as database:
        query = "SELECT count(*), avg(fitness), max(fitness), avg(success) FROM scores WHERE game = ? AND options = ?"
        row = database.execute(query, (game, json.dumps(options, sort_keys=True))).fetchone()
    return dict(zip(("games", "mean", "best", "success_rate"), row, strict=True)) if row[0] else None


def save_memory(game: str, options: Mapping[str, Any], memory: Mapping[str, Any]) -> None:
    """Keep what an opponent has learned about this user."""
    with closing(_open()) as database, database:
        row = game, json.dumps(options, sort_keys=True), json.dumps(memory)
        database.execute("INSERT OR REPLACE INTO memories VALUES (?, ?, ?)", row)


def load_memory(game: str, options: Mapping[str, Any]) -> dict[str, Any]:
    with closing(_open()) as database:
        query = "SELECT memory FROM memories WHERE game = ? AND options = ?"
        row = database.execute(query, (game, json.dumps(options, sort_keys=True))).fetchone()
    return dict(json.loads(row[0])) if row else {}


def forget(game: str) -> None:
    """Wipe what a game's opponents have learned about this user. The scores stay."""
    with closing(_open()) as database, database:
        database.execute("DELETE FROM memories WHERE game = ?", (game,))
