"""neat-python configs, and users' own fitness functions."""

import shutil
from pathlib import Path

import neat
import numpy as np
import pytest
from support import FIXTURES, cli, cli_json, generations, neat_text, outcome, prepare, start, wait_for

import evolve
from evolve.algorithms.base import Evaluations
from evolve.config.neat_config import read_neat_config
from evolve.interop.objects import load_config

CLEAN = neat_text(num_inputs=2, initial_connection="partial_direct 0.1", feed_forward=False)


def read(text, encoding="utf-8"):
    Path("config").write_bytes(text.encode(encoding))
    return read_neat_config("config")


def breeder(text):
    read(text)
    plan, _ = prepare("xor", neat_config="config", seed=1)
    algorithm = plan.algorithm(plan.first_scaling())
    algorithm.begin(None)
    return algorithm


@pytest.mark.parametrize(
    "messy",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" = ", "\t=\t").replace("\n", "  # a comment, 100%\n\t"),
        CLEAN.replace("False", "0").replace("True", "true").replace("0.1\n", ".1\n"),
        CLEAN.replace("DefaultGenome", "LanderGenome").replace("DefaultStagnation", "Mine"),
        CLEAN.replace("no_fitness_termination = False\n", "").replace("single_structural_mutation = False\n", ""),
        CLEAN + "[Mine]\ncolour = red\nseed = 4\n",
    ],
)
def test_real_files_read_the_same_as_a_clean_one(messy):
    assert read(messy).settings == read(CLEAN).settings
    assert read(messy).settings["neat"]["single_change"] is False


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("conn_add_prob", "con_add_prob", r"line \d+: there is no key con_add_prob. Did you mean conn_add_prob"),
        ("pop_size = 150", "pop_size = lots", "line 2: pop_size must be a whole number"),
        ("pop_size = 150", "pop_size = 0", "line 2: pop_size"),
        ("threshold = 3.0", "threshold = 3,0", "compatibility_threshold must be a number"),
        ("num_inputs = 2\n", "", "num_inputs is missing"),
        ("options = sigmoid", "options = sigmoid my_sinc", "'my_sinc' is a custom function"),
        ("partial_direct 0.1", "partial_direct", "needs a fraction"),
        ("[DefaultGenome]", "[IZGenome]", "spiking"),
        ("[DefaultGenome]", "[phenotype]", "before neat-python 0.92"),
        ("[NEAT]", "", "not in the layout"),
    ],
)
def test_faults_are_named(old, new, words):
    with pytest.raises(evolve.InputError, match=words):
        read(CLEAN.replace(old, new))


def test_what_cannot_be_honoured_is_reported():
    notes = " ".join(read(neat_text(reset_on_extinction=False, fitness_criterion="min") + "my_key = 3\n").notes)
    assert all(words in notes for words in ("reset_on_extinction", "worst genome", "my_key"))
    assert cli_json("check", "config") == {
        "inputs": 1,
        "outputs": 1,
        "population": 150,
        "recurrent": False,
        "notes": read_neat_config("config").notes,
    }
    with pytest.raises(evolve.InputError, match=r"num_inputs = 1 and num_outputs = 1, but .* xor has 2 inputs"):
        prepare("xor", neat_config="config")


@pytest.mark.parametrize("feed_forward", [True, False])
@pytest.mark.parametrize("hidden", [0, 3])
@pytest.mark.parametrize(
    "start_form",
    [
        "unconnected",
        "fs_neat",
        "fs_neat_nohidden",
        "fs_neat_hidden",
        "full",
        "full_nodirect",
        "full_direct",
        "partial 0.4",
        "partial_nodirect 0.4",
        "partial_direct 0.4",
    ],
)
def test_every_initial_connection_makes_neat_pythons_links(start_form, hidden, feed_forward):
    text = neat_text(num_inputs=2, num_hidden=hidden, initial_connection=start_form, feed_forward=feed_forward)
    theirs, ours = neat.Population(load_config(text), seed=0).population.values(), breeder(text).search.genomes
    assert {len(genome.connections) for genome in theirs} == set(ours.spans["links"])
    their_kinds = {(min(a, 1), min(b, 1), a == b) for genome in theirs for a, b in genome.connections}
    pairs = [(key & 0x7FFFFFFF, key >> 32) for key in ours.links["key"].tolist()]
    assert their_kinds == {(-1 - a if a < 2 else min(a - 2, 1), min(b - 2, 1), a == b) for a, b in pairs}


def test_attribute_rates_and_limits_act_as_they_do_in_neat_python():
    keys = {
        "num_inputs": 2,
        "pop_size": 6000,
        "weight_init_type": "uniform",
        "weight_init_mean": 1,
        "weight_max_value": 2,
    }
    keys |= {
        "weight_mutate_rate": 0.3,
        "weight_mutate_power": 2,
        "weight_replace_rate": 0.2,
        "enabled_mutate_rate": 0.2,
    }
    keys |= {"enabled_rate_to_false_add": 0.2, "activation_default": "tanh", "activation_options": "relu abs"}
    keys |= {
        "activation_mutate_rate": 0.4,
        "survival_threshold": 1,
        "compatibility_threshold": 99,
        "conn_delete_prob": 0.3,
    }
    algorithm = breeder(text := neat_text(**keys))
    algorithm.tell(Evaluations(np.zeros(6000)))
    algorithm.restore(algorithm.state())  # this closes the gaps between genomes
    population = neat.Population(
        load_config(text.replace("activation_options = relu", "activation_options = tanh relu")), seed=0
    )
    population.config.genome_config.activation_options = ["relu", "abs"]
    population.run(lambda genomes, config: [setattr(genome, "fitness", 0) for _, genome in genomes], 1)
    links = [link for genome in population.population.values() for link in genome.connections.values()]
    nodes = [node for genome in population.population.values() for node in genome.nodes.values()]
    ours, weights = algorithm.search.genomes, [link.weight for link in links]
    assert (len(ours.links), len(ours.nodes)) == pytest.approx((len(links), len(nodes)), rel=0.03)
    assert np.percentile(ours.links["weight"], [5, 25, 50, 75, 100]) == pytest.approx(
        np.percentile(weights, [5, 25, 50, 75, 100]), abs=0.12
    )
    assert ours.links["enabled"].mean() == pytest.approx(np.mean([link.enabled for link in links]), abs=0.02)
    assert (ours.nodes["activation"] == 1).mean() == pytest.approx(
        np.mean([node.activation == "tanh" for node in nodes]), abs=0.03
    )


@pytest.mark.parametrize(
    ("game", "inputs", "outputs", "options"),
    [
        ("flappy", 3, 1, {}),
        ("racing", 5, 4, {}),
        ("survive-line", 3, 3, {"vision": "point"}),
        ("survive-line", 3, 3, {"vision": "vote"}),
        ("cartpole", 4, 1, {}),
    ],
)
def test_tutorial_configs_train_our_games_unchanged(game, inputs, outputs, options):
    keys = {"num_inputs": inputs, "num_outputs": outputs, "pop_size": 40, "elitism": 2, "species_elitism": 2}
    Path("config.txt").write_text(neat_text(**keys, activation_default="tanh", activation_options="tanh"))
    settings = {"options": options, "validation_episodes": 8}
    rows = evolve.train(game, neat_config="config.txt", seed=1, generations=25, settings=settings).history()
    assert rows[-1].population == 40
    assert max(row.mean for row in rows[15:]) > 1.5 * rows[0].mean


def test_a_threshold_that_is_met_at_once_is_pointed_out(caplog):
    Path("config").write_text(neat_text(num_inputs=2, fitness_threshold=0.9, pop_size=2))
    assert evolve.train("xor", neat_config="config", seed=1).summary()["stop_reason"] == "fitness"
    assert "first generation already meets" in caplog.text


@pytest.fixture
def script():
    shutil.copy(FIXTURES / "tutorial_script.py", "my.py")
    Path("config.txt").write_text(neat_text(num_inputs=2, pop_size=20, elitism=1))


def test_a_tutorial_script_trains_is_killed_resumes_plots_and_plays_with_no_edit(script):
    arguments = "my.py:eval_genomes", "--neat-config", "config.txt", "--seed", 1, "--set", "snapshot_seconds=0.1"
    trainer = start("train", *arguments, "--run", "a")
    wait_for(lambda: generations("a") > 5)
    trainer.kill()
    trainer.wait()
    total = generations("a") + 5
    assert cli_json("resume", "a", "--generations", total)["champion"]["fitness"] > 10
    assert outcome("a") == outcome(
        evolve.train("my.py:eval_genomes", neat_config="config.txt", seed=1, generations=total)
    )
    cli("plot", "a", "--output", "a.png")
    assert "playing FeedForwardNetwork 1" in cli("watch", "a").stdout


def test_a_function_of_one_genome_and_one_that_forgets(script):
    run = evolve.train("my.py:eval_genome", neat_config="config.txt", seed=1, generations=15)
    assert evolve.load(run).activate([1, 1])[0] == pytest.approx(0.25, abs=0.05)
    with pytest.raises(evolve.EvolveError, match="fitness of 19 of 20 genomes unset"):
        evolve.train("my.py:forgetful", neat_config="config.txt")
    with pytest.raises(evolve.InputError, match="needs --neat-config"):
        evolve.train("my.py:eval_genome")
