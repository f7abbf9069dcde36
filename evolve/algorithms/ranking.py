"""Sorting a population. NumPy's SIMD sort is far faster than its stable one, but orders ties by the processor."""

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import kernel


@kernel
def _order_ties(values: NDArray[np.float64], order: NDArray[np.int64], work: NDArray[np.int64]) -> None:
    """Within each run of equal values in the sorted `order`, put the indices in ascending order."""
    run_start_of = work[0]  # by index
    next_free_place = work[1]  # by the start of a run
    run_start = 0
    for place in range(len(order)):
        if values[order[place]] != values[order[run_start]]:
            run_start = place
        run_start_of[order[place]] = run_start
        next_free_place[place] = place
    for index in range(len(order)):
        order[next_free_place[run_start_of[index]]] = index
        next_free_place[run_start_of[index]] += 1


def ascending(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the indices of `values` from the least to the greatest. Equals keep their order."""
    order = values.argsort()
    _order_ties(values, order, np.empty((2, len(order)), np.int64))
    return order
