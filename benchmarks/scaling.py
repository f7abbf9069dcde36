"""Our own speed, with one thing varied at a time. Usage: scaling.py [memory|presets|variants|workers|startup]..."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import chosen, heading, row, start, summary, trained

from evolve.compiled.threads import Threads
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.run.presets import preset_names
from evolve.wording import amount

SEED = 77  # no preset was tuned on it
BASE = {"population": 3000, "episodes": 4}
MIXED = {"activation": "random", "activations": ACTIVATIONS, "output_activation": "same"}


def variants():
    """Pendulum with 3,000 genomes x 4 episodes for a second, except as stated."""
    heading("variant", "neat", "mutation")
    cases = {f"population {size:,}": {"population": size} for size in (30, 300, 3000, 100_000)}
    cases |= {f"{count} episodes": {"episodes": count} for count in (1, 16)}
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
    row("`es`, `cma` (300 genomes)", *(rate("pendulum", algorithm, {"population": 300}) for algorithm in ("es", "cma")))
    with trained("pendulum", seed=0, generations=5050, settings={"population": 300, "episodes": 4}) as run:
        rows = run.history()
    for first in 5, 5000:
        speed = (rows[first + 49].steps - rows[first].steps) / (rows[first + 49].seconds - rows[first].seconds)
        row(f"from generation {first:,} (300 genomes; {rows[first].edges} edges)", amount(speed), "")


def rate(game, algorithm, settings):
    return amount(summary(game, algorithm=algorithm, seed=0, time="1s", settings=BASE | settings)["steps_per_second"])


def command(*arguments, **options):
    return start(*arguments, stdout=subprocess.PIPE, **options)


def training(folder, generations, population, *flags):
    sizes = "--generations", generations, "--set", f"population={population}"
    return "train", "pendulum", "--run", folder, "--seed", 0, *sizes, *flags, "--json"


def memory():
    """This comes first, since a child's peak starts from the size of its parent."""
    heading("neat genomes", "peak memory over 10 generations, MB")
    for population in 30, 10_000, 100_000:
        with tempfile.TemporaryDirectory() as folder:
            row(f"{population:,}", os.wait4(command(*training(folder, 10, population)).pid, 0)[2].ru_maxrss >> 10)


def presets():
    """Two seconds of each preset, which goes on after it is solved."""
    heading("preset", "Python API, steps/s", "command line, steps/s", "the command's own seconds")
    for name in preset_names():
        inside = summary(name, seed=SEED, time=2)
        with tempfile.TemporaryDirectory() as folder:
            began, flags = time.perf_counter(), ("--run", folder, "--seed", SEED, "--time", 2, "--json")
            outside = json.loads(command("train", name, *flags).communicate()[0])
            own = time.perf_counter() - began - outside["seconds"]
        row(f"`{name}`", *(amount(run["steps_per_second"]) for run in (inside, outside)), f"{own:.1f}")


def workers():
    heading("algorithm", "genomes x 8", "1 worker", "2 workers", "two processes of 1", "share outside the threads")
    for algorithm, population, generations in (
        ("neat", 16_384, 12),
        ("es", 16_384, 6),
        ("neat", 4, 5000),
        ("neat", 30, 2000),
    ):
        speeds = []
        for counts in [[1], [2], [1, 1]] * 3:
            with tempfile.TemporaryDirectory() as folder:
                flags = [("--algorithm", algorithm, "--workers", count) for count in counts]
                runs = [
                    command(*training(Path(folder) / str(n), generations, population, *each))
                    for n, each in enumerate(flags)
                ]
                speeds.append(sum(json.loads(run.communicate()[0])["steps_per_second"] for run in runs))
        speeds = np.median(np.reshape(speeds, (3, -1)), axis=0)
        share = serial_share(algorithm, population, generations)
        row(
            algorithm,
            f"{population:,}",
            amount(speeds[0]),
            *(f"{speed / speeds[0]:.2f}x" for speed in speeds[1:]),
            f"{share:.1%}",
        )


def serial_share(algorithm, population, generations):
    """The share of a one-worker run that is spent outside the work that threads would divide."""
    each, inside = Threads.each, []

    def timed(threads, task, count):
        began = time.perf_counter()
        each(threads, task, count)
        inside.append(time.perf_counter() - began)

    Threads.each = timed
    restart = lambda progress: progress["generations"] or inside.clear()  # noqa: E731
    choices = {"algorithm": algorithm, "seed": 0, "generations": generations, "settings": {"population": population}}
    seconds = summary("pendulum", workers=1, progress=restart, **choices)["seconds"]
    Threads.each = each
    return 1 - sum(inside) / seconds


def startup():
    heading("command", "seconds, best of the tries")
    with tempfile.TemporaryDirectory() as folder:
        cold = os.environ | {"EVOLVE_CACHE": f"{folder}/cache"}
        cases = {
            "one generation, cold cache": [training(f"{folder}/cold", 1, 512)],
            "one generation, warm cache": [training(f"{folder}/{n}", 1, 512) for n in range(3)],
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
