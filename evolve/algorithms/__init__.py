"""The search algorithms. Each hands out networks with `ask`, and learns their fitness through `tell`.

A module or package here that has an `ALGORITHM` is offered under its own name. See docs/adding-an-algorithm.md.
"""

import pkgutil
from importlib import import_module

from evolve.algorithms.base import Algorithm

DEFAULT = "neat"


def _find_algorithms() -> dict[str, type[Algorithm]]:
    """Return the algorithms by name, with the default first."""
    names = [DEFAULT, *(module.name for module in pkgutil.iter_modules(__path__))]
    modules = {name: import_module(f"{__name__}.{name}") for name in names}
    return {name: module.ALGORITHM for name, module in modules.items() if hasattr(module, "ALGORITHM")}


ALGORITHMS = _find_algorithms()
