"""Playing matches on a cluster. A result depends on the networks and the seed alone, so the shares never show."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evolve.arenas.arena import Arena, Backend
from evolve.arenas.matches import Matches, MatchResults, solo_matches
from evolve.backends.cluster.shares import Share, make_share, merge_results, split_rows
from evolve.backends.cluster.tasks import cancellation_check
from evolve.network.networks import Networks

if TYPE_CHECKING:
    from evolve.backends.cluster.connection import Cluster

SHARE_SECONDS = 0.25  # With this much work in a share, the cost of sending it is small.
MOST_SHARES_PER_SLOT = 4  # Several shares let a fast worker take over from a slow one.
LEAST_SECONDS_TO_SEND = 0.02
MOST_OPEN_ARENAS = 4


class _RemoteArena(NamedTuple):
    """How a worker finds its own copy of an arena."""

    key: str
    open: Callable[[], Arena]


class _ShareResults(NamedTuple):
    results: MatchResults
    seconds: float


class ClusterBackend(Backend):
    """Plays the matches of `arena` on a cluster. `opener` opens the same game in a worker."""

    def __init__(self, arena: Arena, cluster: "Cluster", opener: Callable[[], Arena]) -> None:
        self.arena = arena
        self._cluster = cluster
        self._remote = _RemoteArena(secrets.token_hex(8), opener)
        self._match_seconds = math.inf
        """What a match of the last population took. Until that is known, all work counts as large."""

    def warm_up(self, networks: Networks) -> None:
        """Idle workers take one empty share each, and so open the game side by side."""
        no_matches = solo_matches(1, self.arena.seats, np.zeros(0, np.int64))
        share = Share(no_matches, networks.part(0, 1), network_indices=np.zeros(1, np.intp))
        self._play_shares([share] * self._cluster.slots())

    def play_matches(self, networks: Networks, matches: Matches) -> MatchResults:
        slots = self._cluster.slots()
        seconds = matches.size * self._match_seconds
        is_quick_validation = networks.size == 1 and seconds < LEAST_SECONDS_TO_SEND
        if matches.size == 0 or is_quick_validation:
            return self.arena.play_matches(networks, matches)
        shares_per_slot = int(np.clip(seconds / slots / SHARE_SECONDS, 1, MOST_SHARES_PER_SLOT))
        rows_by_share = split_rows(matches, slots * shares_per_slot)
        played = self._play_shares(make_share(networks, matches, rows) for rows in rows_by_share)
        if networks.size > 1:
            self._match_seconds = sum(share.seconds for share in played) / matches.size
        return merge_results([share.results for share in played], rows_by_share)

    def _play_shares(self, shares: Iterable[Share]) -> list[_ShareResults]:
        """The results of each share, in order."""
        context = self.arena.context
        context.share_done = 0.0
        finished: dict[int, _ShareResults] = {}
        submitted = 0
        try:
            for share in shares:
                self._cluster.submit(submitted, _play_share, self._remote, share)
                submitted += 1
            while len(finished) < submitted:
                index, results = self._cluster.collect()
                finished[index] = results
                context.share_done = len(finished) / submitted
        finally:
            self._cluster.abandon()
        return [finished[index] for index in range(submitted)]


# The rest runs in a worker.


class _OpenArenas(threading.local):
    """Each thread keeps the arenas of its latest runs open."""

    def __init__(self) -> None:
        self._by_key: dict[str, Arena] = {}
        """The one that was used longest ago comes first."""

    def get(self, remote: _RemoteArena) -> Arena:
        arena = self._by_key.pop(remote.key, None) or remote.open()
        self._by_key[remote.key] = arena
        if len(self._by_key) > MOST_OPEN_ARENAS:
            oldest = next(iter(self._by_key))
            self._by_key.pop(oldest).close()
        return arena


_open_arenas = _OpenArenas()


def _play_share(remote: _RemoteArena, share: Share) -> _ShareResults:
    arena = _open_arenas.get(remote)
    arena.context.check = cancellation_check()
    began = time.perf_counter()
    results = share.play(arena)
    return _ShareResults(results, seconds=time.perf_counter() - began)
