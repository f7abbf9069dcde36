"""How many threads a recurring piece of work gets. It never changes a result.

Waking a thread costs as much as a small generation, and how much depends on the machine. So for work that is neither
plainly too small to share nor plainly large, half and twice as many threads are tried now and then.
"""

import math
from collections.abc import Generator
from itertools import cycle
from statistics import median

LEAST_SHARE, SURE_SHARE = 100e-6, 2e-3  # seconds of work that may repay one more thread, and that surely do
SAMPLES, LONGEST_WAIT = 5, 320  # calls


def _trial(count: int, calls: int) -> Generator[int, float, float]:
    costs = []
    for _ in range(calls):
        costs.append((yield count))
    return median(costs[-SAMPLES:])


class ThreadTuner:
    """`count` is the number of threads for the next call, which is at most `most`."""

    def __init__(self, most: int) -> None:
        self._most = self._affordable = most
        self._counts = self._search()
        self.count = next(self._counts)

    def note(self, work: float, cost: float) -> None:
        """The last call took `work` seconds over all its threads, and `cost` seconds of the clock for each step."""
        self._affordable = max(1, min(self._most, int(work / LEAST_SHARE)))
        plain = self._affordable == 1 or work >= SURE_SHARE * self._most
        self.count = self._affordable if plain else self._counts.send(cost)

    def _search(self) -> Generator[int, float, None]:
        """Yields a number of threads, and is sent what a step then cost."""
        count, wait = self._most, SAMPLES
        for factor in cycle((0.5, 2)):
            count = min(count, self._affordable)
            rival = min(math.ceil(count * factor), self._affordable)
            if rival != count or self._most == 1:
                held, tried = (yield from _trial(count, wait)), (yield from _trial(rival, SAMPLES))
                count, wait = (rival, SAMPLES) if tried < held else (count, min(2 * wait, LONGEST_WAIT))
