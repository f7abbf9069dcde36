"""neat-python's JSON networks, pickled genomes and networks, and checkpoints."""

import gzip
import json
import math
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from evolve.errors import InputError, log
from evolve.exchange.graph import Graph, Node, evaluated, to_networks
from evolve.exchange.live import from_genome
from evolve.exchange.unpickle import Inert, unpickle
from evolve.network.form import Networks

MAX_IMPORT_BYTES = 256 * 2**20
GZIP = b"\x1f\x8b"


class Shape(NamedTuple):
    """What a bare genome does not say of itself. `recurrent` is None if only a game is known."""

    inputs: int
    outputs: int
    recurrent: bool | None


def read_networks(path: Path, shape: Shape | None) -> list[Networks]:
    """Every network in a file, the fittest first."""
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == GZIP
        with gzip.open(path) if zipped else path.open("rb") as file:
            data = file.read(MAX_IMPORT_BYTES + 1)
        if len(data) > MAX_IMPORT_BYTES:
            raise InputError(f"it holds more than the limit of {MAX_IMPORT_BYTES // 2**20} MB")
        is_json = data[:200].decode(json.detect_encoding(data), "replace").lstrip().startswith("{")
        return [_from_json(json.loads(data))] if is_json else _from_pickle(unpickle(data), shape)
    except ValidationError as error:
        cause = f"one of its values is not valid ({error.errors()[0]['msg']})"
    except (InputError, OSError, EOFError, zlib.error, json.JSONDecodeError) as error:
        cause = str(error).rstrip(".")
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"it is not laid out as neat-python writes it ({type(error).__name__}: {error})"
    raise InputError(f"Cannot import {path}: {cause}.")


def _numbered(inputs: list[int], outputs: list[int], nodes: dict[int, Node], recurrent: bool) -> Networks:
    """A network that lists its own inputs and outputs, in which every listed node is computed."""
    keys = {key: -1 - place for place, key in enumerate(inputs)}
    keys |= {key: place for place, key in enumerate(dict.fromkeys([*outputs, *nodes]))}
    for source in (source for node in nodes.values() for source in node.links):
        keys.setdefault(source, len(keys))
    renamed = {
        keys[key]: node._replace(links={keys[source]: weight for source, weight in node.links.items()})
        for key, node in nodes.items()
    }
    return to_networks(evaluated(Graph(len(inputs), len(outputs), renamed, recurrent), orphans_run=True))


def _from_json(data: dict[str, Any]) -> Networks:
    if data["network_type"] not in ("feedforward", "recurrent"):
        raise InputError(
            f"it is a {data['network_type']} network, and only feedforward and recurrent ones are supported"
        )
    inputs, nodes = data["topology"]["input_keys"], {}
    for node in data["nodes"]:
        if node["id"] not in inputs:
            kinds = (node[part]["name"] + " (custom)" * node[part]["custom"] for part in ("activation", "aggregation"))
            nodes[node["id"]] = Node(*kinds, node["bias"], node["response"], {})  # type: ignore[call-arg]
    for link in data["connections"]:
        if link.get("enabled", True):
            nodes[link["to"]].links[link["from"]] = link["weight"]
    return _numbered(inputs, data["topology"]["output_keys"], nodes, data["network_type"] == "recurrent")


def _function_name(function: type[Inert], ending: str) -> str:
    ours = function.home.startswith("neat.") or (
        function.home in ("builtins", "__builtin__") and ending == "_aggregation"
    )
    return function.kind.removesuffix(ending) if ours else f"{function.home}.{function.kind}"


def _from_pickle(loaded: Any, shape: Shape | None) -> list[Networks]:
    if isinstance(loaded, tuple | list):
        config = next((part.genome_config for part in loaded if hasattr(part, "genome_config")), None)
        shape = Shape(config.num_inputs, config.num_outputs, not config.feed_forward) if config else shape
        population = next((part for part in loaded if isinstance(part, dict)), None)
        genomes = population.values() if population else [part for part in loaded if hasattr(part, "connections")]
        if not genomes:
            raise InputError("it holds no genome")
        ranked = sorted(genomes, key=lambda genome: math.inf if genome.fitness is None else -genome.fitness)
        return [_from_genome(genome, shape) for genome in ranked]
    if hasattr(loaded, "connections"):
        return [_from_genome(loaded, shape)]
    if getattr(loaded, "kind", None) not in ("FeedForwardNetwork", "RecurrentNetwork"):
        raise InputError(
            f"it holds a {getattr(loaded, 'kind', type(loaded).__name__)}, not a genome, a network or a checkpoint"
        )
    nodes = {
        key: Node(
            _function_name(activation, "_activation"),
            _function_name(aggregation, "_aggregation"),
            bias,
            response,
            dict(links),
        )
        for key, activation, aggregation, bias, response, links in loaded.node_evals
    }
    return [_numbered(loaded.input_nodes, loaded.output_nodes, nodes, loaded.kind == "RecurrentNetwork")]


def _from_genome(genome: Any, shape: Shape | None) -> Networks:
    if genome.kind == "IZGenome":
        raise InputError("it is a spiking genome, which is not supported")
    if shape is None:
        raise InputError("a genome does not say how many inputs and outputs it has. Add --neat-config or --game")
    if shape.recurrent is None:
        log.warning(
            "A genome does not say whether it is recurrent. Taking it as feed-forward; --neat-config would say."
        )
    if missing := set(range(shape.outputs)) - set(genome.nodes):
        raise InputError(f"{shape.outputs} outputs are needed, and its genome has no output {min(missing)}")
    return from_genome(genome, shape.inputs, shape.outputs, bool(shape.recurrent))
