"""Neuroevolution for games: `train`, `resume`, `evaluate`, `load` and `Run`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evolve.errors import EvolveError, InputError

if TYPE_CHECKING:
    from evolve.run.bridge import Evaluator, import_champion
    from evolve.run.champion import Champion
    from evolve.run.checking import check
    from evolve.run.evaluation import evaluate
    from evolve.run.exporting import export
    from evolve.run.players import load
    from evolve.run.run import Run
    from evolve.run.training import resume, train
    from evolve.search.studies import repeat, sweep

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

_HOMES = {
    "Champion": "run.champion",
    "Evaluator": "run.bridge",
    "Run": "run.run",
    "check": "run.checking",
    "export": "run.exporting",
    "import_champion": "run.bridge",
    "evaluate": "run.evaluation",
    "load": "run.players",
    "repeat": "search.studies",
    "sweep": "search.studies",
    "resume": "run.training",
    "train": "run.training",
}


def __getattr__(name: str) -> Any:
    """Import on first use: numba takes most of a second to load, and `evolve status` does not need it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'evolve' has no attribute {name!r}")
    return getattr(import_module(f"evolve.{_HOMES[name]}"), name)
