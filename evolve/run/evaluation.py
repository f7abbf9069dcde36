"""Scoring a champion or a baseline on seeds that no run has trained or been chosen on."""

import math
import os
from collections.abc import Mapping
from contextlib import closing
from statistics import NormalDist
from typing import Any

import numpy as np

from evolve.compiled.threads import Threads
from evolve.engine.arena import Arena, Crew, Scores, stacked
from evolve.errors import InputError, suggest
from evolve.network.form import Networks
from evolve.run.files import Place
from evolve.run.players import arena_for, find_run, load, open_game
from evolve.seeds import evaluation_seeds

MAX_EVALUATION_EPISODES = 10_000_000
BATCH = 4096  # episodes whose states are in memory at once
Z = NormalDist().inv_cdf(0.975)
SMALL_SAMPLE_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def evaluate(
    source: Place | None = None,
    *,
    player: str | None = None,
    episodes: int = 200,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    workers: int | None = None,
) -> dict[str, Any]:
    """The figures that `evolve eval --json` prints, for a run, a champion file or a game's pretrained champion.

    With `player`, that baseline plays the same game in the champion's place.
    """
    if not 1 <= episodes <= MAX_EVALUATION_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EVALUATION_EPISODES:,}, not {episodes}.")
    with closing(Threads(workers)) as threads:
        if player and not find_run(source) and not os.fspath(source or "").lower().endswith(".json"):
            with open_game(os.fspath(source or ""), settings, Crew(threads)) as arena:
                return score(arena, player, episodes, seed)
        champion = load(source)
        with arena_for(champion, settings, Crew(threads), game) as arena:
            return score(arena, player or champion.network, episodes, seed)


def play_unseen(arena: Arena, player: Networks | str, episodes: int, seed: int) -> Scores:
    """One player's result in each evaluation episode, as flat arrays."""
    if isinstance(player, str) and player not in arena.baselines:
        raise InputError(f"{arena.name} has no baseline called {player!r}. {suggest(player, arena.baselines)}")
    seeds = evaluation_seeds(seed, episodes)
    parts = [arena.play(player, seeds[begin : begin + BATCH], metrics=True) for begin in range(0, episodes, BATCH)]
    return stacked(parts, None)


def score(arena: Arena, player: Networks | str, episodes: int, seed: int) -> dict[str, Any]:
    scores = play_unseen(arena, player, episodes, seed)
    valid = scores.fitness[np.isfinite(scores.fitness)]
    if not len(valid):
        raise InputError(f"{arena.name} gave no finite score in {episodes} episodes.")
    mean, stdev = float(valid.mean()), float(valid.std(ddof=1)) if len(valid) > 1 else 0.0
    margin = student_t(max(1, len(valid) - 1)) * stdev / math.sqrt(len(valid))
    verdict = None if isinstance(player, str) else arena.test(player)
    metrics = {name: float(values.mean()) for name, values in scores.metrics.items()}
    return {
        "game": arena.name,
        "options": arena.option_values,
        "player": player if isinstance(player, str) else "champion",
        "episodes": episodes,
        "invalid": episodes - len(valid),
        "mean": mean,
        "stdev": stdev,
        "low": mean - margin,
        "high": mean + margin,
        "success_rate": float(scores.success.mean()),
        "ticks": float(scores.ticks.mean()),
        "metrics": metrics | (verdict.metrics if verdict else {}),
        "quartiles": {
            name: np.percentile(values * 1.0, range(0, 101, 25)).tolist() for name, values in scores.metrics.items()
        },
    }


def student_t(freedom: int) -> float:
    """The half-width of a 95% interval in standard errors, to within 0.2%, by the Cornish-Fisher series."""
    terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384
    return SMALL_SAMPLE_T.get(freedom) or Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
