"""Evolve breeds neural networks that play games.

Example:
    >>> import evolve
    >>> run = evolve.train("cartpole", seed=1)
    >>> evolve.evaluate(run)["mean"]
    500.0
    >>> evolve.load(run).activate([0.0, 0.0, 0.1, 0.0])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evolve.errors import EvolveError, InputError

if TYPE_CHECKING:
    from evolve.api import repeat, resume, sweep, train
    from evolve.champions.evaluation import evaluate
    from evolve.champions.exporting import export
    from evolve.champions.importing import import_champion
    from evolve.champions.loading import load
    from evolve.neat_evaluator import Evaluator
    from evolve.storage.champion import Champion
    from evolve.storage.run import Run
    from evolve.targets.checking import check

__all__ = [
    "Champion",
    "Evaluator",
    "EvolveError",
    "InputError",
    "Run",
    "check",
    "evaluate",
    "export",
    "import_champion",
    "load",
    "repeat",
    "resume",
    "sweep",
    "train",
]

_MODULES = {
    "Champion": "evolve.storage.champion",
    "Evaluator": "evolve.neat_evaluator",
    "Run": "evolve.storage.run",
    "check": "evolve.targets.checking",
    "evaluate": "evolve.champions.evaluation",
    "export": "evolve.champions.exporting",
    "import_champion": "evolve.champions.importing",
    "load": "evolve.champions.loading",
    "repeat": "evolve.api",
    "resume": "evolve.api",
    "sweep": "evolve.api",
    "train": "evolve.api",
}


def __getattr__(name: str) -> Any:
    """Import on first use. numba takes most of a second to load, and `evolve status` does not need it."""
    if name not in _MODULES:
        raise AttributeError(f"module 'evolve' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
