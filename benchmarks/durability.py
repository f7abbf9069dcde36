"""Never losing a run. Usage: durability.py [kills|stops|marathon]...   (Linux)"""

import contextlib
import itertools
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import chosen, create, heading, neat_text, outcome, row, start

import evolve
from evolve.backends.hardware import Hardware
from evolve.search.creation import create_repeat
from evolve.training.creation import RunRequest

KILLS = 1000
SMALL = {"population": 40, "episodes": 2, "validation_episodes": 20}
FUNCTION = """
import random
import neat

def eval_genomes(genomes, config):
    points = [(random.random(), random.random()) for _ in range(6)]
    for _, genome in genomes:
        network = neat.nn.FeedForwardNetwork.create(genome, config)
        genome.fitness = sum((network.activate(point)[0] > 0.5) == (point[0] > point[1]) for point in points)
"""
WORKS = {
    **{name: ("pendulum", {"algorithm": name, "generations": 2500}) for name in ("neat", "mutation", "es", "cma")},
    "a Gymnasium game": ("gym:Pendulum-v1", {"generations": 60, "settings": {"options.max_ticks": 10}}),
    "a fitness function": ("rate.py", {"generations": 250, "neat_config": "config.txt"}),
    "a repeat": ("pendulum", {"generations": 800}),
}


def await_snapshot(folder, trainer):
    """Wait until a trainer that has just been launched writes a snapshot."""
    began = time.time()
    while trainer.poll() is None and all(path.stat().st_mtime < began for path in folder.path.glob("**/snapshots")):
        time.sleep(0.002)


def kill_until_finished(folder, chance):
    """Resume and kill again and again. Return how many kills found the trainer alive, by their moment."""
    kills = Counter()
    while True:
        trainer = start("resume", folder.path, "--workers", chance.randint(1, 2))
        moment = chance.choice(["starting", "in a write", "at random"])
        if moment != "starting":
            await_snapshot(folder, trainer)
        time.sleep(chance.uniform(0, 1.0 if moment == "starting" else 0.15))
        while moment == "in a write" and trainer.poll() is None and not any(folder.path.glob("**/*.partial")):
            pass
        trainer.kill()
        if trainer.wait() == 0 or folder.summary()["state"] == "stopped":
            return kills
        assert trainer.returncode == -signal.SIGKILL
        kills[moment] += 1


def make(work, name, seed, **settings):
    target, choices = WORKS[work]
    choices = choices | {"seed": seed, "settings": SMALL | choices.get("settings", {}) | settings}
    if work == "a fitness function":
        choices["settings"] = settings
    if work == "a repeat":
        return create_repeat(RunRequest(target, **choices), 3, name, Hardware())
    return create(target, name, **choices)


def results(folder):
    if isinstance(folder, evolve.Run):
        return outcome(folder)
    return folder.summary()["scores"], [outcome(run) for run in folder.members()]


def kills():
    """Each piece of work is killed until it finishes, and is then compared with one that was never stopped."""
    chance = random.Random(0)
    killed = {work: Counter() for work in WORKS}
    identical = {work: [] for work in WORKS}
    for seed in itertools.count():
        if sum(counts.total() for counts in killed.values()) >= KILLS:
            break
        work = min(WORKS, key=lambda work: killed[work].total())
        with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
            Path("rate.py").write_text(FUNCTION)
            Path("config.txt").write_text(neat_text(num_inputs=2, pop_size=30))
            broken = make(work, "broken", seed, snapshot_seconds=0.03)
            killed[work] += kill_until_finished(broken, chance)
            whole = make(work, "whole", seed)
            assert start("resume", whole.path).wait() == 0
            identical[work].append(results(broken) == results(whole) and not any(Path().glob("**/*.damaged")))
        print(f"{work}, seed {seed}: {'identical' if identical[work][-1] else 'DIFFERENT'}", file=sys.stderr)
    heading("work", "kills while starting", "in a write", "at random", "identical results")
    for work, counts in killed.items():
        moments = counts["starting"], counts["in a write"], counts["at random"]
        row(work, *moments, f"{sum(identical[work])} of {len(identical[work])}")


def stops():
    heading("work", "signal", "seconds to save and exit")
    works = {
        "a generation of hours": ("pendulum", {"population": 5000, "options.max_ticks": 2 * 10**9}),
        "100,000 genomes": ("pendulum", {"population": 100_000}),
        "Gymnasium workers": ("gym:Pendulum-v1", {"population": 5000}),
    }
    for (name, (game, settings)), number in itertools.product(works.items(), [signal.SIGINT, signal.SIGTERM]):
        with tempfile.TemporaryDirectory() as folder:
            run = create(game, Path(folder) / "a", time="1h", settings=settings)
            trainer = start("resume", run.path)
            await_snapshot(run, trainer)
            time.sleep(2)
            trainer.send_signal(number)
            began = time.perf_counter()
            assert trainer.wait() == 128 + number
            row(name, number.name, f"{time.perf_counter() - began:.2f}")


def marathon():
    """A million generations of 30 NEAT genomes, on short episodes of a noisy game, where genomes would bloat."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"population": 30, "episodes": 1, "options.max_ticks": 20}
        run = create("pendulum", Path(folder) / "a", seed=0, generations=10**6, settings=settings)
        trainer = start("resume", run.path)
        before = (0, 0.0)
        largest = 0
        heading("generation", "processor microseconds each", "memory, MB", "edges in the best network")
        while trainer.poll() is None:
            done = run.summary()["generations"]
            fields = Path(f"/proc/{trainer.pid}/stat").read_text().split()
            seconds = (int(fields[13]) + int(fields[14])) / 100
            memory = int(fields[23]) * 4096
            size = subprocess.run(["du", "-sb", run.path], capture_output=True, check=False).stdout.split()[0]
            largest = max(largest, int(size))
            if done - before[0] >= 100_000 or done < 1000:
                edges = run.query("SELECT avg(edges) FROM generations WHERE generation > ?", [before[0]])[0][0]
                if done >= 1000:
                    row(
                        f"{done:,}",
                        f"{(seconds - before[1]) / (done - before[0]) * 1e6:.0f}",
                        memory >> 20,
                        f"{edges:.0f}",
                    )
                before = done, seconds
            time.sleep(0.5)
        print(f"{run.summary()['generations']:,} generations. The folder held at most {largest / 1e6:.0f} MB.")
        for command in ["status"], ["plot", "--output", Path(folder) / "a.png"], ["resume", "--generations", 10**6 + 1]:
            began = time.perf_counter()
            assert start(*command, run.path).wait() == 0
            print(f"{command[0]} took {time.perf_counter() - began:.2f} s from start to end.")


chosen({"kills": kills, "stops": stops, "marathon": marathon}, sys.argv[1:])
