"""Whole generations against the peers, timed in the same run. Usage: speed.py [evosax|others|gym]...

Ours are real runs: packing, playing, breeding, validating and saving all count, and only live training steps do.
The peers need the `peers` dependency group, and `gym` needs the `box2d` extra.
"""

import contextlib
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from common import chosen, heading, peer, row, summary, trained

from evolve.algorithms.base import Evaluations
from evolve.arenas.statistics import generation_stats
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads, available_cores
from evolve.champions.loading import arena_for
from evolve.network.networks import join
from evolve.seeds import training_seeds
from evolve.targets.target import resolve_target
from evolve.wording import amount

REPEATS = 3
LANDER_SEEDS = 3
FIRST_SEED = 2_000_000  # Nothing was tuned on these.
LANDER = "gym:LunarLander-v3"


def ours(game, algorithm, population, episodes, generations, workers=None, **settings):
    """The run with the median time, of a few seeds."""
    settings |= {"population": population, "episodes": episodes}
    runs = [
        summary(game, algorithm=algorithm, seed=seed, generations=generations, settings=settings, workers=workers)
        for seed in range(FIRST_SEED, FIRST_SEED + REPEATS)
    ]
    return sorted(runs, key=lambda run: run["seconds"])[REPEATS // 2]


def ratio(value):
    return f"{value:,.0f}x" if value >= 100 else f"{value:.3g}x"


def rates(work, name, mine, theirs):
    mine, theirs = (run["steps"] / run["seconds"] for run in (mine, theirs))
    row(work, f"{amount(mine)} steps/s", name, f"{amount(theirs)} steps/s", ratio(mine / theirs))


def times(work, name, mine, theirs):
    row(work, f"{mine * 1000:.3g} ms", name, f"{theirs * 1000:,.4g} ms", ratio(theirs / mine))


@contextlib.contextmanager
def on_cores(count):
    """Hold this process, and the peers that it starts, to `count` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def evosax():
    """The same game, network, algorithm, cores and number of runs on both sides."""
    heading("pendulum, `es`: hidden units, genomes x episodes", "ours", "cores each", "evosax + gymnax", "ratio")
    works = [
        ([16], 1024, 8, 30, 1),
        ([16], 128, 1, 2000, 1),
        ([64, 64], 256, 8, 30, 1),
        ([256, 256], 64, 8, 8, 1),
        ([16], 1024, 8, 30, 2),
    ]
    for hidden, population, episodes, generations, cores in works:
        with on_cores(cores):
            theirs = peer("evosax", hidden, population, episodes, generations, REPEATS)
            mine = ours("pendulum", "es", population, episodes, generations, cores, network={"hidden": hidden})
        rates(f"{' x '.join(map(str, hidden))}, {population:,} x {episodes}", cores, mine, theirs)


def others():
    """Here the two sides differ, as the manual says beside each figure."""
    heading("work", "ours", "peer", "theirs", "ratio")
    theirs = peer("neat_python", "pendulum", 1024, 2)
    rates(
        "pendulum, 1,024 x 8, `neat`, 50 generations",
        "neat-python + Gymnasium",
        ours("pendulum", "neat", 1024, 8, 50),
        theirs,
    )
    mine = ours("xor", "neat", 1000, 1, 50)
    theirs = peer("neat_python", "xor", 1000, 50)
    times(
        "xor, 1,000 genomes, a generation of the first 50", "neat-python", mine["seconds"] / 50, theirs["seconds"] / 50
    )
    theirs = peer("genoxide_xor", 1000, 50)
    times("the same", "genoxide", mine["seconds"] / 50, theirs["seconds"] / 50)
    times("its breeding alone", "genoxide", breeding_seconds() / 50, theirs["breeding"] / 50)
    rates(
        "double-pole, 16 tanh units, 32 genomes x 100,000 steps, one thread",
        "genoxide",
        balancing(),
        peer("genoxide_poles", 32),
    )


def breeding_seconds():
    plan = resolve_target("xor").plan({"seed": 0, "population": 1000}, ExecutionContext())
    algorithm = plan.algorithm(plan.first_scaling())
    algorithm.begin(None)
    seconds = 0
    for _ in range(50):
        fitness = generation_stats(plan.arena.play(algorithm.ask(), training_seeds(0, 0, 1))).fitness
        began = time.perf_counter()
        algorithm.tell(Evaluations(fitness))
        seconds += time.perf_counter() - began
    return seconds


def balancing():
    with trained("double-pole", algorithm="mutation", seed=0, settings={"network.hidden": [16]}) as run:
        networks = join([run.champion().network] * 32)
        arena = arena_for(run.champion(), context=ExecutionContext(Threads(1)))
    began = time.perf_counter()
    steps = int(arena.play(networks, training_seeds(0, 0, 1)).ticks.sum())
    return {"seconds": time.perf_counter() - began, "steps": steps}


def record_actions(host, networks, seeds):
    """Play the networks, and keep the seeds and actions, so that the bare game can do the very same work."""
    host.scripts = []
    host.use_networks(networks)
    for genome in range(networks.size):
        host.policy.become(genome)
        host.scripts += [(seed, [step.action for step in host.episode(seed)]) for seed in seeds]


def bare_steps(host):
    for seed, actions in host.scripts:
        host.env.reset(seed=seed)
        for action in actions:
            host.env.step(action)
    return sum(len(actions) for _, actions in host.scripts)


def bare_lander(seed, generations):
    """A step's cost depends on how the lander is flown, so the bare rate replays the same generations' actions."""
    cores = available_cores()
    laps = []
    plan = resolve_target(LANDER).plan({"seed": seed}, ExecutionContext())
    with plan.arena as arena, ThreadPoolExecutor(cores) as threads:

        def timed(core):
            began = time.perf_counter()
            return arena.pool.call(core, bare_steps), time.perf_counter() - began

        algorithm = plan.algorithm(plan.first_scaling())
        algorithm.begin(None)
        for generation in range(generations):
            networks = algorithm.ask()
            seeds = training_seeds(seed, generation, plan.config.episodes)
            shares = [join([networks.single(n) for n in range(core, networks.size, cores)]) for core in range(cores)]
            calls = [(core, record_actions, share, seeds.tolist()) for core, share in enumerate(shares)]
            list(threads.map(lambda call: arena.pool.call(*call), calls))
            steps, seconds = zip(*threads.map(timed, range(cores)), strict=True)
            laps.append({"steps": sum(steps), "seconds": statistics.mean(seconds)})
            algorithm.tell(Evaluations(generation_stats(arena.play(networks, seeds)).fitness))
    return total(laps)


def total(runs):
    return {key: sum(run[key] for run in runs) for key in ("steps", "seconds")}


def gym():
    heading("work", "ours", "peer", "theirs", "ratio")
    pairs = [(summary(LANDER, seed=seed, generations=12), bare_lander(seed, 12)) for seed in range(LANDER_SEEDS)]
    mine, bare = map(total, zip(*pairs, strict=True))
    assert bare["steps"] == mine["steps"]
    rates("LunarLander-v3, 128 x 3, `neat`", "the bare game, same steps", mine, bare)
    rates("the same", "neat-python's ParallelEvaluator", mine, peer("neat_python", "lander", 128, 12))


chosen({"evosax": evosax, "others": others, "gym": gym}, sys.argv[1:])
