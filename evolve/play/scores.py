"""A person's scores, kept per user, apart for each game and set of options."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from evolve.run.files import user_folder


def _open() -> sqlite3.Connection:
    database = sqlite3.connect(user_folder() / "scores.sqlite")
    database.execute(
        "CREATE TABLE IF NOT EXISTS scores (game, options, fitness, success, played DEFAULT CURRENT_TIMESTAMP)"
    )
    return database


def save_score(game: str, options: Mapping[str, Any], fitness: float, success: bool) -> None:
    user_folder().mkdir(parents=True, exist_ok=True)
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
