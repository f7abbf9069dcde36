"""Scoring networks on a cluster. A score depends on the network and the seed alone, so how work is cut never shows."""

import math
import secrets
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from evolve.arenas.arena import Arena, Backend
from evolve.arenas.matches import Scores, Seeds, stacked
from evolve.backends.cluster.tasks import cancellation_check
from evolve.network.form import Networks

if TYPE_CHECKING:
    from evolve.backends.cluster.connection import Cluster

Opener = Callable[[], Arena]

SHARE_SECONDS = 0.25  # work that makes the cost of an task small
MOST_SHARES_A_SLOT = 4  # several let a fast worker take over from a slow one
NOT_WORTH_SENDING = 0.02  # seconds
KEPT_ARENAS = 4

_thread = threading.local()


@runtime_checkable
class _NumbersGenomes(Protocol):
    """An arena that tells its game each genome's place in the population."""

    first_place: int


def _play(run: str, opener: Opener, networks: Networks, seeds: Seeds, first_place: int) -> tuple[Scores, float]:
    """In a worker: some scores, and how long they took. Each thread keeps the games of its latest runs open."""
    arenas: dict[str, Arena] = vars(_thread)
    arena = arenas[run] = arenas.pop(run) if run in arenas else opener()
    if len(arenas) > KEPT_ARENAS:
        arenas.pop(next(iter(arenas))).close()
    if isinstance(arena, _NumbersGenomes):
        arena.first_place = first_place
    arena.context.check = cancellation_check()
    began = time.perf_counter()
    return arena.play(networks, seeds), time.perf_counter() - began


class ClusterBackend(Backend):
    """`opener` opens the same game as `arena` in a worker."""

    def __init__(self, arena: Arena, cluster: "Cluster", opener: Opener) -> None:
        self.arena, self._cluster, self._task = arena, cluster, (_play, secrets.token_hex(8), opener)
        self._episode_seconds = math.inf

    def warm_up(self, networks: Networks) -> None:
        """Idle workers take one task each, and so open the game side by side."""
        self._gather([(networks.part(0, 1), np.zeros(0, np.int64), 0)] * self._cluster.slots())

    def play(self, networks: Networks, seeds: Seeds) -> Scores:
        episodes, slots = networks.size * len(seeds), self._cluster.slots()
        if networks.size == 1 and episodes * self._episode_seconds < NOT_WORTH_SENDING:
            return self.arena.play(networks, seeds)
        shares = slots * int(np.clip(episodes * self._episode_seconds / slots / SHARE_SECONDS, 1, MOST_SHARES_A_SLOT))
        rows = _cuts(networks.size, shares)
        columns = _cuts(len(seeds), shares // len(rows))
        results = self._gather(
            [(networks.part(*row), seeds[slice(*column)], row[0]) for row in rows for column in columns]
        )
        if networks.size > 1:
            self._episode_seconds = sum(seconds for _, seconds in results) / episodes
        parts = [scores for scores, _ in results]
        return stacked([stacked(parts[at : at + len(columns)], 1) for at in range(0, len(parts), len(columns))], 0)

    def _gather(self, shares: list[tuple[Networks, Seeds, int]]) -> list[tuple[Scores, float]]:
        results: dict[int, tuple[Scores, float]] = {}
        self.arena.context.share_done = 0.0
        try:
            for ticket, share in enumerate(shares):
                self._cluster.submit(ticket, *self._task, *share)
            for _ in shares:
                ticket, result = self._cluster.collect()
                results[ticket] = result
                self.arena.context.share_done = len(results) / len(shares)
        finally:
            self._cluster.abandon()
        return [results[ticket] for ticket in range(len(shares))]


def _cuts(total: int, parts: int) -> list[tuple[int, int]]:
    parts = max(1, min(parts, total))
    return list(pairwise(total * part // parts for part in range(parts + 1)))
