"""Reading neat-python's JSON networks, pickled genomes and networks, and checkpoints."""

import gzip
import json
import math
import reprlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from evolve.errors import InputError, log
from evolve.interop.graph import Graph, Node, to_networks
from evolve.interop.objects import from_genome
from evolve.interop.orphans import as_computed
from evolve.interop.unpickle import Inert, unpickle
from evolve.interop.versions import Version, version_of_config, versions_of_genome
from evolve.network.networks import Networks
from evolve.network.serialisation import to_bytes
from evolve.settings import MAX_INPUTS, MAX_NODES

MAX_IMPORT_BYTES = 256 * 2**20
MAX_EXPANSION = 100  # of a gzip file. A real checkpoint expands about 3 to 10 times
MAX_JSON_VALUES = 6_000_000
MAX_GENES = 2_000_000  # in all of a file's networks, with each one's inputs counted too
MAX_GENOMES = 100_000
GZIP = b"\x1f\x8b"

Ranker = Callable[[list[Networks]], list[Networks]]
"""Sorts networks by playing a game, the best first."""


class Shape(NamedTuple):
    """What a bare genome does not say of itself. `recurrent` is None if only a game is known."""

    inputs: int
    outputs: int
    recurrent: bool | None


class _Contents(NamedTuple):
    networks: list[Networks]
    fitness: list[float]
    """Each network's stored fitness, signed so that more is better. NaN where there is none."""


def read_networks(
    path: Path, shape: Shape | None, version: Version | None = None, criterion: str = "max", rank: Ranker | None = None
) -> list[Networks]:
    """Every network in a file, the fittest first.

    `shape` and `criterion` (a config's `fitness_criterion`) are used if the file holds no config of its own. `version`
    overrides what the file suggests about the neat-python that made it. `rank` is used if any genome has no fitness.
    """
    try:
        data = _read(path)
        is_json = data[:200].decode(json.detect_encoding(data), "replace").lstrip().startswith("{")
        if is_json:
            return [_from_json(data)]
        contents = _from_pickle(unpickle(data), shape, version, criterion)
    except ValidationError as error:
        cause = f"one of its values is not valid ({error.errors()[0]['msg']})"
    except (InputError, OSError, EOFError, zlib.error, json.JSONDecodeError) as error:
        cause = str(error).rstrip(".")
    except RecursionError:
        cause = "its values are nested far more deeply than a network's"
    except KeyError as error:
        cause = f"it is not laid out as neat-python writes it (there is no {reprlib.repr(error.args[0])})"
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it is not laid out as neat-python writes it ({type(error).__name__}: {error!s:.200})"
    else:
        return _fittest_first(contents, path, rank)
    raise InputError(f"Cannot import {path}: {cause}.")


def _read(path: Path) -> bytes:
    """The contents of a file, unzipped if need be, within the limits on size."""
    with path.open("rb") as file:
        zipped = file.read(2) == GZIP
    size = path.stat().st_size
    limit = min(MAX_IMPORT_BYTES, max(2**20, MAX_EXPANSION * size if zipped else size))
    with gzip.open(path) if zipped else path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > MAX_IMPORT_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_IMPORT_BYTES // 2**20} MB")
    if len(data) > limit:
        raise InputError(f"it expands to more than the limit of {MAX_EXPANSION} times its size")
    return data


def _fittest_first(contents: _Contents, path: Path, rank: Ranker | None) -> list[Networks]:
    networks = contents.networks
    fitness = contents.fitness
    unscored = sum(map(math.isnan, fitness))
    if unscored and len(networks) > 1:
        lack = f"{unscored} of the {len(networks)} genomes in {path} have no fitness"
        if rank is not None:
            log.warning("%s, so all are scored on the game.", lack)
            return rank(networks)
        if unscored == len(networks):
            raise InputError(f"{lack}, so the fittest is not known. Add --game, and they will be scored on it.")
        log.warning("%s, so this is the fittest of the rest. With --game, all would be scored.", lack)
    order = sorted(range(len(networks)), key=lambda index: (math.isnan(fitness[index]), -fitness[index]))
    return [networks[index] for index in order]


def _check_size(inputs: int, outputs: int, genes: int, networks: int = 1) -> None:
    """Refuse networks that are too large, before anything is built for them."""
    if not (1 <= inputs <= MAX_INPUTS and 1 <= outputs <= MAX_NODES):
        raise InputError(f"a network must have 1 to {MAX_INPUTS:,} inputs and 1 to {MAX_NODES:,} outputs")
    if networks > MAX_GENOMES:
        raise InputError(f"it holds more than the limit of {MAX_GENOMES:,} genomes")
    if genes + networks * inputs > MAX_GENES:
        raise InputError(f"it holds more than the limit of {MAX_GENES:,} genes and inputs")


def _from_listed_nodes(inputs: list[int], outputs: list[int], nodes: dict[int, Node], recurrent: bool) -> Networks:
    """A network that lists its own inputs and outputs, in which every listed node is computed."""
    keys = {key: -1 - place for place, key in enumerate(inputs)}
    keys |= {key: place for place, key in enumerate(dict.fromkeys([*outputs, *nodes]))}
    for node in nodes.values():
        for source in node.links:
            keys.setdefault(source, len(keys))
    renamed = {
        keys[key]: node._replace(links={keys[source]: weight for source, weight in node.links.items()})
        for key, node in nodes.items()
    }
    graph = Graph(len(inputs), len(outputs), renamed, recurrent)
    return to_networks(as_computed(graph, Version.V1_1))


def _from_json(text: bytes) -> Networks:
    if sum(map(text.count, b",[{")) > MAX_JSON_VALUES:
        raise InputError(f"it holds more than the limit of {MAX_JSON_VALUES:,} values")
    data = json.loads(text)
    if data["network_type"] not in ("feedforward", "recurrent"):
        raise InputError(
            f"it is a {data['network_type']!s:.60} network, and only feedforward and recurrent ones are supported"
        )
    inputs = data["topology"]["input_keys"]
    outputs = data["topology"]["output_keys"]
    _check_size(len(inputs), len(outputs), len(data["nodes"]) + len(data["connections"]))
    input_keys = set(inputs)
    nodes = {
        node["id"]: Node(
            activation=_json_name(node["activation"]),
            aggregation=_json_name(node["aggregation"]),
            bias=node["bias"],
            response=node["response"],
            links={},
        )
        for node in data["nodes"]
        if node["id"] not in input_keys
    }
    for link in data["connections"]:
        if link.get("enabled", True):
            nodes[link["to"]].links[link["from"]] = link["weight"]
    return _from_listed_nodes(inputs, outputs, nodes, data["network_type"] == "recurrent")


def _json_name(function: dict[str, Any]) -> str:
    return f"{function['name']} (custom)" if function["custom"] else str(function["name"])


def _function_name(function: type[Inert], ending: str) -> str:
    """The name that a config gives to one of neat-python's own functions, or the full name of any other."""
    is_builtin_aggregation = function.home in ("builtins", "__builtin__") and ending == "_aggregation"
    if function.home.startswith("neat.") or is_builtin_aggregation:
        return function.kind.removesuffix(ending)
    return f"{function.home:.60}.{function.kind:.60}"


def _from_pickle(loaded: Any, shape: Shape | None, version: Version | None, criterion: str) -> _Contents:
    if isinstance(loaded, Inert) and loaded.kind in ("FeedForwardNetwork", "RecurrentNetwork"):
        return _Contents([_from_network(loaded)], [math.nan])
    objects = _objects_in(loaded)
    genomes = [one for one in objects if hasattr(one, "connections")]
    if not genomes:
        kind = loaded.kind if isinstance(loaded, Inert) else type(loaded).__name__
        raise InputError(f"it holds a {kind:.60} with no genome, not a genome, a network or a checkpoint")
    config = next((one for one in objects if hasattr(one, "genome_config")), None)
    if config is not None:
        theirs = config.genome_config
        shape = Shape(theirs.num_inputs, theirs.num_outputs, not theirs.feed_forward)
        version = version or version_of_config(config)
        criterion = config.fitness_criterion
    if shape is None:
        raise InputError("a genome does not say how many inputs and outputs it has. Add --neat-config or --game")
    genes = sum(len(genome.nodes) + len(genome.connections) for genome in genomes)
    _check_size(shape.inputs, shape.outputs, genes, len(genomes))
    if shape.recurrent is None:
        log.warning(
            "A genome does not say whether it is recurrent. Taking it as feed-forward; --neat-config would say."
        )
    versions = [version] if version else _common_versions(genomes)
    networks = [_from_genome(genome, shape, versions) for genome in genomes]
    fitness = [math.nan if genome.fitness is None else float(genome.fitness) for genome in genomes]
    if criterion == "min" and Version.V2_1 in versions and len(genomes) > 1:
        if len(versions) > 1:
            raise InputError(
                "fitness_criterion = min makes the lowest fitness the best in neat-python 2.1, but not in 2.0, and "
                "the file does not say which made it. Add --neat-version 2.0 or --neat-version 2.1"
            )
        fitness = [-value for value in fitness]
    return _Contents(networks, fitness)


def _objects_in(loaded: Any) -> list[Inert]:
    """The distinct objects within two levels of tuples, lists and dicts, as a checkpoint's genomes are."""
    found = {id(loaded): loaded}
    for _ in range(2):
        for container in list(found.values()):
            if isinstance(container, tuple | list | dict):
                members = container.values() if isinstance(container, dict) else container
                found.update((id(member), member) for member in members)
    return [one for one in found.values() if isinstance(one, Inert)]


def _common_versions(genomes: list[Any]) -> list[Version]:
    """The versions that can have made all of the genomes."""
    each = [versions_of_genome(genome) for genome in genomes]
    common = [version for version in Version if all(version in possible for possible in each)]
    return common or list(Version)


def _from_network(loaded: Any) -> Networks:
    links_and_nodes = sum(len(links) + 1 for *_, links in loaded.node_evals)
    _check_size(len(loaded.input_nodes), len(loaded.output_nodes), links_and_nodes)
    nodes = {
        key: Node(
            activation=_function_name(activation, "_activation"),
            aggregation=_function_name(aggregation, "_aggregation"),
            bias=bias,
            response=response,
            links=dict(links),
        )
        for key, activation, aggregation, bias, response, links in loaded.node_evals
    }
    return _from_listed_nodes(loaded.input_nodes, loaded.output_nodes, nodes, loaded.kind == "RecurrentNetwork")


def _from_genome(genome: Any, shape: Shape, versions: list[Version]) -> Networks:
    """The network that a genome is in all of `versions`. If they disagree, the user must say which is meant."""
    if genome.kind == "IZGenome":
        raise InputError("it is a spiking genome, which is not supported")
    missing = set(range(shape.outputs)) - set(genome.nodes)
    if missing:
        raise InputError(f"{shape.outputs} outputs are needed, and its genome has no output {min(missing)}")
    networks = [
        from_genome(genome, shape.inputs, shape.outputs, bool(shape.recurrent), version=one) for one in versions
    ]
    if len({to_bytes(network) for network in networks}) > 1:
        choices = " or ".join(f"--neat-version {version.value}" for version in versions)
        raise InputError(
            "its genome has a node that the inputs do not reach, which each version of neat-python treats in its own "
            f"way, and the file does not say which made it. Add {choices}"
        )
    return networks[0]
