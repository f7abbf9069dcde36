"""Networks in and out of neat-python."""

import copy
import gzip
import json
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import neat
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from neat.export import export_network_json
from support import cli_json, neat_text, random_genome, their_network

import evolve
from evolve.interop.graph import THEIR_ACTIVATIONS
from evolve.interop.importing import Shape, read_networks
from evolve.interop.objects import from_genome, load_config
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.network.serialisation import from_json
from evolve.network.single_policy import Policy
from evolve.storage.champion import Champion, ChampionInfo
from evolve.training.recovery import read_start

CLOSE = {"rel": 1e-4, "abs": 1e-4}


def well_conditioned(genome, config, ticks):
    """Each node's value on each tick, unless one is near a pole, near overflow, or on a knife's edge."""
    traces, random = [], np.random.default_rng(0)
    for nudge in 0, 1e-6, 1e-6, 1e-6:
        moved = copy.deepcopy(genome)
        for link in moved.connections.values():
            link.weight *= 1 + nudge * random.normal()
        for node in moved.nodes.values():
            node.bias += nudge * random.normal()
        network, trace = their_network(moved, config), []
        for inputs in ticks:
            try:
                network.activate(inputs)
            except OverflowError:
                assume(False)
            values = network.values if config.genome_config.feed_forward else network.values[network.active]
            trace.append({key: value for key, value in values.items() if key >= 0})
        traces.append(trace)
    exact, *others = (np.array([list(values.values()) for values in trace]) for trace in traces)
    assume(np.abs(exact).max() < 1e6 and all(np.allclose(exact, other, rtol=1e-4, atol=1e-4) for other in others))
    return traces[0]


@settings(max_examples=300)
@given(seed=st.integers(0, 10**6), recurrent=st.booleans())
def test_every_node_and_every_format_agrees_with_neat_python(seed, recurrent):
    genome, config = random_genome(seed, recurrent)
    ticks = np.random.default_rng(seed).uniform(-1, 1, (3, 3)).astype(np.float32).tolist()
    expected = well_conditioned(genome, config, ticks)
    for key in expected[0]:  # make each node the output in turn, by swapping its key with output 0
        swap, renamed = {key: 0, 0: key}, copy.copy(genome)
        renamed.nodes = {swap.get(at, at): gene for at, gene in genome.nodes.items()}
        renamed.connections = {(swap.get(a, a), swap.get(b, b)): link for (a, b), link in genome.connections.items()}
        if (
            recurrent
            and key > 1
            and key not in neat.graphs.required_for_output([-1, -2, -3], [0, 1], genome.connections)
        ):
            continue  # neat-python computes such a node from only some of its links, and nothing reads it
        policy = Policy(from_genome(renamed, 3, 1, recurrent))
        assert [policy.activate(inputs)[0] for inputs in ticks] == pytest.approx(
            [values[key] for values in expected], **CLOSE
        )
    Champion(from_genome(genome, 3, 2, recurrent), ChampionInfo()).save(Path("ours.json"))
    for kind, name in ("json", "again.json"), ("python", "net.py"), ("neat-python", "theirs.json"):
        evolve.export("ours.json", kind, name)
    Path("their-own.json").write_text(export_network_json(their_network(genome, config)))
    Path("net.pkl").write_bytes(pickle.dumps(their_network(genome, config), seed % 6))
    players = [evolve.load("again.json").activate, runpy.run_path("net.py")["activate"]]
    players += [evolve.import_champion(name).activate for name in ("theirs.json", "their-own.json", "net.pkl")]
    players.append(their_network(*evolve.load("ours.json").to_neat()).activate)
    for inputs, values in zip(ticks, expected, strict=True):
        for activate in players:
            assert activate(inputs) == pytest.approx([values[0], values[1]], **CLOSE)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_scaling_goes_with_every_export(activation):
    random = np.random.default_rng(ACTIVATIONS.index(activation))
    node = {"activation": activation, "bias": 0.3, "response": 0.7, "edges": [[0, 0.9], [1, -0.6]]}
    scaling = [[2, 0.5, -1e30, 1e30], [0.1, 0, -1e30, 1e30], *([[3, 1, -2, 2.5], [1, 0, 0.2, 1e30]] * 4)[:7]]
    network = from_json(
        {"inputs": 2, "scaling": scaling, "nodes": [node | {"aggregation": name} for name in AGGREGATIONS]}
    )
    champion = Champion(network, ChampionInfo(names=['"""\nraise SystemExit #{x}', "b", *"cdefghi"]))
    champion.save(Path("a.json"))
    evolve.export("a.json", "python", "net.py")
    script, theirs = runpy.run_path("net.py"), their_network(*champion.to_neat())
    assert script["INPUTS"][0] == champion.info.names[0]
    for inputs in random.uniform(-2, 2, (30, 2)).tolist():
        assert script["activate"](inputs) == pytest.approx(champion.activate(inputs), **CLOSE)
        assert theirs.activate(inputs) == pytest.approx(champion.activate(inputs), **CLOSE)


def test_the_python_export_needs_only_the_standard_library_and_remembers():
    run = evolve.train("double-pole-blind", algorithm="mutation", generations=2, settings={"population": 10})
    evolve.export(run, "python", "net.py")
    code = "from net import *; x = .1, .2, .3; a = activate(x), activate(x); reset(); print([*a, activate(x)])"
    printed = json.loads(subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, check=True).stdout)
    champion = evolve.load(run)
    first, second = champion.activate([0.1, 0.2, 0.3]), champion.activate([0.1, 0.2, 0.3])
    assert np.ravel(printed) == pytest.approx([*first, *second, *first], **CLOSE)
    with pytest.raises(evolve.InputError, match="Export it as python"):
        evolve.export(run, "neat-python", "a.json")


class OwnReporter(neat.reporting.BaseReporter):
    pass


def test_a_checkpoint_starts_a_run_with_its_whole_population():
    Path("config").write_text(neat_text(num_inputs=2, pop_size=25, elitism=2))
    population = neat.Population(config := load_config(Path("config").read_text()), seed=1)
    for reporter in OwnReporter(), neat.Checkpointer(4), neat.StatisticsReporter():
        population.add_reporter(reporter)
    winner = population.run(evolve.Evaluator("xor"), 4)
    assert b"OwnReporter" in gzip.decompress(Path("neat-checkpoint-4").read_bytes())
    run = evolve.train("xor", neat_config="config", start="neat-checkpoint-4", generations=1)
    evolve.Evaluator("xor")(population.population.items(), config)
    theirs = [genome.fitness for genome in population.population.values()]
    assert read_start(run).size == 25
    assert (run.history()[0].best, run.history()[0].mean) == pytest.approx((max(theirs), np.mean(theirs)))
    Path("winner.pkl").write_bytes(pickle.dumps(winner))
    cli_json("import", "winner.pkl", "--game", "xor", "--output", "winner.json")
    assert evolve.evaluate("winner.json", episodes=1)["mean"] == winner.fitness
    outputs = [their_network(winner, config).activate(case)[0] for case in ([0, 0], [0, 1], [1, 0], [1, 1])]
    assert winner.fitness == pytest.approx((4 - np.abs(np.subtract(outputs, [0, 1, 1, 0])).sum()) ** 2, rel=1e-5)


@pytest.mark.parametrize(
    "data",
    [
        b"cos\nmkdir\n(S'ran'\ntR.",
        b'cbuiltins\neval\n(S\'open("ran", "w")\'\ntR.',
        b"(S'ran'\nios\nmkdir\n.",
        b"ccopy_reg\n_reconstructor\n(cos\nmkdir\ntR.",
        b"cplanted\nanything\n.",
        b"\x80\x04Nr\xff\xff\xff\x7f.",
        b"\x80\x05\x96\xff\xff\xff\xff\xff\x00\x00\x00.",
        b"",
        b"{broken",
        gzip.compress(b"x" * 100, mtime=0)[:-9],
    ],
)
def test_a_hostile_or_broken_file_does_nothing(data, monkeypatch):
    Path("planted.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(".")
    Path("file").write_bytes(data)
    with pytest.raises(evolve.InputError, match="Cannot import file"):
        read_networks(Path("file"), Shape(1, 1, False))
    assert not Path("ran").exists()


def test_imports_that_cannot_work_say_why():
    genome, config = random_genome(3, False, ["relu"])
    Path("bare.pkl").write_bytes(pickle.dumps(genome))
    with pytest.raises(evolve.InputError, match="--neat-config or --game"):
        evolve.import_champion("bare.pkl")
    genome.nodes[0].activation = "my_own"
    Path("custom.pkl").write_bytes(pickle.dumps((config, {1: genome})))
    with pytest.raises(evolve.InputError, match="custom function 'my_own'"):
        evolve.import_champion("custom.pkl")
    assert len(THEIR_ACTIVATIONS) == 18
