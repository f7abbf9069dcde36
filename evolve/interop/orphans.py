"""What each version of neat-python does with orphans, the nodes that no path from the inputs reaches."""

from collections import defaultdict
from collections.abc import Iterable

from evolve.interop.graph import SILENT, Graph, Node, needed_nodes
from evolve.interop.versions import Version

Link = tuple[int, int]
"""The keys of a source and a target."""


def as_computed(graph: Graph, version: Version, disabled: Iterable[Link] = ()) -> Graph:
    """The part of `graph` that `version` computes. The nodes that it leaves at 0 become SILENT.

    `disabled` lists the genome's disabled links, which 1.0 follows when it looks for a recurrent network's orphans.
    """
    if version is Version.V1_0:
        graph = _without_orphan_links(graph, disabled if graph.recurrent else ())
    if graph.recurrent:
        return graph._replace(nodes={key: node if node.links else SILENT for key, node in graph.nodes.items()})
    if version in (Version.V1_1, Version.V2_1):
        return graph
    nodes = dict(graph.nodes)
    for key in needed_nodes(graph):
        links = nodes.get(key, SILENT).links
        if not links or any(nodes.get(source) is SILENT for source in links):
            nodes[key] = SILENT
    return graph._replace(nodes=nodes)


def _without_orphan_links(graph: Graph, disabled: Iterable[Link]) -> Graph:
    """Drop the links that 1.0 ignores: those from hidden orphans, or in a recurrent network those between two."""
    enabled = [(source, target) for target, node in graph.nodes.items() for source in node.links]
    kept = _reachable([*enabled, *disabled]) | set(range(graph.outputs))
    nodes: dict[int, Node] = {}
    for key, node in graph.nodes.items():
        keeps_all = graph.recurrent and key in kept
        links = {source: weight for source, weight in node.links.items() if keeps_all or source in kept}
        nodes[key] = node._replace(links=links)
    return graph._replace(nodes=nodes)


def _reachable(links: list[Link]) -> set[int]:
    """The inputs that have links, and every node that a path from one of them reaches."""
    targets = defaultdict(list)
    for source, target in links:
        targets[source].append(target)
    pending = [source for source in targets if source < 0]
    reached = set()
    while pending:
        key = pending.pop()
        if key not in reached:
            reached.add(key)
            pending += targets[key]
    return reached
