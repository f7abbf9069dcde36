"""Searches, clusters and the GPU. Usage: spreading.py [GAME|cluster|overhead|gpu]..."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from common import TESTS, chosen, heading, peer, row, summary

import evolve
from evolve.backends.cluster.client import connected
from evolve.backends.cuda.presence import require_gpu
from evolve.wording import amount, figure, label

SLOW_GAME = TESTS / "fixtures" / "slow_game" / "game.py"
FROZEN = {"population": 2, "episodes": 1, "neat.weight.power": 0.01, "neat.weight.rate": 0.01, "neat.add_link": 0.01}
POOR = {
    "pendulum": {"algorithm": "mutation", "population": 4, "episodes": 1, "mutation.power": 5, "network.hidden": []},
    "racing": FROZEN,
    "survive-line-hard": FROZEN,
}


def search(game):
    heading("game", "trials", "seconds", "from", "median (97% interval)", "to", "median (97% interval)", "p")
    with tempfile.TemporaryDirectory() as folder:
        end = evolve.sweep(game, Path(folder) / "sweep", seed=1_000_000, time="5m", settings=POOR[game]).summary()
    before, after = (
        "{} ({} to {})".format(*(figure(end["comparison"][side][key]) for key in ("median", "low", "high")))
        for side in ("defaults", "best")
    )
    row(
        game,
        end["trials"],
        f"{end['seconds']:.0f}",
        label(POOR[game]),
        before,
        label(end["best"]),
        after,
        f"{end['p_value']:.3f}",
    )


def cluster():
    """128 genomes play 20 steps that each sleep for 10 ms. Validation is spread out too."""
    heading("workers", "seconds for 2 generations", "speed-up")
    settings = {"episodes": 1, "validation_episodes": 16, "options": {"pause": 0.01, "ticks": 20}}
    seconds = {}
    for count in 1, 16:
        seconds[count] = summary(SLOW_GAME, seed=0, generations=2, settings=settings, cluster="local", workers=count)[
            "seconds"
        ]
        row(count, f"{seconds[count]:.2f}", f"{seconds[1] / seconds[count]:.1f}x")


def overhead():
    heading("pendulum, `neat`", "ms a generation on 2 threads", "on a cluster of 2 workers", "the cluster's cost")
    with connected("local", 2) as client:
        for population, generations in (32, 200), (1024, 100), (16_384, 20):
            choices = {"seed": 0, "generations": generations, "settings": {"population": population}}
            own, spread = (
                summary("pendulum", cluster=where, **choices)["seconds"] / generations for where in (None, client)
            )
            row(f"{population:,} x 8", *(f"{1000 * seconds:.1f}" for seconds in (own, spread, spread - own)))


def gpu():
    """The peer needs a JAX that is built for the same card."""
    require_gpu()
    heading("work", "steps/s on the GPU", "on 2 cores", "evosax + gymnax")
    cases = [("pendulum", algorithm, size) for algorithm in ("es", "neat") for size in (256, 1024, 4096, 16_384)]
    for game, algorithm, population in [*cases, ("survive-line", "neat", 16_384), ("racing", "neat", 16_384)]:
        choices = {
            "algorithm": algorithm,
            "seed": 0,
            "time": "5s",
            "settings": {"population": population, "episodes": 8},
        }
        runs = [summary(game, device="cuda", **choices), summary(game, workers=2, **choices)]
        runs += [peer("evosax", "Pendulum-v1", population, 8, 50)] if algorithm == "es" else []
        row(f"{game}, `{algorithm}`, {population:,} x 8", *(amount(run["steps"] / run["seconds"]) for run in runs))


if __name__ == "__main__":
    searches = {game: partial(search, game) for game in POOR}
    chosen(searches | {part.__name__: part for part in (cluster, overhead, gpu)}, sys.argv[1:])
