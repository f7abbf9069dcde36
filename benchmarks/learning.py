"""How well the presets learn. Usage: learning.py [--first-seed N] [PART]...

Seeds count up from --first-seed. Tune with another value than the default, which is kept for published figures.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import neat
import numpy as np
from common import chosen, heading, row, summary, trained

import evolve
from evolve.champions.evaluation import play_unseen
from evolve.champions.loading import open_game
from evolve.interop.ini_keys import default_sections, ini_text
from evolve.interop.objects import load_config
from evolve.network.dense import dense
from evolve.seeds import evaluation_seeds

GIVE_UP = 300_000  # evaluations


def seeds(count):
    return range(arguments.first_seed, arguments.first_seed + count)


def literature():
    heading("task", "algorithm", "runs", "failures", "mean evaluations", "median", "generalization")
    tasks = [("xor", "neat", 100, {}), ("double-pole", "neat", 100, {}), ("double-pole-blind", "neat", 20, {})]
    for game, algorithm, runs, options in [
        *tasks,
        ("double-pole", "cma", 50, {"start_angle": 4}),
    ]:
        settings = {"options": options, "stop.evaluations": GIVE_UP, "stop.time": "1h"}
        ends = [summary(game, algorithm=algorithm, seed=seed, settings=settings) for seed in seeds(runs)]
        counts = [end["evaluations"] for end in ends]
        general = [score for end in ends for score in end["champion"]["metrics"].values()]
        figures = (
            f"{statistics.mean(counts):,.0f}",
            f"{statistics.median(counts):,.0f}",
            f"{statistics.mean(general):.0f}" if general else "",
        )
        row(f"{game} {options or ''}", algorithm, runs, sum(end["stop_reason"] != "solved" for end in ends), *figures)


def unseen(target, count, episodes, judged=None, **choices):
    """For each seed: the champion's result on unseen episodes, and the run's summary."""
    for seed in seeds(count):
        with trained(target, seed=seed, **choices) as run:
            yield evolve.evaluate(run, episodes=episodes, seed=seed, settings=judged), run.summary()


def spread(values):
    return f"{min(values):.5g} to {max(values):.5g}"


def control():
    heading("game", "threshold", "seeds at or above it", "mean of 100 unseen episodes", "most seconds")
    for game, threshold in ("cartpole", 475), ("acrobot", -100), ("mountain-car", -110):
        results, ends = zip(*unseen(game, 10, 100), strict=True)
        means = [result["mean"] for result in results]
        row(
            game,
            threshold,
            f"{sum(mean >= threshold for mean in means)} of 10",
            spread(means),
            f"{max(end['seconds'] for end in ends):.1f}",
        )


def survive():
    heading("preset", "algorithm", "time", "success on 200 unseen seeds, for each run", "champion's generation")
    for preset, time in ("survive-line", "10s"), ("survive-line-hard", "60s"):
        for algorithm in "neat", "mutation":
            results, ends = zip(*unseen(preset, 5, 200, algorithm=algorithm, time=time), strict=True)
            row(
                preset,
                algorithm,
                time,
                [result["success_rate"] for result in results],
                [end["champion"]["generation"] for end in ends],
            )


def thesis():
    heading("preset", "measure", "for each seed", "generations", "most seconds")
    raised = {"options.max_ticks": 40_000, "stop.generations": 89, "stop.time": "60s"}
    for preset, settings, measure in ("20", raised, "score"), ("50", {"stop.generations": 294}, "success_rate"):
        results, ends = zip(*unseen(f"survive-line-thesis-{preset}", 10, 200, settings=settings), strict=True)
        figures = [round((result | result["metrics"])[measure], 3) for result in results]
        row(
            preset, measure, figures, [end["generations"] for end in ends], f"{max(end['seconds'] for end in ends):.1f}"
        )


def arcade():
    heading("game", "success on 200 unseen seeds, for each run", "most seconds")
    for game in "flappy", "racing":
        results, ends = zip(*unseen(game, 3, 200), strict=True)
        row(game, [result["success_rate"] for result in results], f"{max(end['seconds'] for end in ends):.1f}")


def lander():
    heading("seed", "mean of 100 unseen LunarLander-v3 episodes", "seconds", "stopped by")
    for result, end in unseen("gym:LunarLander-v3", 5, 100):
        row(end["seed"], f"{result['mean']:.1f}", f"{end['seconds']:.0f}", end["stop_reason"])


def battleship():
    """One run, scored at each age in --minutes, on the same boards as the baselines."""
    heading("announce", "player", "mean shots on 10,000 unseen boards", "95% interval", "games a second in training")

    def report(announce, name, source, player=None, rate=""):
        result = evolve.evaluate(
            source, player=player, episodes=10_000, seed=arguments.first_seed, settings={"options.announce": announce}
        )
        row(announce, name, f"{-result['mean']:.2f}", f"{-result['high']:.2f} to {-result['low']:.2f}", rate)

    for announce, budgets in ("ship", arguments.minutes), ("sunk", arguments.minutes[:1]):
        for baseline in open_game("battleship").baselines:
            report(announce, f"`{baseline}`", "battleship", baseline)
        with trained(
            "battleship", seed=arguments.first_seed, generations=1, settings={"options.announce": announce}
        ) as run:
            for minutes in budgets:
                end = evolve.resume(run, time=f"{60 * minutes - run.summary()['seconds']:.1f}").summary()
                games = end["evaluations"] * len(run.champion().info.seeds)
                report(announce, f"champion after {minutes:g} minutes", run, rate=f"{games / end['seconds']:,.0f}")


def coop():
    heading("preset", "player", "success on 1,000 unseen episodes", "seconds")
    for preset, count in ("coop-orbway", 3), ("coop", 5):
        for baseline in open_game(preset).baselines:
            row(preset, f"`{baseline}`", evolve.evaluate(preset, player=baseline, episodes=1000)["success_rate"], "")
        for result, end in unseen(preset, count, 1000):
            row(preset, f"seed {end['seed']}", result["success_rate"], f"{end['seconds']:.1f}")


def interval(mean, margin):
    return f"{mean:.3g} ({mean - margin:.3g} to {mean + margin:.3g})"


def mouse():
    """The pretrained champion, against the mice of training and against one that it has never met."""
    heading("enemies", "fitness against the four mice of training (95% interval)", "against `circler`")
    for player in *open_game("mouse").baselines, None:
        choices = {"player": player, "episodes": 2000, "seed": arguments.first_seed}
        results = (evolve.evaluate("mouse", settings=mice, **choices) for mice in ({}, {"options.mice": "circler"}))
        row(
            f"`{player}`" if player else "champion",
            *(interval(one["mean"], one["high"] - one["mean"]) for one in results),
        )


def roguelike():
    """The pretrained champion, and the Director's effect: the same players and worlds, with it and without."""
    heading("player", "finishes level 1", "levels (95% interval)", "with no Director")
    arenas = [open_game("roguelike", {"options.director": director}) for director in (True, False)]
    for name, player in ("`run`", "run"), ("`rush`", "rush"), ("champion", evolve.load("roguelike").network):
        levels = [play_unseen(arena, player, 1000, arguments.first_seed).metrics["levels"] for arena in arenas]
        row(
            name,
            f"{(levels[0] > 0).mean():.1%}",
            *(interval(one.mean(), 1.96 * one.std() / 1000**0.5) for one in levels),
        )


def hardness():
    heading("preset", "player", "episodes finished")
    random = np.random.default_rng(arguments.first_seed)
    for preset, batches in ("survive-line", 10), ("survive-line-hard", 60):
        arena = open_game(preset)
        for baseline in arena.baselines:
            row(
                preset,
                baseline,
                f"{arena.play(baseline, evaluation_seeds(arguments.first_seed, 2000)).success.sum():,} of 2,000",
            )
        for hidden in [], [8]:
            template = dense(len(arena.inputs), hidden, arena.scaling((-1, 1)), ("tanh", "identity"), False)
            finished = 0
            for seed in seeds(batches):
                networks = template.with_parameters(
                    random.standard_normal((5000, len(template.parameters)), np.float32)
                )
                finished += arena.play(networks, evaluation_seeds(seed, 1)).success.sum()
            row(preset, f"random networks, hidden {hidden}", f"{finished:,} of {5000 * batches:,}")


def parity():
    """Our breeder and neat-python's, with one config, on our engine."""
    heading("task", "breeder", "solved of 30", "mean evaluations (a failure counts in full)", "standard error")
    # Neither side scales anything, so the poles need weights that turn radians into newtons.
    large = {"weight_init_stdev": 20.0, "weight_mutate_power": 10.0, "weight_min_value": -300.0}
    large |= {"weight_max_value": 300.0, "compatibility_weight_coefficient": 0.05, "node_add_prob": 0.05}
    for game, inputs, activation, own in ("xor", 2, "sigmoid", {}), ("double-pole", 6, "identity", large):
        sections = default_sections()
        sections["DefaultGenome"] |= {
            "num_inputs": inputs,
            "initial_connection": "full",
            "activation_options": activation,
            "conn_delete_prob": 0.1,
            "node_add_prob": 0.1,
            "node_delete_prob": 0.03,
            **own,
        }
        sections["DefaultStagnation"] |= {"species_fitness_func": "max", "max_stagnation": 20, "species_elitism": 2}
        sections["DefaultReproduction"]["elitism"] = 2
        with tempfile.TemporaryDirectory() as folder:
            (config := Path(folder) / "config").write_text(ini_text(sections))
            stop = {"stop.solved": True, "stop.generations": 300}
            ours = [summary(game, neat_config=config, seed=seed, settings=stop)["generations"] for seed in seeds(30)]
        for breeder, counts in (
            ("ours", ours),
            ("neat-python", [theirs(game, ini_text(sections), seed) for seed in seeds(30)]),
        ):
            error = 150 * statistics.stdev(counts) / 30**0.5
            row(
                game,
                breeder,
                sum(count < 300 for count in counts),
                f"{150 * statistics.mean(counts):,.0f}",
                f"{error:,.0f}",
            )


def theirs(game, config, seed):
    population = neat.Population(load_config(config), seed=seed)
    evaluator = evolve.Evaluator(game)
    while evaluator.generation < 300:
        population.run(evaluator, 1)
        if evaluator.scores.success.any():
            break
    return evaluator.generation


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--first-seed", type=int, default=1_000_000)
parser.add_argument("--minutes", type=lambda text: [*map(float, text.split(","))], default=[2], help="for battleship")
parser.add_argument("parts", nargs="*")
arguments = parser.parse_args()
parts = literature, control, survive, thesis, arcade, lander, battleship, coop, mouse, roguelike, hardness, parity
chosen({part.__name__: part for part in parts}, arguments.parts)
