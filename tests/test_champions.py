"""Choosing the champion: that it is the best network, that its figures are true, and that it is never lost."""

import shutil
import statistics
import zlib
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, cli, cli_json, neat_text, outcome, plan_of

import evolve
from evolve.arenas.arena import Arena
from evolve.arenas.matches import Scores
from evolve.seeds import SET_SIZE, VALIDATION
from evolve.training.recovery import fresh_manager
from evolve.training.validation.contest import Results, challenger_wins

TICKS = 1000


class Lottery(Arena):
    """A game whose truth is known: a network wins with a chance that one of its weights decides."""

    name = "lottery"
    fingerprint = ""
    play_matches = warm_up = replay = inspect = None

    def __init__(self, like, ceiling):
        self.inputs, self.outputs, self.options, self.context = like.inputs, like.outputs, like.options, like.context
        self.ceiling = ceiling
        self.validations = []

    def chance(self, network):
        return self.ceiling / (1 + np.exp(-float(network.parameters[0])))

    def play(self, player, seeds, metrics=False):
        networks = [player.single(index) for index in range(player.size)]
        draws = [np.random.default_rng([zlib.crc32(one.parameters), *seeds[:1]]).random(len(seeds)) for one in networks]
        wins = np.array([draw < self.chance(one) for draw, one in zip(draws, networks, strict=True)])
        if seeds[0] // SET_SIZE == VALIDATION:
            self.validations.append((player.parameters.tobytes(), set(seeds.tolist())))
        return Scores(wins * 1.0, np.full(wins.shape, TICKS, np.int32), wins, {})


def lottery_manager(seed, ceiling, algorithm="es", **stop):
    settings = {"population": 32, "episodes": 64, "network.hidden": [], "seed": seed, "algorithm": algorithm}
    plan = plan_of("pendulum", 1, **settings, stop=stop)
    config = plan.config.model_copy(update={"stop": type(plan.config.stop)(**stop)})
    manager = fresh_manager(plan._replace(config=config, arena=Lottery(plan.arena, ceiling)), None)
    manager.train()
    return manager


def test_a_champions_figures_are_unbiased_and_luck_does_not_solve_a_game():
    errors = []
    for seed in range(12):
        manager = lottery_manager(seed, 0.97, generations=60, solved=True)
        assert manager.counters.generations == 60
        errors.append(manager.champion.info.success_rate - manager.arena.chance(manager.champion.network))
    assert abs(statistics.mean(errors)) < 3 * statistics.stdev(errors) / len(errors) ** 0.5 < 0.02


@pytest.mark.parametrize("algorithm", ["es", "mutation"])
def test_the_champion_goes_on_improving_near_a_top_score_at_under_a_tenth_of_the_steps(algorithm):
    manager = lottery_manager(1, 1.0, algorithm, generations=400)
    assert manager.arena.chance(manager.champion.network) > 0.995
    assert manager.champion.info.validation_episodes > 500
    assert 0.01 < manager.validation.steps / manager.counters.steps < 0.1


def test_no_seed_that_chose_a_champion_is_among_those_of_its_figures():
    manager = lottery_manager(2, 0.9, generations=40)
    mine = manager.champion.network.parameters.tobytes()
    own = set().union(*(seeds for network, seeds in manager.arena.validations if network == mine))
    others = set().union(*(seeds for network, seeds in manager.arena.validations if network != mine))
    assert own & others
    assert len(own - others) == manager.champion.info.validation_episodes


def results(fitness, success):
    return Results(np.array(fitness, float), np.array(success, bool), np.ones(len(fitness), np.int32))


def test_a_contest_is_short_when_it_is_clear_and_long_when_it_is_close_or_near_the_top():
    noise = np.random.default_rng(0).normal(size=(2, 16))
    noise -= noise.mean(axis=1, keepdims=True)
    holder = results(noise[0], [False] * 16)
    assert challenger_wins(results(noise[1] + 5, [False] * 16), holder, 100, 1000) is True
    assert challenger_wins(results(noise[1] - 5, [False] * 16), holder, 100, 1000) is False
    assert challenger_wins(results(noise[1] + 0.1, [False] * 16), holder, 100, 1000) is None
    perfect = results(noise[0], [True] * 16)
    assert challenger_wins(results(noise[1] + 5, [True] * 16), perfect, 100, 1000) is None
    assert challenger_wins(results(noise[1] + 5, [False] + [True] * 15), perfect, 100, 1000) is False
    assert challenger_wins(results([np.nan, *noise[1, 1:] + 5], [True] * 16), perfect, 100, 1000) is False
    assert challenger_wins(perfect, perfect, 16, 16) is False


FUNCTIONS = """
import random
import neat

def answers(genome, config, points):
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return sum((network.activate(point)[0] > 0.5) == (point[0] > point[1]) for point in points) / len(points)

def draw(count, chance=random):
    return [(chance.uniform(-1, 1), chance.uniform(-1, 1)) for _ in range(count)]

def note(genomes):
    with open("calls.txt", "a") as file:
        print(len(genomes), file=file)

def noisy(genomes, config):
    note(genomes)
    points = draw(4)
    for _, genome in genomes:
        genome.fitness = answers(genome, config, points)

def steady(genomes, config):
    note(genomes)
    for _, genome in genomes:
        genome.fitness = -abs(neat.nn.FeedForwardNetwork.create(genome, config).activate([1, 1])[0] - 0.25)

def first_is_favoured(genomes, config):
    noisy(genomes, config)
    genomes[0][1].fitness += 1

def rivals(genomes, config):
    skills = [answers(genome, config, draw(60, random.Random(0))) for _, genome in genomes]
    for (_, genome), skill in zip(genomes, skills):
        genome.fitness = sum(skill > other for other in skills)
"""


def train_function(name, run, seed=1, generations=80, **settings):
    Path("functions.py").write_text(FUNCTIONS)
    Path("config.txt").write_text(neat_text(num_inputs=2, pop_size=40, elitism=1, species_elitism=1))
    choices = {"seed": seed, "generations": generations, "settings": settings, "workers": 1}
    return evolve.train(f"functions.py:{name}", run, neat_config="config.txt", **choices)


def true_accuracy(champion):
    points = np.random.default_rng(0).uniform(-1, 1, (500, 2)).tolist()
    return statistics.mean((champion.activate(point)[0] > 0.5) == (point[0] > point[1]) for point in points)


@pytest.mark.parametrize("name", ["noisy", "rivals", "first_is_favoured"])
def test_a_populations_function_does_not_keep_a_lucky_first_champion(name):
    runs = [train_function(name, f"run{seed}", seed) for seed in range(3)]
    late = statistics.mean(true_accuracy(run.champion(number)) for run in runs for number in range(70, 80))
    assert statistics.mean(true_accuracy(run.champion()) for run in runs) > late - 0.05
    assert all(run.champion().info.generation > 0 for run in runs)


def test_a_populations_function_gets_its_episodes_whole_fields_and_resumes_exactly():
    run = train_function("noisy", "a", generations=60, episodes=4)
    calls = Path("calls.txt").read_text().split()
    assert len(run.champion().info.scores) == 4
    assert set(calls) == {"40"}
    assert 240 < len(calls) < 1.4 * 240
    train_function("noisy", "b", generations=23, episodes=4)
    assert outcome(evolve.resume("b", generations=60)) == outcome(run)


def test_a_function_with_no_noise_keeps_its_very_best_genome_for_few_extra_calls():
    run = train_function("steady", "a")
    assert run.champion().info.validation == max(row.best for row in run.history())
    assert len(Path("calls.txt").read_text().split()) <= 88


def test_a_mistaken_edit_keeps_the_champion_and_undoing_it_brings_it_back(caplog):
    good = (FIXTURES.parents[1] / "examples" / "dodge_env.py").read_text()
    Path("game.py").write_text(good)
    small = {"population": 30, "episodes": 2, "validation_episodes": 8, "options.max_ticks": 300}
    run = evolve.train("game.py", "a", seed=1, generations=12, settings=small, workers=1)
    champion = run.champion()
    generation = champion.info.generation
    Path("game.py").write_text(
        good + "\nplain = DodgeEnv.step\n"
        "DodgeEnv.step = lambda self, action: (lambda r: (r[0], -r[1], *r[2:4], {}))(plain(self, action))\n"
    )
    evolve.resume(run, generations=24, workers=1)
    assert f"--generation {generation}" in caplog.text
    assert not run.champion().network.same_as(champion.network)
    assert cli_json("status", "a")["kept_champions"] == [generation]
    cli("export", "a", "--generation", generation, "--format", "json", "--output", "kept.json")
    assert Path("kept.json").read_text() == champion.to_json()
    Path("game.py").write_text(good)
    assert cli_json("eval", "a", "--generation", generation)["mean"] > 2 * cli_json("eval", "a")["mean"]
    assert evolve.resume(run, workers=1).champion().network.same_as(champion.network)


def test_any_kept_generation_can_be_loaded_scored_and_exported(caplog):
    run = evolve.train("pendulum", "a", seed=1, generations=600, settings={"population": 8, "options.max_ticks": 20})
    for generation in [row.generation for row in run.history() if row.new_champion] + [0, 596]:
        assert evolve.evaluate(run, generation=generation, episodes=2)["generation"] == generation
    assert "not kept" not in caplog.text
    missing = min(set(range(600)) - {generation for (generation,) in run.query("SELECT generation FROM bests")})
    assert abs(evolve.load(run, missing).info.generation - missing) == 1
    assert f"Generation {missing} was not kept" in caplog.text
    for source, generation, words in (run, 600, "no generation 600"), ("xor", 0, "needs a run"):
        with pytest.raises(evolve.InputError, match=words):
            evolve.export(source, "json", "out.json", generation=generation)


def test_a_lost_champion_that_does_not_recur_still_competes():
    strong = evolve.train("pendulum", "strong", seed=3, generations=12, settings={"population": 600})
    weak = evolve.train("pendulum", "weak", seed=3, generations=2, settings={"population": 4})
    shutil.copy(strong.champion_file, weak.champion_file)
    assert evolve.resume(weak, generations=14).champion().network.same_as(strong.champion().network)


def test_eval_says_when_it_played_one_fixed_episode(caplog):
    fixed = cli_json("eval", "double-pole", "--set", "options.max_ticks=500")
    assert (fixed["episodes"], fixed["fixed_start"]) == (1, True)
    printed = cli("eval", "double-pole", "--set", "options.max_ticks=500").stdout
    assert "one fixed start" in printed
    assert "unseen" not in printed
    assert "interval" not in printed
    varied = evolve.evaluate("double-pole", settings={"options.start": "grid", "options.max_ticks": 500})
    assert (varied["episodes"], varied["fixed_start"]) == (200, False)
    evolve.train("xor", generations=1, settings={"episodes": 8})
    assert "episodes has no effect" in caplog.text
