"""Choosing how many threads a recurring piece of work gets. The choice never changes a result.

Waking a thread costs as much as a small generation, and how much depends on the machine. So for work that is neither
plainly too small to share nor plainly large, half and twice as many threads are tried now and then.
"""

import math
from collections.abc import Generator
from itertools import cycle
from statistics import median

LEAST_SHARE_SECONDS = 100e-6
"""A thread with less work than this never repays its waking."""
SURE_SHARE_SECONDS = 2e-3
"""A thread with this much work always does."""
TRIAL_CALLS = 5
MOST_CALLS_BETWEEN_TRIALS = 320


class ThreadTuner:
    """`count` is the number of threads for the next call, which is at most `most`."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._most_useful = most
        self._counts = self._search()
        self.count = next(self._counts)

    def note(self, work: float, cost: float) -> None:
        """The last call took `work` seconds over all its threads, and `cost` seconds of the clock for each step."""
        self._most_useful = max(1, min(self._most, int(work / LEAST_SHARE_SECONDS)))
        if self._most_useful == 1 or work >= SURE_SHARE_SECONDS * self._most:
            self.count = self._most_useful
        else:
            self.count = self._counts.send(cost)

    def _search(self) -> Generator[int, float, None]:
        """Yields a number of threads, and is sent what a step then cost. Trials grow rarer while they keep failing."""
        count = self._most
        calls_before_trial = TRIAL_CALLS
        for factor in cycle((0.5, 2)):
            count = min(count, self._most_useful)
            candidate = min(math.ceil(count * factor), self._most_useful)
            if candidate == count and self._most > 1:
                continue
            usual_cost = yield from _measure(count, calls_before_trial)
            candidate_cost = yield from _measure(candidate, TRIAL_CALLS)
            if candidate_cost < usual_cost:
                count = candidate
                calls_before_trial = TRIAL_CALLS
            else:
                calls_before_trial = min(2 * calls_before_trial, MOST_CALLS_BETWEEN_TRIALS)


def _measure(count: int, calls: int) -> Generator[int, float, float]:
    """Use `count` threads for some calls, and return the typical cost of the last few."""
    costs = []
    for _ in range(calls):
        cost = yield count
        costs.append(cost)
    return median(costs[-TRIAL_CALLS:])
