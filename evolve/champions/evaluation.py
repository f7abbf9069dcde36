"""Scoring a champion or a baseline on seeds that no run has trained or been chosen on."""

import math
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from statistics import NormalDist
from typing import Any, TypedDict

import numpy as np

from evolve.arenas.arena import Arena
from evolve.arenas.matches import Scores, flattened
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.champions.loading import arena_for, find_run, load, open_game
from evolve.errors import InputError, log, suggest
from evolve.files import Place
from evolve.network.networks import Networks
from evolve.seeds import evaluation_seeds

MAX_EVALUATION_EPISODES = 10_000_000
BATCH = 4096  # episodes whose states are in memory at once
Z = NormalDist().inv_cdf(0.975)
SMALL_SAMPLE_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}

ShareDone = Callable[[float], None]


class Evaluation(TypedDict):
    """What `evolve eval --json` prints."""

    game: str
    options: dict[str, Any]
    player: str
    """`champion`, or the name of a baseline."""
    generation: int | None
    """The generation that the network comes from."""
    episodes: int
    """How many were played."""
    fixed_start: bool
    """Whether the game has only one episode, which is then the one that was trained on."""
    invalid: int
    mean: float
    stdev: float
    low: float
    """With `high`, a 95% interval for the mean."""
    high: float
    success_rate: float
    ticks: float
    metrics: dict[str, float]
    quartiles: dict[str, list[float]]


def evaluate(
    source: Place | None = None,
    *,
    generation: int | None = None,
    player: str | None = None,
    episodes: int = 200,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    workers: int | None = None,
    progress: ShareDone | None = None,
) -> Evaluation:
    """Score a champion on seeds that no run has trained or been chosen on.

    Args:
        source: A run, a champion file, or a game for its pretrained champion. By default, the newest run.
        generation: Score this past champion of the run, or the best of the nearest kept generation.
        player: The name of a baseline, which plays the same game in the champion's place.
        episodes: How many to play. A game with a fixed start plays its one episode.
        seed: Picks another set of episodes.
        settings: Changes to the game's options, such as `{"options.max_ticks": 5000}`.
        game: The game's Python file, if it has moved or you have not trained from it.
        workers: The cores to use. By default, all.
        progress: Is called often, from any thread, with the share of the episodes that is done.

    Returns:
        The figures that `evolve eval --json` prints.

    Raises:
        InputError: An argument is bad, or `source` has no champion.

    Example:
        >>> evolve.evaluate("cartpole")["mean"]
        500.0
    """
    if not 1 <= episodes <= MAX_EVALUATION_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EVALUATION_EPISODES:,}, not {episodes}.")
    name = os.fspath(source or "") if player else ""
    with closing(Threads(workers)) as threads:
        if player and not find_run(source) and not name.lower().endswith(".json"):
            with open_game(name, settings, ExecutionContext(threads)) as arena:
                return score(arena, player, episodes, seed, progress)
        champion = load(source, generation)
        if generation is None and not player:
            _mention_kept_champions(source)
        with arena_for(champion, settings, ExecutionContext(threads), game) as arena:
            evaluation = score(arena, player or champion.network, episodes, seed, progress)
    evaluation["generation"] = None if player else champion.info.generation
    return evaluation


def _mention_kept_champions(source: Place | None) -> None:
    run = find_run(source)
    if run and (kept := run.recorded_summary()["kept_champions"]):
        log.info(
            "This run's rules have changed. To score its champion from before that, add: --generation %d", kept[-1]
        )


def play_unseen(
    arena: Arena, player: Networks | str, episodes: int, seed: int, progress: ShareDone | None = None
) -> Scores:
    """One player's result in each evaluation episode, as flat arrays."""
    if isinstance(player, str) and player not in arena.baselines:
        raise InputError(f"{arena.name} has no baseline called {player!r}. {suggest(player, arena.baselines)}")
    seeds = evaluation_seeds(seed, episodes)
    parts: list[Scores] = []

    def report() -> None:
        done = BATCH * len(parts)
        if progress:
            progress((done + arena.context.share_done * min(BATCH, episodes - done)) / episodes)

    with arena.context.also_checking(report):
        for begin in range(0, episodes, BATCH):
            parts.append(arena.play(player, seeds[begin : begin + BATCH], metrics=True))
    return flattened(parts)


def score(
    arena: Arena, player: Networks | str, episodes: int, seed: int, progress: ShareDone | None = None
) -> Evaluation:
    """One player's figures. A baseline may draw random numbers, and so plays every episode even from a fixed start."""
    fixed_start = arena.fixed_start and not isinstance(player, str)
    episodes = 1 if fixed_start else episodes
    scores = play_unseen(arena, player, episodes, seed, progress)
    valid = scores.fitness[np.isfinite(scores.fitness)]
    if not len(valid):
        raise InputError(f"{arena.name} gave no finite score in {episodes} episodes.")
    mean = float(valid.mean())
    stdev = float(valid.std(ddof=1)) if len(valid) > 1 else 0.0
    margin = student_t(max(1, len(valid) - 1)) * stdev / math.sqrt(len(valid))
    verdict = None if isinstance(player, str) else arena.test(player)
    metrics = {name: float(values.mean()) for name, values in scores.metrics.items()}
    return Evaluation(
        game=arena.name,
        options=arena.option_values,
        player=player if isinstance(player, str) else "champion",
        generation=None,
        episodes=episodes,
        fixed_start=fixed_start,
        invalid=episodes - len(valid),
        mean=mean,
        stdev=stdev,
        low=mean - margin,
        high=mean + margin,
        success_rate=float(scores.success.mean()),
        ticks=float(scores.ticks.mean()),
        metrics=metrics | (verdict.metrics if verdict else {}),
        quartiles={
            name: np.percentile(values * 1.0, range(0, 101, 25)).tolist() for name, values in scores.metrics.items()
        },
    )


def student_t(freedom: int) -> float:
    """The half-width of a 95% interval in standard errors, to within 0.2%, by the Cornish-Fisher series."""
    terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384
    return SMALL_SAMPLE_T.get(freedom) or Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
