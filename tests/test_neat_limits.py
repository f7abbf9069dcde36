"""neat-python files that are deep, huge or self-multiplying are refused at a stated limit."""

import gzip
import json
import pickle
import random
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pytest
from neat.export import export_network_json
from support import neat_text, random_genome, their_network

import evolve
from evolve.config.neat_config import read_neat_config
from evolve.interop import pickle_limits
from evolve.interop.importing import Shape, read_networks

MEMORY = 100 * 2**20


def doubled(kind, times):
    """A value that takes little room, but has 2 ** times leaves."""
    value = kind([1])
    for _ in range(times):
        value = kind([value, value])
    return value


def genome_with(**node_attributes):
    genome, _ = random_genome(0, False)
    vars(genome.nodes[0]).update(node_attributes)
    return pickle.dumps(genome)


def checkpoint_with(**config_attributes):
    genome, config = random_genome(0, False)
    vars(config.genome_config).update(config_attributes)
    return pickle.dumps((config, {1: genome}))


def genomes_that_share_genes():
    genome, _ = random_genome(0, False)
    nodes = dict.fromkeys(range(5_000), genome.nodes[0])
    return pickle.dumps([SimpleNamespace(nodes=nodes, connections={}, fitness=1.0) for _ in range(5_000)])


def objects_that_share_a_state():
    state = pickle.dumps({f"a{number}": 0 for number in range(5_000)}, 2)[:-1]
    return state + b"cm\nC\nr" + (5_001).to_bytes(4, "little") + b"(" + b"j\x89\x13\x00\x00)\x81h\x00b" * 5_000 + b"l."


def json_with(change):
    data = json.loads(export_network_json(their_network(*random_genome(0, False))))
    change(data)
    return json.dumps(data).encode()


FILES = {
    "deep tuple": (lambda: b"\x80\x04}N" + b"\x85" * 1_000_000 + b"Ns.", "limit of 10,000"),
    "deep tuple, rebuilt": (lambda: b"\x80\x04}N" + (b"\x85" * 5_000 + b"Nb") * 200 + b"Ns.", "limit of 10,000"),
    "doubled tuple": (lambda: pickle.dumps(doubled(tuple, 80)), "limit of 10,000"),
    "repeated tuple": (lambda: pickle.dumps([tuple(range(9_000))] * 9_000), "limit of 20,000,000 values"),
    "many classes": (lambda: b"ca\nb\n" * 20_000 + b".", "limit of 10,000 class names"),
    "deep list": (lambda: b"]" * 20_000 + b"a" * 19_999 + b".", "no genome"),
    "doubled list as a name": (lambda: genome_with(activation="relu", aggregation=doubled(list, 80)), "of type list"),
    "huge bias": (lambda: genome_with(bias=10**400), "bad LONG"),
    "huge num_inputs": (lambda: checkpoint_with(num_inputs=10**10), "1 to 20,000 inputs"),
    "huge num_outputs": (lambda: checkpoint_with(num_outputs=10**10), "1 to 2,048 outputs"),
    "shared genes": (genomes_that_share_genes, "limit of 2,000,000 genes"),
    "shared state": (objects_that_share_a_state, "no genome"),
    "gzip bomb": (lambda: gzip.compress(b"N" * 20_000_000), "limit of 100 times"),
    "deep json": (lambda: b'{"a":' * 200_000, "nested"),
    "wide json": (lambda: b'{"a":[' + b"[]," * 4_000_000, "limit of 6,000,000 values"),
    "json inputs": (lambda: json_with(lambda data: data["topology"].update(input_keys=[0] * 30_000)), "20,000 inputs"),
    "json flag": (
        lambda: json_with(lambda data: [node["activation"].update(custom=10**11) for node in data["nodes"]]),
        "custom",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_hostile_shape_is_refused_in_little_memory(name):
    make, words = FILES[name]
    Path("file").write_bytes(make())
    tracemalloc.start()
    try:
        with pytest.raises(evolve.InputError, match=words):
            read_networks(Path("file"), Shape(3, 2, False))
        assert tracemalloc.get_traced_memory()[1] < MEMORY
    finally:
        tracemalloc.stop()


def test_too_many_objects_are_refused(monkeypatch):
    monkeypatch.setattr(pickle_limits, "MAX_OBJECTS", 100)
    Path("file").write_bytes(pickle.dumps([set() for _ in range(101)]))
    with pytest.raises(evolve.InputError, match="limit of 100 objects"):
        read_networks(Path("file"), None)


def test_a_corrupted_pickle_is_imported_or_refused():
    generator = random.Random(0)
    outcomes = set()
    for protocol in range(6):
        original = pickle.dumps(random_genome(protocol, False)[0], protocol)
        for _ in range(100):
            data = bytearray(original)
            data[generator.randrange(len(data))] = generator.randrange(256)
            Path("file").write_bytes(data)
            try:
                outcomes.add(read_networks(Path("file"), Shape(3, 2, False))[0].outputs)
            except evolve.InputError:
                outcomes.add("refused")
    assert outcomes == {2, "refused"}


CONFIGS = {
    "inputs": (neat_text(num_inputs=10**10), "num_inputs: .* at most 20,000"),
    "outputs": (neat_text(num_outputs=10**10), "num_outputs: .* at most 2,048"),
    "hidden": (neat_text(num_hidden=10**10), "num_hidden: .*2048"),
    "digits": (neat_text(pop_size="9" * 5_000), "pop_size must be a whole number"),
    "many keys": (neat_text() + "".join(f"key{number} = 1\n" for number in range(5_000)), "limit of 1,000 lines"),
    "long line": (neat_text() + "a" + " " * 100_000 + "b\n", "20,000 characters"),
    "long file": (neat_text() + "\n" * 2_000_000, "limit of 1,000,000 characters"),
}


@pytest.mark.parametrize("name", CONFIGS)
def test_a_hostile_config_is_refused(name):
    text, words = CONFIGS[name]
    Path("config").write_text(text)
    with pytest.raises(evolve.InputError, match=words):
        read_neat_config("config")
