"""Our own speed, with one thing varied at a time. Usage: scaling.py [memory|variants|workers|survivor|startup]..."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numba
import numpy as np
from common import chosen, heading, row, start, summary, trained

from evolve.compiled.fastmath import clamp, cos, sin, tanh, wrap
from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.network.dense import dense
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.run.players import open_game
from evolve.wording import amount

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


@numba.njit(fastmath={"contract"}, error_model="numpy", inline="always")
def swing(angle, spin, torque, sine):
    f = np.float32
    cost = angle * angle + f(0.1) * spin * spin + f(0.001) * torque * torque
    spin = clamp(spin + (f(15) * sine + f(3) * torque) * f(0.05), -8, 8)
    return wrap(angle + spin * f(0.05)), spin, cost


@numba.njit(fastmath={"contract"}, error_model="numpy")
def scalar_pendulum(first, second, ticks):
    """The loop that one would write by hand for one episode, with the same fast math."""
    angle, spin, total, f = np.float32(1), np.float32(0), 0.0, np.float32
    for _ in range(ticks):
        x, y, z, torque = cos(angle), sin(angle), spin * f(0.125), second[-1]
        for node in range(len(first)):
            torque += second[node] * tanh(first[node, 0] * x + first[node, 1] * y + first[node, 2] * z + first[node, 3])
        angle, spin, cost = swing(angle, spin, f(2) * tanh(torque), y)
        total -= cost
    return total


@numba.njit(fastmath={"contract"}, error_model="numpy")
def scalar_any_network(ends, sources, parameters, ticks):
    """A plain loop that, like the engine, learns the network's shape at run time."""
    angle, spin, total, f = np.float32(1), np.float32(0), 0.0, np.float32
    values = np.zeros(3 + len(ends), np.float32)
    for _ in range(ticks):
        values[0], values[1], values[2], edge = cos(angle), sin(angle), spin * f(0.125), 0
        for node in range(len(ends)):
            weighted = parameters[len(sources) + node]
            while edge < ends[node]:
                weighted, edge = weighted + parameters[edge] * values[sources[edge]], edge + 1
            values[3 + node] = tanh(weighted)
        angle, spin, cost = swing(angle, spin, f(2) * values[-1], values[1])
        total -= cost
    return total


def survivor():
    ticks, random = 2_000_000, np.random.default_rng(0)
    arena = open_game("pendulum", {"options.max_ticks": ticks}, Crew(Threads(1)))
    heading("hidden units", "one episode in the engine, steps/s", "a scalar loop for any network", "one for this shape")
    for hidden in 2, 16:
        template = dense(3, [hidden], arena.scaling((-1, 1)), ("tanh", "tanh"), False)
        network = template.with_parameters(random.standard_normal((1, len(template.parameters)), np.float32))
        weights = random.standard_normal((hidden, 4), np.float32), random.standard_normal(hidden + 1, np.float32)
        edges = network.nodes["end"].copy(), network.sources, network.parameters
        arena.warm_up(network)
        scalar_pendulum(*weights, 1)
        scalar_any_network(*edges, 1)
        marks = [time.perf_counter()]
        arena.play(network, np.zeros(1, np.int64))
        marks.append(time.perf_counter())
        scalar_any_network(*edges, ticks)
        marks.append(time.perf_counter())
        scalar_pendulum(*weights, ticks)
        row(hidden, *(amount(ticks / seconds) for seconds in np.diff([*marks, time.perf_counter()])))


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


chosen({part.__name__: part for part in (memory, variants, workers, survivor, startup)}, sys.argv[1:])
