"""Breeders. Each hands out networks with `ask`, and hears their fitness with `tell`.

A module or package here that has an `ALGORITHM` is offered under its own name.
"""

import pkgutil
from importlib import import_module

from evolve.algorithms.base import Algorithm

DEFAULT = "neat"

_modules = {found.name: import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)}
ALGORITHMS: dict[str, type[Algorithm]] = {
    name: module.ALGORITHM
    for name, module in ({DEFAULT: _modules[DEFAULT]} | _modules).items()
    if hasattr(module, "ALGORITHM")
}
