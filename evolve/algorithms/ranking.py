"""Sorting a population. NumPy's SIMD sort is far faster than its stable one, but orders ties by the processor."""

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import kernel


@kernel
def _order_ties(values: NDArray[np.float64], order: NDArray[np.int64], work: NDArray[np.int64]) -> None:
    run_of, next_place, run = work[0], work[1], 0
    for place in range(len(order)):
        if values[order[place]] != values[order[run]]:
            run = place
        run_of[order[place]], next_place[place] = run, place
    for index in range(len(order)):
        order[next_place[run_of[index]]] = index
        next_place[run_of[index]] += 1


def ascending(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """The indices of `values` from the least to the greatest. Equals keep their order."""
    order = values.argsort()
    _order_ties(values, order, np.empty((2, len(order)), np.int64))
    return order
