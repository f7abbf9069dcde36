"""Our own speed, with one thing varied at a time. Usage: scaling.py [memory|presets|variants|workers|startup]..."""

import json
import os
import subprocess
import sys
import tempfile
import time
from unittest.mock import patch

import numpy as np
from common import chosen, heading, row, start, summary, trained

from evolve.backends.local.threads import Threads
from evolve.config.presets import preset_names
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.wording import amount

SEED = 77  # no preset was tuned on it
BASE = {"population": 3000, "episodes": 4}
MIXED = {"activation": "random", "activations": ACTIVATIONS, "output_activation": "same"}


def variants():
    """Pendulum with 3,000 genomes x 4 episodes for a second, except as stated."""
    heading("variant", "neat", "mutation")
    cases = {f"population {size:,}": {"population": size} for size in (30, 300, 3000, 100_000)}
    cases |= {f"episodes: {count}": {"episodes": count} for count in (1, 16)}
    cases |= {"recurrent": {"network.recurrent": True}}
    for name, settings in cases.items():
        row(name, *(rate("pendulum", algorithm, settings) for algorithm in ("neat", "mutation")))
    wide = {"options.origins": 5, "options.look_ahead": 25, "population": 300, "validation_episodes": 16}
    row(
        "101 inputs (survive-line, 300 genomes)",
        *(rate("survive-line", algorithm, wide) for algorithm in ("neat", "mutation")),
    )
    row("64 x 64 hidden units", "", rate("pendulum", "mutation", {"network.hidden": [64, 64], "population": 300}))
    row("all 21 activations mixed", rate("pendulum", "neat", {"neat": MIXED}), "")
    row(
        "and all 7 aggregations",
        rate("pendulum", "neat", {"neat": MIXED | {"aggregation": "random", "aggregations": AGGREGATIONS}}),
        "",
    )
    small = {"population": 300, "network.hidden": [16]}
    row("`es`, `cma` (300 genomes)", *(rate("pendulum", algorithm, small) for algorithm in ("es", "cma")))
    with trained("pendulum", seed=0, generations=5050, settings={"population": 300, "episodes": 4}) as run:
        rows = run.history()
    for first in 5, 5000:
        speed = (rows[first + 49].steps - rows[first].steps) / (rows[first + 49].seconds - rows[first].seconds)
        row(f"from generation {first:,} (300 genomes; {rows[first].edges} edges)", amount(speed), "")


def rate(game, algorithm, settings):
    return amount(summary(game, algorithm=algorithm, seed=0, time="1s", settings=BASE | settings)["steps_per_second"])


def command(*arguments, **options):
    return start(*arguments, stdout=subprocess.PIPE, **options)


def training(folder, generations, game="pendulum", **settings):
    sets = (f"--set={key}={value}" for key, value in settings.items())
    return "train", game, "--run", folder, "--seed", 0, "--generations", generations, *sets, "--json"


def memory():
    """This comes first, since a child's peak starts from the size of its parent."""
    heading("neat genomes", "peak memory over 10 generations, MB")
    for population in 30, 10_000, 100_000:
        with tempfile.TemporaryDirectory() as folder:
            row(
                f"{population:,}",
                os.wait4(command(*training(folder, 10, population=population)).pid, 0)[2].ru_maxrss >> 10,
            )


def presets():
    """Two seconds of each preset, which goes on after it is solved."""
    heading("preset", "Python API, steps/s", "command line, steps/s", "the command's own seconds")
    for name in preset_names():
        inside = summary(name, seed=SEED, time=2)
        with tempfile.TemporaryDirectory() as folder:
            flags = "--run", folder, "--seed", SEED, "--time", 2, "--json"
            began = time.perf_counter()
            outside = json.loads(command("train", name, *flags).communicate()[0])
            own = time.perf_counter() - began - outside["seconds"]
        row(f"`{name}`", *(amount(run["steps_per_second"]) for run in (inside, outside)), f"{own:.1f}")


def workers():
    heading("work", "1 worker", "2 workers", "two processes of 1", "serial share", "its limit on 64 cores")
    for game, algorithm, population, generations in (
        ("pendulum", "neat", 16_384, 25),
        ("pendulum", "es", 16_384, 12),
        ("racing", "neat", 4096, 8),
        ("pendulum", "neat", 30, 1500),
        ("pendulum", "neat", 4, 3000),
    ):
        work = {"algorithm": algorithm, "population": population, "episodes": 8}
        laps = [[total_rate(game, generations, work, counts) for counts in ([1], [2], [1, 1])] for _ in range(5)]
        one, *more = np.median(laps, axis=0)
        share = serial_share(game, 4 * generations, work)
        gains = *(f"{speed / one:.2f}x" for speed in more), f"{share:.1%}", f"{1 / (share + (1 - share) / 64):.0f}x"
        row(f"{game}, `{algorithm}`, {population:,} x 8", amount(one), *gains)


def total_rate(game, generations, settings, counts):
    """The steps a second of commands that run side by side, each with one of these numbers of workers."""
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            command(*training(f"{folder}/{place}", generations, game, **settings), "--workers", count)
            for place, count in enumerate(counts)
        ]
        return sum(json.loads(run.communicate()[0])["steps_per_second"] for run in runs)


def serial_share(game, generations, settings):
    """The share of a one-worker run that is spent outside the work that threads would divide."""
    each = Threads.each
    inside = []

    def timed(threads, task, count):
        began = time.perf_counter()
        each(threads, task, count)
        inside.append(time.perf_counter() - began)

    def restart(progress):
        if not progress["generations"]:
            inside.clear()

    with patch.object(Threads, "each", timed):
        end = summary(game, workers=1, progress=restart, seed=0, generations=generations, settings=settings)
    return 1 - sum(inside) / end["seconds"]


def startup():
    """Python's own bytecode is kept, as it is in an ordinary install."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    heading("command", "seconds, best of the tries")
    with tempfile.TemporaryDirectory() as folder:
        cold = os.environ | {"EVOLVE_CACHE": f"{folder}/cache"}
        cases = {
            "one generation, cold cache": [training(f"{folder}/cold", 1)],
            "one generation, warm cache": [training(f"{folder}/{n}", 1) for n in range(3)],
            "`--help`": [["--help"]] * 3,
            "`status`": [["status", f"{folder}/cold"]] * 3,
        }
        for name, tries in cases.items():
            times = []
            for arguments in tries:
                began = time.perf_counter()
                assert command(*arguments, env=cold).communicate()[0]
                times.append(time.perf_counter() - began)
            row(name, f"{min(times):.2f}")


chosen({part.__name__: part for part in (memory, presets, variants, workers, startup)}, sys.argv[1:])
