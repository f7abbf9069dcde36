"""Never losing a run. Usage: durability.py [kills|stops|marathon]...   (Linux)"""

import itertools
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import chosen, heading, outcome, row, start

import evolve
from evolve.run.creation import create

KILLS, KILLS_A_RUN = 200, 10
SMALL = {"population": 40, "episodes": 2, "validation_episodes": 20}


def await_start(run):
    """Wait until a trainer that has just been launched writes its first snapshot."""
    began = time.time()
    while not run.snapshots.exists() or run.snapshots.stat().st_mtime < began:
        time.sleep(0.002)


def kills():
    """A third of the kills come while a trainer starts and resumes, a third inside a write, a third at any time."""
    chance, moments, same = random.Random(0), Counter(), 0
    algorithms = itertools.cycle(["neat", "mutation", "es", "cma"])
    for seed in range(KILLS // KILLS_A_RUN):
        with tempfile.TemporaryDirectory() as folder:
            choices = {"seed": seed, "algorithm": next(algorithms)}
            run = create(
                "pendulum", Path(folder) / "a", time="1h", settings=SMALL | {"snapshot_seconds": 0.03}, **choices
            )
            for _ in range(KILLS_A_RUN):
                trainer, moment = (
                    start("resume", run.path, "--workers", chance.randint(1, 2)),
                    chance.choice(["start", "write", "any"]),
                )
                if moment != "start":
                    await_start(run)
                time.sleep(chance.uniform(0, 1.5 if moment == "start" else 0.3))
                while moment == "write" and not any(run.snapshots.glob("*.partial")):
                    pass
                trainer.kill()
                moments[moment, trainer.wait() == -signal.SIGKILL] += 1
            total = run.summary()["generations"] + 20
            evolve.resume(run, generations=total)
            same += outcome(run) == outcome(
                evolve.train("pendulum", Path(folder) / "b", generations=total, settings=SMALL, **choices)
            )
    print(f"Kills by moment and whether the trainer was alive: {dict(moments)}")
    print(
        f"{same} of {KILLS // KILLS_A_RUN} runs, each killed {KILLS_A_RUN} times, equal a run that was never stopped."
    )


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
            await_start(run)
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
        trainer, before, largest = start("resume", run.path), (0, 0.0), 0
        heading("generation", "processor microseconds each", "memory, MB", "edges in the best network")
        while trainer.poll() is None:
            done, fields = run.summary()["generations"], Path(f"/proc/{trainer.pid}/stat").read_text().split()
            seconds, memory = (int(fields[13]) + int(fields[14])) / 100, int(fields[23]) * 4096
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
