"""What many tests need: the real command, comparable runs, and random neat-python genomes."""

import ctypes
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import neat

import evolve
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.backends.hardware import Hardware
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.champions.loading import open_game
from evolve.interop.graph import THEIR_ACTIVATIONS
from evolve.interop.ini_keys import default_sections, ini_text
from evolve.interop.objects import load_config
from evolve.network.kinds import AGGREGATIONS
from evolve.search.trainer import train_study
from evolve.targets.target import resolve_target
from evolve.training import creation
from evolve.training.trainer import NO_CHANGE

ROOT = Path(__file__).parents[1]
FIXTURES = Path(__file__).parent / "fixtures"
ODD = str(FIXTURES / "odd_game.py")
COMMAND = [sys.executable, "-m", "evolve"]


def cli(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def start(*arguments, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **quiet | options)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
    return result


def as_an_ordinary_user():
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1)  # drop CAP_DAC_OVERRIDE


def generations(folder):
    run = evolve.Run(folder)
    return run.recorded_summary()["generations"] if run.exists() else 0


def outcome(folder):
    """Everything about a run that must repeat exactly."""
    run = evolve.Run(folder)
    tables = [run.query(f"SELECT * FROM {table} ORDER BY 1") for table in ("bests", "species")]
    return [row._replace(seconds=0) for row in run.history()], tables, run.champion_file.read_text()


def plan_of(target, workers=2, **settings):
    return resolve_target(target).plan(settings, ExecutionContext(Threads(workers)))


def create(target, run=None, **choices):
    """A new run's folder, with nothing trained."""
    return creation.create(creation.RunRequest(target, **choices), run)


def prepare(target, **choices):
    """A new run's checked plan and starting networks, with no folder."""
    return creation.plan_run(creation.RunRequest(target, **choices))


def resume_study(study, progress=None, **changes):
    return train_study(study, NO_CHANGE | changes, Hardware(), progress)


def stepper_of(name, seed=0, **options):
    arena = open_game(name, {"options": options})
    return EpisodeStepper(arena.compiled(), arena.game, seed)


def neat_text(**keys):
    """A complete neat-python config with some keys changed."""
    sections = default_sections()
    sections["NEAT"]["fitness_threshold"] = 1e9
    sections["DefaultGenome"] |= {"initial_connection": "full", "activation_default": "sigmoid"}
    for key, value in keys.items():
        next(section for section in sections.values() if key in section)[key] = value
    return ini_text(sections)


def random_genome(seed, recurrent, activations=tuple(THEIR_ACTIVATIONS), aggregations=AGGREGATIONS):
    """A genome that neat-python itself has mutated, with disabled links and orphan nodes, and its config."""
    random.seed(seed)
    keys = {"num_inputs": 3, "num_outputs": 2, "num_hidden": 2, "feed_forward": not recurrent, "pop_size": 2}
    keys |= {"initial_connection": "partial_direct 0.6", "conn_add_prob": 0.9, "conn_delete_prob": 0.15}
    keys |= {"node_add_prob": 0.3, "node_delete_prob": 0.05, "enabled_mutate_rate": 0.05, "response_init_stdev": 0.3}
    keys |= {"activation_default": "random", "activation_options": " ".join(activations), "weight_mutate_rate": 0.1}
    config = load_config(neat_text(**keys, aggregation_options=" ".join(aggregations), bias_mutate_rate=0.1))
    genome = next(iter(neat.Population(config).population.values()))
    for _ in range(seed % 25):
        genome.mutate(config.genome_config)
    return genome, config


def their_network(genome, config):
    kind = neat.nn.FeedForwardNetwork if config.genome_config.feed_forward else neat.nn.RecurrentNetwork
    return kind.create(genome, config)
